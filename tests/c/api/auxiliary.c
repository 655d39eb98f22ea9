#include <errno.h>

#include "show.h"

static int check(lua_State *L) {
  static const char *const KINDS[] = {"integer", "number", "string", "any",  "table", "thing",
                                      "optional", "stack", "length", "last", "own",   NULL};
  size_t length;
  switch (luaL_checkoption(L, 1, "any", KINDS)) {
    case 0: lua_pushinteger(L, luaL_checkinteger(L, 2)); break;
    case 1: lua_pushnumber(L, luaL_checknumber(L, 2)); break;
    case 2: lua_pushstring(L, luaL_checklstring(L, 2, &length)); break;
    case 3: luaL_checkany(L, 2); break;
    case 4: luaL_checktype(L, 2, LUA_TTABLE); lua_pushboolean(L, 1); break;
    case 5: lua_pushboolean(L, luaL_checkudata(L, 2, "Thing") == luaL_testudata(L, 2, "Thing")); break;
    case 6: {
      lua_Integer integer = luaL_optinteger(L, 2, 7);
      lua_Number number = luaL_optnumber(L, 2, 0.5);
      const char *text = luaL_optlstring(L, 2, "usual", &length);
      lua_pushfstring(L, "%I %f %s %d", integer, number, text, (int)length);
      break;
    }
    case 7: luaL_checkstack(L, 2000000, lua_tostring(L, 2)); break;
    case 8: lua_pushinteger(L, luaL_len(L, 2)); break;
    case 9: return luaL_argerror(L, -1, "from the top");
    default: return luaL_typeerror(L, 2, "something else");
  }
  return 1;
}

static void test_arguments(lua_State *L) {
  SHOW(luaL_newmetatable(L, "Thing"));
  SHOW(luaL_newmetatable(L, "Thing"));
  lua_newuserdata(L, 0);
  luaL_setmetatable(L, "Thing");
  SHOW(luaL_testudata(L, -1, "Other") == NULL);
  SHOW(luaL_getmetafield(L, -1, "absent"));
  SHOW(luaL_callmeta(L, -1, "absent"));
  SHOW(luaL_getmetafield(L, -1, "__name"));
  lua_pop(L, 1);
  lua_setglobal(L, "thing");
  lua_pushlightuserdata(L, NULL);
  lua_setglobal(L, "light");
  push(L, "setmetatable({}, { __tostring = function() return 'as text' end })");
  SHOW(luaL_callmeta(L, -1, "__tostring"));
  luaL_tolstring(L, -2, NULL);
  flush(L, "metatables");
  lua_register(L, "check", check);
  run(L, "for kind in ('integer number string any table thing optional length last own other'):gmatch('%a+') do\n"
         "  print(kind, pcall(check, kind))\n"
         "  for _, value in ipairs { 3, 1.5, '10', 'text', thing, light } do\n"
         "    local is_good, result = pcall(check, kind, value)\n"
         "    print(is_good, type(result) == 'userdata' or result)\n"
         "  end\n"
         "end\n"
         "print(pcall(check, nil, 1)) print(pcall(check, 'stack')) print(pcall(check, 'stack', 'why'))\n"
         "print(pcall(check, 'length', setmetatable({}, { __len = function() return 0.5 end })))\n"
         "print(pcall(function() local object = { check = check } object:check() end))");
}

static void test_buffers(lua_State *L) {
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  for (int round = 0; round < 20000; round++) {
    luaL_addchar(&buffer, 'a' + round % 26);
    luaL_addstring(&buffer, "bc");
    luaL_addlstring(&buffer, "d\0e", 3);
    lua_pushinteger(L, round);
    luaL_addvalue(&buffer);
    memcpy(luaL_prepbuffer(&buffer), "fgh", 3);
    luaL_addsize(&buffer, 3);
    luaL_buffsub(&buffer, 1);
  }
  luaL_addgsub(&buffer, "a.b..c", ".", "<>");
  luaL_pushresult(&buffer);
  lua_setglobal(L, "built");
  run(L, "print(#built, built:sub(-40):gsub('%z', '0'))");
  memset(luaL_buffinitsize(L, &buffer, 5000), 'z', 5000);
  luaL_pushresultsize(&buffer, 4);
  luaL_gsub(L, "aaa", "aa", "b");
  flush(L, "buffers");
}

static int close_stream(lua_State *L) {
  luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  printf("closing, marked %d\n", stream->closef == NULL);
  return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

static int new_stream(lua_State *L) {
  luaL_Stream *stream = lua_newuserdata(L, sizeof *stream);
  *stream = (luaL_Stream){tmpfile(), close_stream};
  luaL_setmetatable(L, LUA_FILEHANDLE);
  return 1;
}

/* Writes its second argument, or else reads a byte. */
static int use_stream(lua_State *L) {
  luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  if (!stream->closef) return luaL_error(L, "closed");
  lua_pushinteger(L, lua_isstring(L, 2) ? fputs(lua_tostring(L, 2), stream->f) >= 0 : fgetc(stream->f));
  return 1;
}

static void test_files(lua_State *L) {
  lua_register(L, "new_stream", new_stream);
  lua_register(L, "use_stream", use_stream);
  run(L, "for _, file in ipairs { new_stream(), io.tmpfile() } do\n"
         "  file:write('12 0x1F line\\n') use_stream(file, 'from C\\n') file:write('rest') print(io.type(file), file:seek('set'))\n"
         "  print(file:read('n', 'n')) print(use_stream(file), file:read('l', 2)) print(use_stream(file), file:read(0, 'L'))\n"
         "  for line in file:lines() do print(line) end\n"
         "  print(file:read('a', 0)) print(file:setvbuf('no'), file:flush() and true) print(file:close())\n"
         "  print(io.type(file), pcall(use_stream, file)) print(pcall(file.read, file))\n"
         "end\n"
         "io.write('Lua, ') use_stream(io.stdout, 'C, ') print(io.stdout:close()) print(io.stdout:close())\n"
         "local pipe = io.popen('echo ab; exit 3') print(pipe:read(1), use_stream(pipe), pipe:close())\n"
         "do local _ <close> = new_stream() end new_stream() collectgarbage()");
  errno = ENOENT;
  luaL_fileresult(L, 0, "name");
  luaL_fileresult(L, 1, NULL);
  errno = 0;
  luaL_execresult(L, 0);
  luaL_execresult(L, 3 << 8);
  luaL_execresult(L, 9);
  flush(L, "results");
}

static int open_module(lua_State *L) {
  printf("opening %s\n", lua_tostring(L, 1));
  lua_newtable(L);
  lua_pushinteger(L, 1);
  lua_pushinteger(L, 2);
  luaL_setfuncs(L, (luaL_Reg[]){{"check", check}, {NULL, NULL}}, 2);
  return 1;
}

static void test_registry(lua_State *L) {
  int references[4];
  for (int index = 0; index < 4; index++) {
    lua_pushinteger(L, index);
    references[index] = luaL_ref(L, LUA_REGISTRYINDEX);
    if (index == 2) luaL_unref(L, LUA_REGISTRYINDEX, references[1]);
  }
  SHOW(references[3] == references[1]);
  for (int index = 0; index < 4; index++) lua_rawgeti(L, LUA_REGISTRYINDEX, references[index]);
  lua_pushnil(L);
  SHOW(luaL_ref(L, LUA_REGISTRYINDEX));
  luaL_unref(L, LUA_REGISTRYINDEX, LUA_NOREF);
  SHOW(luaL_getsubtable(L, LUA_REGISTRYINDEX, "ours"));
  SHOW(luaL_getsubtable(L, LUA_REGISTRYINDEX, "ours"));
  luaL_requiref(L, "module", open_module, 0);
  luaL_requiref(L, "module", open_module, 1);
  luaL_where(L, 0);
  flush(L, "registry");
  run(L, "print(require 'module' == module, debug.getupvalue(module.check, 2)) print(pcall(module.check, 'any'))");
}

void test_auxiliary(lua_State *L) {
  luaL_checkversion(L);
  test_arguments(L);
  test_buffers(L);
  test_files(L);
  test_registry(L);
}
