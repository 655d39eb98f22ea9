/* A module with a submodule, for the tests of loading. */

#include <lauxlib.h>
#include <lua.h>

/* Calls its argument for ever, whatever errors that raises. */
static int persist(lua_State *L) {
  for (;;) {
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    lua_pcall(L, 0, 0, 0);
  }
  return 0;
}

static int hoard(lua_State *L) {
  lua_newtable(L);
  for (lua_Integer index = 1;; index++) {
    lua_newuserdata(L, 1000);
    lua_rawseti(L, -2, index);
  }
  return 0;
}

static int call(lua_State *L) {
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static int say(lua_State *L) {
  printf("%s", luaL_checkstring(L, 1));
  return 0;
}

int luaopen_sample(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {{"persist", persist}, {"hoard", hoard}, {"call", call}, {"say", say}, {NULL, NULL}};
  luaL_newlib(L, FUNCTIONS);
  return 1;
}

int luaopen_sample_part(lua_State *L) {
  lua_concat(L, 2);
  return 1;
}
