#include <stdint.h>

#include "show.h"

static void use_table(lua_State *L) {
  static const char key = 0;
  lua_pushliteral(L, "field");
  lua_setfield(L, 1, "name");
  lua_pushliteral(L, "long");
  lua_setfield(L, 1, "a name that is longer than any which the engine interns");
  lua_pushliteral(L, "item");
  lua_seti(L, 1, 1);
  lua_pushnumber(L, 2.0);
  lua_pushliteral(L, "keyed");
  lua_settable(L, 1);
  lua_pushboolean(L, 1);
  lua_pushliteral(L, "raw");
  lua_rawset(L, -3);
  lua_pushliteral(L, "raw item");
  lua_rawseti(L, -2, 3);
  lua_pushliteral(L, "pointer");
  lua_rawsetp(L, -2, &key);
  SHOW(lua_getfield(L, 1, "name"));
  SHOW(lua_getfield(L, 1, "a name that is longer than any which the engine interns"));
  SHOW(lua_getfield(L, 1, "absent"));
  SHOW(lua_geti(L, 1, 2));
  lua_pushinteger(L, 1);
  SHOW(lua_gettable(L, 1));
  lua_pushboolean(L, 1);
  SHOW(lua_rawget(L, 1));
  SHOW(lua_rawgeti(L, 1, 3));
  SHOW(lua_rawgetp(L, 1, &key));
  int entries = 0;
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) entries++;
  SHOW(entries);
  SHOW(lua_getmetatable(L, 1));
  flush(L, "table");
}

static int finalize(lua_State *L) {
  printf("finalized %d\n", *(int *)lua_touserdata(L, 1));
  return 0;
}

static void test_userdata(lua_State *L) {
  int are_aligned = 1;
  for (size_t size = 0; size < 5000; size += 1 + size / 4) {
    void *block = memset(lua_newuserdatauv(L, size, size % 3), 1, size);
    are_aligned &= (uintptr_t)block % 8 == 0 && block == lua_touserdata(L, -1) && lua_rawlen(L, -1) == size;
    lua_pop(L, 1);
  }
  SHOW(are_aligned);
  *(int *)lua_newuserdatauv(L, sizeof(int), 2) = 42;
  lua_newtable(L);
  lua_pushcfunction(L, finalize);
  lua_setfield(L, -2, "__gc");
  SHOW(lua_setmetatable(L, 1));
  for (int number = 0; number <= 3; number++) {
    lua_pushfstring(L, "user value %d", number);
    SHOW(lua_setiuservalue(L, 1, number));
    lua_gc(L, LUA_GCCOLLECT);
    SHOW(lua_getiuservalue(L, 1, number));
  }
  lua_pushfstring(L, "userdata: %p", lua_topointer(L, 1));
  luaL_tolstring(L, 1, NULL);
  SHOW(lua_rawequal(L, -1, -2));
  lua_pop(L, 2);
  flush(L, "userdata");
  lua_gc(L, LUA_GCCOLLECT);
}

static int assign(lua_State *L) {
  lua_setfield(L, 1, lua_tostring(L, 2));
  return 0;
}

static int assign_raw(lua_State *L) {
  lua_rawset(L, 1);
  return 0;
}

static int change_metatable(lua_State *L) {
  lua_setmetatable(L, 1);
  return 0;
}

static int change_upvalue(lua_State *L) {
  lua_setupvalue(L, 1, 1);
  return 0;
}

/* What C writes breaks the assumptions of code that is running. */
static void test_assumptions(lua_State *L) {
  lua_register(L, "assign", assign);
  lua_register(L, "assign_raw", assign_raw);
  lua_register(L, "change_metatable", change_metatable);
  lua_register(L, "change_upvalue", change_upvalue);
  run(L, "local Class = { size = function() return 1 end }\n"
         "local object, captured, other = setmetatable({}, { __index = Class }), 1, {}\n"
         "local function get() return captured end\n"
         "scale = 1\n"
         "local total = 0\n"
         "for round = 1, 60000 do\n"
         "  assign(round == 20000 and _G or other, 'scale', 2)\n"
         "  assign_raw(round == 30000 and Class or other, 'size', function() return 3 end)\n"
         "  change_metatable(round == 40000 and object or other, { __index = { size = function() return 5 end } })\n"
         "  if round == 50000 then change_upvalue(get, 7) end\n"
         "  total = total + scale * object:size() * get()\n"
         "end\n"
         "print(total)");
}

void test_tables(lua_State *L) {
  lua_createtable(L, 2, 2);
  use_table(L);
  push(L, "setmetatable({}, { __index = function(_, key) return 'no ' .. key end,\n"
          "  __newindex = function(_, key, value) print('assigned', key, value) end })");
  use_table(L);
  lua_pushinteger(L, 5);
  lua_setglobal(L, "five");
  SHOW(lua_getglobal(L, "five"));
  lua_pushglobaltable(L);
  lua_getglobal(L, "_G");
  SHOW(lua_rawequal(L, -1, -2));
  lua_pushliteral(L, "text");
  SHOW(lua_getfield(L, -1, "upper"));
  flush(L, "globals");
  test_userdata(L);
  test_assumptions(L);
}
