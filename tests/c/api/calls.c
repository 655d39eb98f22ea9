#include "show.h"

static int count(lua_State *L) {
  lua_pushinteger(L, lua_tointeger(L, lua_upvalueindex(1)) + lua_tointeger(L, lua_upvalueindex(2)));
  lua_copy(L, -1, lua_upvalueindex(1));
  lua_pushinteger(L, lua_type(L, lua_upvalueindex(3)));
  return 2;
}

static int call(lua_State *L) {
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static int protected_call(lua_State *L) {
  lua_pushinteger(L, lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0));
  return lua_gettop(L);
}

static int raise_value(lua_State *L) { return lua_error(L); }

static int raise_message(lua_State *L) { return luaL_error(L, "number %d", 5); }

static int add_traceback(lua_State *L) {
  luaL_traceback(L, L, lua_tostring(L, 1), 1);
  return 1;
}

static int index_nil(lua_State *L) { return lua_getfield(L, 1, "x"); }

static int store_under_nil(lua_State *L) {
  lua_settop(L, 3);
  lua_rawset(L, 1);
  return 0;
}

/* Marks its arguments, and ends in the way that the first names. */
static int close_by(lua_State *L) {
  const char *how = lua_tostring(L, 1);
  for (int index = 2; index <= lua_gettop(L); index++) lua_toclose(L, index);
  if (strcmp(how, "pop") == 0) lua_settop(L, 2);
  if (strcmp(how, "slot") == 0) lua_closeslot(L, -1);
  if (strcmp(how, "error") == 0) luaL_error(L, "failed");
  if (strcmp(how, "yield") == 0) lua_yield(L, 0);
  printf("returning\n");
  lua_pushinteger(L, lua_gettop(L));
  return 1;
}

static void test_errors(lua_State *L) {
  run(L, "print(pcall(raise_value, 7)) print(pcall(raise_message)) print(pcall(function() raise_message() end))\n"
         "print(pcall(index_nil, nil)) print(pcall(store_under_nil, {})) print(pcall(call, 5))\n"
         "print(pcall(call, call, function() error('deep', 3) end))\n"
         "print(pcall(function() call(function() error('two up', 3) end) end))\n"
         "print(protected_call(error, 'caught')) print(protected_call(call, call, select, 2, 'a', 'b'))\n"
         "print(call(coroutine.running) == coroutine.running(), call(coroutine.isyieldable))\n"
         "local function forever() return call(forever) + 1 end\n"
         "print(select(2, pcall(forever)):match('stack overflow'))\n"
         "local function guarded() return assert(protected_call(guarded)) end\n"
         "print(guarded():match('stack overflow'))");
  lua_pushcfunction(L, add_traceback);
  push(L, "function() local function inner() call(function() raise_message() end) end inner() end");
  SHOW(lua_pcall(L, 0, 0, 1));
  flush(L, "traceback");
  push(L, "function() error('again') end, error, 'first'");
  SHOW(lua_pcall(L, 1, 3, 1) != LUA_OK);
  lua_settop(L, 0);
  push(L, "string.rep, 'x', 1 << 60");
  SHOW(lua_pcall(L, 2, 1, 0) != LUA_OK);
  lua_settop(L, 0);
}

void test_calls(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"call", call},           {"protected_call", protected_call},   {"raise_value", raise_value},
      {"index_nil", index_nil}, {"raise_message", raise_message},     {"close_by", close_by},
      {"absent", NULL},         {"store_under_nil", store_under_nil}, {NULL, NULL},
  };
  lua_pushglobaltable(L);
  luaL_setfuncs(L, FUNCTIONS, 0);
  lua_pushinteger(L, 0);
  lua_pushinteger(L, 3);
  lua_pushcclosure(L, count, 2);
  lua_setglobal(L, "count");
  lua_pop(L, 1);
  run(L, "for _ = 1, 30000 do count() end print(absent, count())\n"
         "print(debug.getupvalue(count, 2)) print(debug.getupvalue(count, 3)) print(debug.getinfo(count, 'u').nups)\n"
         "local total = 0 for round = 1, 30000 do total = total + call(function(a) return a % 7 end, round) end\n"
         "for round = 1, 30000 do total = total + select(2, protected_call(error, round)) end print(total)");
  for (int results = LUA_MULTRET; results <= 3; results++) {
    push(L, "'beneath', setmetatable({}, { __call = function(_, a) return a, 'second' end }), 'first'");
    lua_call(L, 1, results);
    push(L, "function(a) return a, 'second' end, 'first'");
    SHOW(lua_pcall(L, 1, results, 0));
    flush(L, "results");
  }
  test_errors(L);
  run(L, "function closing(name) return setmetatable({}, { __close = function(_, e) print('closed', name, e) end }) end\n"
         "for _, how in ipairs { 'return', 'pop', 'slot', 'error' } do\n"
         "  print(how, pcall(function() local _ <close> = closing 'outer' return close_by(how, closing 'a', false, closing 'b') end))\n"
         "end\n"
         "print(pcall(close_by, 'return', {}))\n"
         "local co = coroutine.create(close_by) coroutine.resume(co, 'yield', closing 'suspended') print(coroutine.close(co))\n"
         "local step = coroutine.wrap(close_by)\n"
         "print(step('return', setmetatable({}, { __close = function() coroutine.yield('closing') end }))) print(step())");
}
