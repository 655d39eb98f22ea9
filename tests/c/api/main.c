#include "show.h"

void show_text(const char *label, const char *text) { printf("%s = %s\n", label, text ? text : "NULL"); }

void flush(lua_State *L, const char *label) {
  printf("%s:", label);
  for (int index = 1; index <= lua_gettop(L); index++) {
    if (lua_type(L, index) > LUA_TSTRING || lua_islightuserdata(L, index)) {
      printf(" %s", luaL_typename(L, index));
    } else {
      printf(" %s", luaL_tolstring(L, index, NULL));
      lua_pop(L, 1);
    }
  }
  printf("\n");
  lua_settop(L, 0);
}

void run(lua_State *L, const char *source) {
  if (luaL_loadbuffer(L, source, strlen(source), "=test") != LUA_OK || lua_pcall(L, 0, 0, 0) != LUA_OK) {
    printf("error: %s\n", lua_tostring(L, -1));
    lua_pop(L, 1);
  }
}

void push(lua_State *L, const char *expression) {
  const char *source = lua_pushfstring(L, "return %s", expression);
  if (luaL_loadbuffer(L, source, strlen(source), "=expression") != LUA_OK) lua_error(L);
  lua_remove(L, -2);
  lua_call(L, 0, LUA_MULTRET);
}

static void (*const TESTS[])(lua_State *) = {
    test_values, test_tables, test_calls, test_threads, test_debug, test_auxiliary, test_engines,
};

static int run_tests(lua_State *L) {
  for (size_t index = 0; index < sizeof TESTS / sizeof *TESTS; index++) {
    TESTS[index](L);
    flush(L, "left");
  }
  return 0;
}

int main(void) {
  /* Once as a host with nothing running, and once within a C function. */
  for (int is_within = 0; is_within < 2; is_within++) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    if (is_within) {
      lua_pushcfunction(L, run_tests);
      SHOW(lua_pcall(L, 0, 0, 0));
      flush(L, "result");
    } else {
      run_tests(L);
    }
    run(L, "kept = setmetatable({}, { __gc = function() print('finalized at the end') end })");
    lua_close(L);
  }
  return 0;
}
