#include "show.h"

static void show_record(const lua_Debug *record) {
  printf("%s '%s' %s %s:%d (%d to %d, %zu) %d %d %d %d\n", record->namewhat, record->name ? record->name : "?",
         record->what, record->short_src, record->currentline, record->linedefined, record->lastlinedefined,
         record->srclen, record->nups, record->nparams, record->isvararg, record->istailcall != 0);
}

static int walk(lua_State *L) {
  lua_Debug record;
  for (int level = 0; lua_getstack(L, level, &record); level++) {
    lua_getinfo(L, "nSlutf", &record);
    lua_pop(L, 1);
    if (lua_toboolean(L, 1)) show_record(&record);
  }
  return 0;
}

/* Gives the second variable of its caller's caller, and adds one to it. */
static int increment_local(lua_State *L) {
  lua_Debug record;
  lua_getstack(L, 2, &record);
  const char *name = lua_getlocal(L, &record, 2);
  lua_pushinteger(L, lua_tointeger(L, -1) + 1);
  lua_pushstring(L, lua_setlocal(L, &record, 2));
  lua_pushstring(L, name);
  lua_pushstring(L, lua_getlocal(L, &record, 100));
  return 4;
}

static void test_functions(lua_State *L) {
  lua_Debug record;
  run(L, "local a, b = 1, 2\nfunction first(x, y)\n  return a + b\nend\nfunction second() return b end");
  lua_getglobal(L, "first");
  lua_getglobal(L, "second");
  lua_pushvalue(L, 1);
  SHOW(lua_getinfo(L, ">nSlutfL", &record));
  show_record(&record);
  SHOW(lua_rawequal(L, 1, -2));
  SHOW(lua_rawgeti(L, -1, 3));
  lua_pushvalue(L, 1);
  SHOW(lua_getinfo(L, ">z", &record));
  lua_settop(L, 2);
  lua_pushvalue(L, 1);
  SHOW_TEXT(lua_getlocal(L, NULL, 2));
  SHOW_TEXT(lua_getlocal(L, NULL, 3));
  SHOW_TEXT(lua_getupvalue(L, 1, 2));
  SHOW_TEXT(lua_getupvalue(L, 1, 3));
  lua_pushinteger(L, 10);
  SHOW_TEXT(lua_setupvalue(L, 1, 1));
  SHOW(lua_upvalueid(L, 1, 2) == lua_upvalueid(L, 2, 1));
  SHOW(lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  lua_upvaluejoin(L, 2, 1, 1, 1);
  push(L, "first(), second(), count");
  lua_pushinteger(L, 100);
  SHOW_TEXT(lua_setupvalue(L, -2, 2));
  SHOW_TEXT(lua_getupvalue(L, -1, 2));
  luaL_loadstring(L, "return secret");
  push(L, "{ secret = 'own environment' }");
  SHOW_TEXT(lua_setupvalue(L, -2, 1));
  lua_call(L, 0, 1);
  flush(L, "upvalues");
}

static void print_event(lua_State *L, lua_Debug *record) {
  lua_getinfo(L, "nr", record);
  printf("event %d, line %d, %s, %d from %d\n", record->event, record->event == LUA_HOOKLINE ? record->currentline : 0,
         record->name ? record->name : "?", record->ntransfer, record->ntransfer ? record->ftransfer : 0);
}

static void stop(lua_State *L, lua_Debug *record) {
  (void)record;
  luaL_error(L, "stopped");
}

static void preempt(lua_State *L, lua_Debug *record) {
  (void)record;
  lua_yield(L, 0);
}

static int trace_if(lua_State *L) {
  if (lua_toboolean(L, 1)) lua_sethook(L, print_event, LUA_MASKLINE | LUA_MASKCALL, 0);
  return 0;
}

static void test_hooks(lua_State *L) {
  push(L, "function(a)\n  local function inner(b) return b, b end\n  math.abs(a)\n  return inner(a)\nend, 1");
  lua_sethook(L, print_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE, 0);
  SHOW(lua_gethook(L) == print_event);
  lua_call(L, 1, 0);
  SHOW(lua_gethookmask(L));
  lua_sethook(L, stop, LUA_MASKCOUNT, 5000);
  SHOW(lua_gethookcount(L));
  run(L, "print(debug.gethook()) print(coroutine.resume(coroutine.create(function() while true do end end))) while true do end");
  lua_sethook(L, NULL, 0, 0);
  SHOW(lua_gethook(L) == NULL);

  /* The loop is compiled by the time that the hook is set beneath it. */
  lua_register(L, "trace_if", trace_if);
  run(L, "for round = 1, 50000 do\n  trace_if(round == 50000)\n  math.type(round)\nend");
  lua_sethook(L, NULL, 0, 0);

  run(L, "calls = 0 debug.sethook(function() calls = calls + 1 end, 'c')");
  lua_Hook saved = lua_gethook(L);
  lua_sethook(L, NULL, 0, 0);
  run(L, "calls = 0 type(1) print(calls)");
  lua_sethook(L, saved, LUA_MASKCALL, 0);
  run(L, "calls = 0 type(1) print(calls) debug.sethook()");

  lua_State *thread = lua_newthread(L);
  push(thread, "function() local total = 0 for round = 1, 200000 do total = total + round end return total end");
  lua_sethook(thread, preempt, LUA_MASKCOUNT, 1000);
  int turns = 0, count;
  while (lua_resume(thread, L, 0, &count) == LUA_YIELD) turns++;
  SHOW(turns > 50);
  flush(thread, "preempted");
  lua_pop(L, 1);
}

void test_debug(lua_State *L) {
  lua_register(L, "walk", walk);
  lua_register(L, "increment_local", increment_local);
  run(L, "local object = {}\n"
         "function object:method(shows, ...) walk(shows) end\n"
         "local function passing(shows) return object:method(shows) end\n"
         "for round = 1, 30000 do call(function() passing(round == 30000) end) end");
  test_functions(L);
  test_hooks(L);
  run(L, "local function inner() return { increment_local() } end\n"
         "local function outer(first, second) local found = inner() return second, found end\n"
         "local total = 0 for round = 1, 30000 do total = total + outer(0, round) end\n"
         "print(total, table.unpack(select(2, outer(1, 5))))");
}
