#include "show.h"

/* Lua 5.4.6 has added it. */
__attribute__((weak)) int lua_closethread(lua_State *L, lua_State *from);

static int report(lua_State *L, int status, lua_KContext context) {
  lua_pushfstring(L, "status %d, context %d, top %d", status, (int)context, lua_gettop(L));
  return lua_gettop(L);
}

static int yield_last(lua_State *L) { return lua_yield(L, 1); }

static int yield_and_report(lua_State *L) { return lua_yieldk(L, 1, 11, report); }

static int call_and_report(lua_State *L) {
  lua_callk(L, lua_gettop(L) - 1, 2, 22, report);
  return report(L, LUA_OK, 0);
}

static int protect_and_report(lua_State *L) {
  return report(L, lua_pcallk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, 33, report), 0);
}

static int count_down(lua_State *L, int status, lua_KContext left) {
  (void)status;
  lua_settop(L, 0);
  lua_pushinteger(L, left);
  return left == 0 ? 1 : lua_yieldk(L, 1, left - 1, count_down);
}

static int start_count(lua_State *L) { return count_down(L, LUA_OK, lua_tointeger(L, 1)); }

static int call_on_main(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *main = lua_tothread(L, -1);
  lua_pop(L, 1);
  lua_xmove(L, main, 1);
  lua_pushinteger(L, lua_pcall(main, 0, 1, 0));
  lua_xmove(main, L, 1);
  return 2;
}

static int new_coroutine(lua_State *L) {
  lua_State *thread = lua_newthread(L);
  lua_pushvalue(L, 1);
  lua_xmove(L, thread, 1);
  return 1;
}

/* Resumes a function to its end, with the number of the round. */
static void drive(lua_State *L, const char *function) {
  lua_State *thread = lua_newthread(L);
  push(L, function);
  lua_xmove(L, thread, 1);
  int status = LUA_YIELD;
  for (int round = 1, count; status == LUA_YIELD; round++) {
    lua_pushinteger(thread, round);
    status = lua_resume(thread, L, 1, &count);
    printf("%d %d %d ", status, lua_status(thread), lua_isyieldable(thread));
    lua_xmove(thread, L, status <= LUA_YIELD ? count : 1);
    lua_pushvalue(L, 1);
    lua_setglobal(L, "driven");
    lua_remove(L, 1);
    flush(L, "gave");
    lua_getglobal(L, "driven");
  }
  int count;
  SHOW(lua_resume(thread, L, 0, &count));
  SHOW_TEXT(lua_tostring(thread, -1));
  lua_pop(thread, 1);
  run(L, "print(coroutine.status(driven), debug.traceback(driven))");
  SHOW(lua_closethread ? lua_closethread(thread, L) : lua_resetthread(thread));
  SHOW(lua_status(thread));
  flush(thread, "closed");
  lua_settop(L, 0);
}

static void test_idle_thread(lua_State *L) {
  *(int *)lua_getextraspace(L) = 99;
  lua_State *thread = lua_newthread(L);
  SHOW(*(int *)lua_getextraspace(thread));
  SHOW(lua_pushthread(thread));
  lua_xmove(thread, L, 1);
  lua_setglobal(L, "idle");
  run(L, "print(coroutine.status(idle))");
  push(thread, "coroutine.running() == idle, coroutine.status(idle), select(2, coroutine.running()), pcall(coroutine.yield)");
  flush(thread, "called in it");
  push(thread, "function() local _ <close> = closing 'reset' coroutine.yield(1, 2) end");
  run(L, "print(coroutine.status(idle), coroutine.resume(idle))");
  SHOW(lua_resetthread(thread));
  push(thread, "function() local total = 0 for round = 1, 40000 do total = total + coroutine.yield(round) end return total end");
  for (int count = 0; lua_resume(thread, NULL, count, &count) == LUA_YIELD;) {}
  flush(thread, "used again");
  lua_pop(L, 1);
}

void test_threads(lua_State *L) {
  lua_register(L, "yield_last", yield_last);
  lua_register(L, "yield_and_report", yield_and_report);
  lua_register(L, "call_and_report", call_and_report);
  lua_register(L, "protect_and_report", protect_and_report);
  lua_register(L, "start_count", start_count);
  lua_register(L, "call_on_main", call_on_main);
  lua_register(L, "new_coroutine", new_coroutine);
  SHOW(lua_isyieldable(L));
  static const char *const FUNCTIONS[] = {
      "function(a) return coroutine.yield(a, 'b') + coroutine.yield() end",
      "yield_last",
      "function() return yield_last('kept', 'given') end",
      "function() return yield_and_report('kept', 'given') end",
      "function() return call_and_report(coroutine.yield, 'x') end",
      "function() return call_and_report(select, 1, 'x') end",
      "function() return protect_and_report(call_and_report, yield_and_report, 'x') end",
      "function() return protect_and_report(function() coroutine.yield() error('late') end) end",
      "function() return protect_and_report(error, 'early') end",
      "function() return protect_and_report(call_and_report, function() yield_last(1) error('through') end) end",
      "function() return pcall(call, coroutine.yield) end",
      "function() return protected_call(yield_last, 1) end",
      "function() local _ <close> = closing 'failed' call(error, 'uncaught') end",
      "function() local co = coroutine.running() return call_on_main(function() return coroutine.status(co) end) end",
      "function() return call_on_main(function() error('on main') end) end",
  };
  for (size_t index = 0; index < sizeof FUNCTIONS / sizeof *FUNCTIONS; index++) {
    drive(L, FUNCTIONS[index]);
    push(L, FUNCTIONS[index]);
    lua_setglobal(L, "body");
    run(L, "local co, round = new_coroutine(body), 0\n"
           "while coroutine.status(co) == 'suspended' do round = round + 1 print(coroutine.resume(co, round)) end");
  }
  run(L, "print(pcall(yield_last, 1))\n"
         "local total = 0\n"
         "for left in coroutine.wrap(function() for _ = 1, 300 do start_count(100) end end) do total = total + left end\n"
         "local function body() for round = 1, 30000 do protect_and_report(coroutine.yield, round) end end\n"
         "for round in coroutine.wrap(body) do total = total + round end print(total)");
  test_idle_thread(L);
}
