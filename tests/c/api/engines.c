#include <setjmp.h>

#include "show.h"

typedef struct {
  size_t used, limit;
} Account;

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
  Account *account = data;
  size_t used = account->used - (block ? old_size : 0) + size;
  if (used > account->used && used > account->limit) return NULL;
  account->used = used;
  if (size > 0) return realloc(block, size);
  free(block);
  return NULL;
}

static void test_allocator(void) {
  Account account = {0, 0};
  SHOW(lua_newstate(allocate, &account) == NULL);
  account.limit = 4 << 20;
  lua_State *L = lua_newstate(allocate, &account);
  void *data;
  SHOW(lua_getallocf(L, &data) == allocate && data == &account);
  lua_setallocf(L, allocate, &account);
  static const luaL_Reg LIBRARIES[] = {
      {"_G", luaopen_base},       {"package", luaopen_package}, {"coroutine", luaopen_coroutine},
      {"table", luaopen_table},   {"io", luaopen_io},           {"os", luaopen_os},
      {"string", luaopen_string}, {"math", luaopen_math},       {"utf8", luaopen_utf8},
      {"debug", luaopen_debug},
  };
  for (size_t index = 0; index < sizeof LIBRARIES / sizeof *LIBRARIES; index++) {
    luaL_requiref(L, LIBRARIES[index].name, LIBRARIES[index].func, 1);
    lua_pop(L, 1);
    if (index == 0) run(L, "print(_VERSION, string, pcall(function() return ('').len end)) warn('@on') warn('dropped')");
  }
  run(L, "print(('a'):rep(2), require 'utf8' == utf8, io.type(io.stdout))");
  const char *fill = "for _ = 1, 300000 do local garbage = {} end\n"
                     "local list = {} for index = 1, 100000 do list[index] = { index } end print(#list)";
  luaL_loadstring(L, fill);
  SHOW(lua_pcall(L, 0, 0, 0));
  flush(L, "over the limit");
  account.limit = 64 << 20;
  run(L, fill);
  lua_close(L);
  SHOW(account.used);
}

static jmp_buf recovery;

static int panic(lua_State *L) {
  printf("panic: %s\n", lua_tostring(L, -1));
  longjmp(recovery, 1);
}

static void test_panic(void) {
  lua_State *L = luaL_newstate();
  SHOW(lua_atpanic(L, panic) != NULL);
  if (!setjmp(recovery)) push(L, "nil + 1");
  if (!setjmp(recovery)) luaL_checkinteger(L, 10);
  lua_close(L);
}

static void take_warning(void *data, const char *piece, int continues) {
  printf("%s[%s]%s", (char *)data, piece, continues ? "" : "\n");
}

static void test_collector(lua_State *L) {
  SHOW(lua_gc(L, LUA_GCSTOP));
  SHOW(lua_gc(L, LUA_GCISRUNNING));
  SHOW(lua_gc(L, LUA_GCRESTART));
  SHOW(lua_gc(L, LUA_GCISRUNNING));
  SHOW(lua_gc(L, LUA_GCGEN, 0, 0));
  SHOW(lua_gc(L, LUA_GCINC, 160, 0, 0));
  SHOW(lua_gc(L, LUA_GCSETPAUSE, 200));
  SHOW(lua_gc(L, LUA_GCSETSTEPMUL, 100));
  SHOW(lua_gc(L, LUA_GCSTEP, 1 << 20));
  SHOW(lua_gc(L, LUA_GCCOUNT) > 0 && lua_gc(L, LUA_GCCOUNTB) < 1024);
  SHOW(lua_gc(L, 99));
  /* Garbage that only C makes is collected too, and what is on its stack stays. */
  const char *kept = lua_pushfstring(L, "kept %d", 1);
  for (int round = 0; round < 20000; round++) {
    lua_newuserdata(L, 10000);
    lua_pop(L, 1);
  }
  SHOW(lua_gc(L, LUA_GCCOUNT) < 100000);
  SHOW_TEXT(kept);
  lua_pop(L, 1);
  lua_setwarnf(L, take_warning, "w");
  lua_warning(L, "from C", 0);
  run(L, "warn('in', 'pieces') setmetatable({}, { __gc = function() error('failed', 0) end }) collectgarbage()");
  lua_setwarnf(L, NULL, NULL);
  run(L, "warn('dropped')");
}

/* Gives the string at index 1 a byte at a time, and raises an error at a `!`. */
static const char *read_byte(lua_State *L, void *data, size_t *length) {
  const char *next = lua_tostring(L, 1) + (*(int *)data)++;
  if (*next == '!') luaL_error(L, "unreadable");
  *length = *next != 0;
  return next;
}

static int write_piece(lua_State *L, const void *piece, size_t length, void *file) {
  (void)L;
  return fwrite(piece, 1, length, file) != length;
}

static void test_chunks(lua_State *L) {
  static const char *const SOURCES[] = {"return 1 + 2", "return +", "return !"};
  for (int index = 0; index < 3; index++) {
    int read = 0;
    lua_pushstring(L, SOURCES[index]);
    SHOW(lua_load(L, read_byte, &read, "=bytes", NULL));
    if (index == 0) lua_call(L, 0, 1);
    flush(L, "loaded");
  }
  SHOW(luaL_loadbufferx(L, "return", 6, "text", "b"));
  SHOW(luaL_loadstring(L, "x x"));
  SHOW(luaL_loadfilex(L, "absent.lua", NULL));
  flush(L, "refused");
  FILE *file = fopen("dumped.luac", "wb");
  lua_pushcfunction(L, panic);
  SHOW(lua_dump(L, write_piece, file, 0));
  push(L, "function(a) return a * 2 end");
  SHOW(lua_dump(L, write_piece, file, 1));
  fclose(file);
  SHOW(luaL_loadfilex(L, "dumped.luac", "t"));
  SHOW(luaL_loadfile(L, "dumped.luac"));
  remove("dumped.luac");
  lua_pushinteger(L, 21);
  lua_call(L, 1, 1);
  flush(L, "dumped");
}

static void test_other_globals(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  push(L, "{ print = print, load = load, name = 'other globals' }");
  lua_rawseti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
  run(L, "print(name, string, load('return name')())");
  SHOW(lua_getglobal(L, "name"));
  lua_close(L);
}

void test_engines(lua_State *L) {
  SHOW(lua_version(NULL));
  SHOW(lua_setcstacklimit(L, 1000));
  SHOW(lua_ident[0]);
  test_collector(L);
  test_chunks(L);
  test_allocator();
  test_panic();
  test_other_globals();
}
