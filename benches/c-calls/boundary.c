/* A module whose functions do nothing but use the C API. */

#include <lauxlib.h>
#include <lua.h>

static int add(lua_State *L) {
  lua_pushinteger(L, luaL_checkinteger(L, 1) + luaL_checkinteger(L, 2));
  return 1;
}

static int new_counter(lua_State *L) {
  *(lua_Integer *)lua_newuserdatauv(L, sizeof(lua_Integer), 0) = 0;
  luaL_setmetatable(L, "boundary.Counter");
  return 1;
}

static int step(lua_State *L) {
  lua_Integer *count = luaL_checkudata(L, 1, "boundary.Counter");
  lua_pushinteger(L, ++*count);
  return 1;
}

/* Each of the rest takes a number of rounds, and gives a checksum. */
#define REPEAT(name, body)                                        \
  static int name(lua_State *L) {                                 \
    lua_Integer total = 0, rounds = luaL_checkinteger(L, 1);      \
    for (lua_Integer round = 1; round <= rounds; round++) body    \
    lua_pushinteger(L, total);                                    \
    return 1;                                                     \
  }

REPEAT(call, {
  lua_pushvalue(L, 2);
  lua_pushinteger(L, round);
  lua_call(L, 1, 1);
  total += lua_tointeger(L, -1);
  lua_pop(L, 1);
})

REPEAT(protected_call, {
  lua_pushvalue(L, 2);
  lua_pushinteger(L, round);
  total += lua_pcall(L, 1, 1, 0);
  total += lua_tointeger(L, -1);
  lua_pop(L, 1);
})

REPEAT(stack, {
  lua_pushinteger(L, round);
  lua_pushnumber(L, 2.5);
  lua_pushboolean(L, 1);
  lua_pushvalue(L, 1);
  lua_insert(L, 2);
  total += lua_gettop(L) + lua_type(L, -1) + lua_toboolean(L, -1) + lua_tointeger(L, 3) + (int)lua_tonumber(L, -2);
  lua_pop(L, 4);
})

REPEAT(strings, {
  static const char TEXT[] = "the quick brown fox jumps over the lazy dog";
  size_t length;
  lua_pushlstring(L, TEXT + round % 16, 3 + round % 9);
  lua_pushstring(L, "constant");
  total += lua_tolstring(L, -2, &length)[0];
  total += length + luaL_checkstring(L, -1)[1];
  lua_pop(L, 2);
})

REPEAT(fields, {
  lua_getfield(L, 2, "width");
  lua_getfield(L, 2, "height");
  total += lua_tointeger(L, -1) + lua_tointeger(L, -2);
  lua_setfield(L, 2, "width");
  lua_setfield(L, 2, "height");
})

REPEAT(items, {
  lua_pushinteger(L, round);
  lua_rawseti(L, 2, 1 + round % 100);
  lua_rawgeti(L, 2, 1 + round % 50);
  lua_geti(L, 2, 1 + round % 70);
  total += lua_tointeger(L, -1) + lua_tointeger(L, -2) + lua_rawlen(L, 2);
  lua_pop(L, 2);
})

REPEAT(traversal, {
  for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) total += lua_tointeger(L, -1);
})

int luaopen_boundary(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"add", add},         {"new_counter", new_counter}, {"step", step},     {"call", call},
      {"stack", stack},     {"strings", strings},         {"fields", fields}, {"protected_call", protected_call},
      {"items", items},     {"traversal", traversal},     {NULL, NULL},
  };
  luaL_newmetatable(L, "boundary.Counter");
  luaL_newlib(L, FUNCTIONS);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "__index");
  return 1;
}
