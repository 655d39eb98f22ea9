/* This program calls every function of the C API, and must print the same on Lua 5.4 and on Trufa. */

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each prints an expression with its value. */
#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))
#define SHOW_TEXT(expression) show_text(#expression, (expression))

void show_text(const char *label, const char *text);
/* Prints the stack and empties it. */
void flush(lua_State *L, const char *label);
/* Runs Lua, and prints its error. */
void run(lua_State *L, const char *source);
/* Pushes what an expression gives. */
void push(lua_State *L, const char *expression);

void test_values(lua_State *L);
void test_tables(lua_State *L);
void test_calls(lua_State *L);
void test_threads(lua_State *L);
void test_debug(lua_State *L);
void test_auxiliary(lua_State *L);
void test_engines(lua_State *L);
