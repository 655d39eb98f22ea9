#include "show.h"

static void push_numbers(lua_State *L, int count) {
  for (int number = 1; number <= count; number++) lua_pushinteger(L, number);
}

static void test_stack(lua_State *L) {
  for (int places = -3; places <= 3; places++) {
    push_numbers(L, 5);
    lua_rotate(L, 2, places);
    flush(L, "rotated");
  }
  push_numbers(L, 4);
  SHOW(lua_absindex(L, -1));
  SHOW(lua_absindex(L, LUA_REGISTRYINDEX));
  lua_copy(L, 1, -1);
  lua_pushvalue(L, 2);
  lua_replace(L, 1);
  lua_settop(L, 6);
  flush(L, "moved");
  SHOW(lua_checkstack(L, 5000));
  push_numbers(L, 5000);
  lua_gc(L, LUA_GCCOLLECT);
  SHOW(lua_tointeger(L, 4999));
  lua_settop(L, -4999);
  flush(L, "cut");
  SHOW(lua_checkstack(L, 1000000));
}

static int nothing(lua_State *L) {
  (void)L;
  return 0;
}

static void test_types(lua_State *L) {
  lua_checkstack(L, 40);
  lua_pushnil(L);
  lua_pushboolean(L, 0);
  lua_pushboolean(L, 7);
  lua_pushlightuserdata(L, L);
  lua_pushinteger(L, LUA_MININTEGER);
  lua_pushnumber(L, 3.0);
  lua_pushnumber(L, 0.5);
  lua_pushstring(L, " 0x10 ");
  lua_pushlstring(L, "1\0x", 3);
  lua_pushstring(L, NULL);
  lua_newtable(L);
  lua_pushcfunction(L, nothing);
  push(L, "function() end");
  lua_newuserdata(L, 3);
  SHOW(lua_pushthread(L));
  for (int index = 1; index <= lua_gettop(L) + 1; index++) {
    int is_integer, is_number;
    lua_Integer integer = lua_tointegerx(L, index, &is_integer);
    lua_Number number = lua_tonumberx(L, index, &is_number);
    printf("%s: %d%d%d%d%d%d", lua_typename(L, lua_type(L, index)), lua_isnumber(L, index), lua_isstring(L, index),
           lua_iscfunction(L, index), lua_isinteger(L, index), lua_isuserdata(L, index), lua_toboolean(L, index));
    printf(" %d %lld %d %g %llu", is_integer, integer, is_number, number, lua_rawlen(L, index));
    printf(" %d%d%d%d\n", lua_tocfunction(L, index) == nothing, lua_touserdata(L, index) != NULL,
           lua_tothread(L, index) == L, lua_topointer(L, index) != NULL);
  }
  size_t length;
  SHOW_TEXT(lua_tolstring(L, 6, &length));
  SHOW(length);
  SHOW(lua_type(L, 6));
  SHOW_TEXT(lua_tolstring(L, 1, &length));
  SHOW(length);
  lua_pushcfunction(L, nothing);
  SHOW(lua_rawequal(L, -1, 12));
  SHOW(lua_rawequal(L, 1, 30));
  lua_settop(L, 0);
}

static const char *push_through_list(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  return text;
}

static void test_strings(lua_State *L) {
  char text[3000];
  int are_terminated = 1;
  memset(text, 'x', sizeof text);
  for (size_t length = 0; length < sizeof text; length += 1 + length / 50) {
    are_terminated &= strlen(lua_pushlstring(L, text, length)) == length;
    lua_pushliteral(L, "y");
    lua_concat(L, 2);
    are_terminated &= strlen(lua_tostring(L, -1)) == length + 1;
    lua_pop(L, 1);
  }
  SHOW(are_terminated);
  lua_pushfstring(L, "%s|%d|%I|%f|%f|%c|%U|%%|%s", "a", -5, (lua_Integer)1 << 40, 2.0, 1e100, 'z', 0x20acL, NULL);
  push_through_list(L, "%p|%p", (void *)0x1234, NULL);
  SHOW(lua_stringtonumber(L, "0x1p4 "));
  SHOW(lua_stringtonumber(L, "12"));
  SHOW(lua_stringtonumber(L, "12z"));
  flush(L, "strings");
}

static void test_operators(lua_State *L) {
  for (int operator = LUA_OPADD; operator <= LUA_OPBNOT; operator++) {
    lua_pushinteger(L, -7);
    if (operator < LUA_OPUNM) lua_pushinteger(L, 2);
    lua_arith(L, operator);
  }
  flush(L, "arithmetic");
  run(L, "local function name(event) return function(a, b) return event .. ':' .. type(a) .. ',' .. type(b) end end\n"
         "meta = { __add = name 'add', __unm = name 'unm', __concat = name 'concat', __len = name 'len',\n"
         "  __eq = name 'eq', __lt = function() return false end, __le = name 'le' }");
  push(L, "setmetatable({}, meta), setmetatable({}, meta), 1, 1.5, 'a', 'b'");
  for (int index = 1; index <= 7; index += 2) {
    printf("%d%d%d\n", lua_compare(L, index, index + 1, LUA_OPEQ), lua_compare(L, index, index + 1, LUA_OPLT),
           lua_compare(L, index, index + 1, LUA_OPLE));
  }
  lua_len(L, 1);
  lua_len(L, 5);
  lua_pushinteger(L, 1);
  lua_pushvalue(L, 1);
  lua_arith(L, LUA_OPADD);
  lua_pushvalue(L, 1);
  lua_arith(L, LUA_OPUNM);
  push(L, "'a', 1, setmetatable({}, meta), 2.5, 'b'");
  lua_concat(L, 5);
  lua_concat(L, 1);
  lua_concat(L, 0);
  flush(L, "metamethods");
}

void test_values(lua_State *L) {
  test_stack(L);
  test_types(L);
  test_strings(L);
  test_operators(L);
}
