/* What Rust cannot do for the C API: jump out of a C function, and take a variable number of arguments.
 *
 * A function of the API that may raise an error or yield is a wrapper here. It calls the Rust function of its name
 * with the prefix `trufa_`, and jumps once that has returned. So no jump crosses a frame of Rust or of compiled code.
 */

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  bool must_leave;
} State;

typedef struct {
  char *bytes;
  size_t capacity, length;
  State *state;
} Buffer;

typedef const char *Text;
typedef long long Integer;
typedef int Function(State *);
typedef int Continuation(State *, int status, intptr_t context);
typedef Text Reader(State *, void *data, size_t *length);

const char lua_ident[] = "$Trufa: Lua 5.4 with a JIT compiler $";

/* Jumping. The compiler's own way saves three words, where the C library's takes as long as the rest of a call. */

#if defined(__x86_64__)
typedef void *Catcher[5];
#define has_jumped(catcher) __builtin_setjmp(catcher)
#define jump_to(catcher) __builtin_longjmp(catcher, 1)
#else
typedef jmp_buf Catcher;
#define has_jumped(catcher) _setjmp(catcher)
#define jump_to(catcher) _longjmp(catcher, 1)
#endif

void *trufa_catcher(State *, Function **panic);

static __attribute__((noinline, noreturn, cold)) void leave(State *state) {
  Function *panic = NULL;
  Catcher *catcher = trufa_catcher(state, &panic);
  state->must_leave = false;
  if (catcher) jump_to(*catcher);
  if (panic) panic(state);
  abort();
}

static inline void leave_if_told(State *state) {
  if (__builtin_expect(state->must_leave, false)) leave(state);
}

/* The ways from Rust into C code, which `Shim` in the crate `trufa` describes. */

#define CATCH_JUMPS(slot)              \
  Catcher catcher;                     \
  if (has_jumped(catcher)) return -1;  \
  *slot = &catcher

static int call(State *state, Function *function, void **slot) {
  CATCH_JUMPS(slot);
  return function(state);
}

static int go_on(State *state, int status, intptr_t context, Continuation *function, void **slot) {
  CATCH_JUMPS(slot);
  return function(state, status, context);
}

static int hook(State *state, void *record, void (*function)(State *, void *), void **slot) {
  CATCH_JUMPS(slot);
  function(state, record);
  return 0;
}

static int warn(void *data, Text piece, int continues, void (*function)(void *, Text, int), void **slot) {
  CATCH_JUMPS(slot);
  function(data, piece, continues);
  return 0;
}

static FILE *standard_file(int descriptor) {
  return descriptor == 0 ? stdin : descriptor == 1 ? stdout : stderr;
}

bool trufa_is_exported(void);

typedef void Any(void);
Any *const trufa_shim[] = {
    (Any *)call, (Any *)go_on, (Any *)hook, (Any *)warn, (Any *)standard_file, (Any *)trufa_is_exported,
};

/* Wrappers. Each macro takes a function's parameters, and then the arguments for its Rust function. */

#define WRAP(Result, name, parameters, arguments) \
  Result trufa_##name parameters;                 \
  Result name parameters {                        \
    Result result = trufa_##name arguments;       \
    leave_if_told(state);                         \
    return result;                                \
  }

#define WRAP_VOID(name, parameters, arguments) \
  void trufa_##name parameters;                \
  void name parameters {                       \
    trufa_##name arguments;                    \
    leave_if_told(state);                      \
  }

/* values.rs */
WRAP_VOID(lua_settop, (State *state, int index), (state, index))
WRAP_VOID(lua_toclose, (State *state, int index), (state, index))
WRAP_VOID(lua_closeslot, (State *state, int index), (state, index))
WRAP(Text, lua_tolstring, (State *state, int index, size_t *length), (state, index, length))
WRAP(Text, lua_pushlstring, (State *state, Text text, size_t length), (state, text, length))
WRAP(Text, lua_pushstring, (State *state, Text text), (state, text))
WRAP_VOID(lua_pushcclosure, (State *state, Function *function, int upvalues), (state, function, upvalues))
WRAP(void *, lua_newuserdatauv, (State *state, size_t size, int user_values), (state, size, user_values))
WRAP_VOID(lua_arith, (State *state, int operation), (state, operation))
WRAP(int, lua_compare, (State *state, int a, int b, int comparison), (state, a, b, comparison))
WRAP_VOID(lua_concat, (State *state, int count), (state, count))
WRAP_VOID(lua_len, (State *state, int index), (state, index))

/* tables.rs */
WRAP_VOID(lua_createtable, (State *state, int items, int fields), (state, items, fields))
WRAP(int, lua_getglobal, (State *state, Text name), (state, name))
WRAP(int, lua_gettable, (State *state, int index), (state, index))
WRAP(int, lua_getfield, (State *state, int index, Text name), (state, index, name))
WRAP(int, lua_geti, (State *state, int index, Integer position), (state, index, position))
WRAP_VOID(lua_setglobal, (State *state, Text name), (state, name))
WRAP_VOID(lua_settable, (State *state, int index), (state, index))
WRAP_VOID(lua_setfield, (State *state, int index, Text name), (state, index, name))
WRAP_VOID(lua_seti, (State *state, int index, Integer position), (state, index, position))
WRAP_VOID(lua_rawset, (State *state, int table), (state, table))
WRAP_VOID(lua_rawseti, (State *state, int table, Integer position), (state, table, position))
WRAP_VOID(lua_rawsetp, (State *state, int table, const void *key), (state, table, key))
WRAP(int, lua_next, (State *state, int table), (state, table))
WRAP(int, luaL_ref, (State *state, int table), (state, table))
WRAP_VOID(luaL_unref, (State *state, int table, int reference), (state, table, reference))

/* calls.rs */
WRAP_VOID(lua_callk, (State *state, int count, int results, intptr_t context, Continuation *then),
          (state, count, results, context, then))
WRAP(int, lua_pcallk, (State *state, int count, int results, int handler, intptr_t context, Continuation *then),
     (state, count, results, handler, context, then))
WRAP(int, lua_error, (State *state), (state))
WRAP(State *, lua_newthread, (State *state), (state))
WRAP(int, lua_yieldk, (State *state, int count, intptr_t context, Continuation *then), (state, count, context, then))
WRAP(int, lua_resume, (State *state, State *from, int count, int *results), (state, from, count, results))
WRAP(int, lua_closethread, (State *state, State *from), (state, from))
WRAP(int, lua_resetthread, (State *state), (state))

/* debug.rs */
WRAP(int, lua_getinfo, (State *state, Text options, void *record), (state, options, record))
WRAP_VOID(luaL_traceback, (State *state, State *of, Text message, int level), (state, of, message, level))
WRAP_VOID(luaL_where, (State *state, int level), (state, level))

/* arguments.rs */
WRAP(int, luaL_argerror, (State *state, int index, Text problem), (state, index, problem))
WRAP(int, luaL_typeerror, (State *state, int index, Text expected), (state, index, expected))
WRAP_VOID(luaL_checkany, (State *state, int index), (state, index))
WRAP_VOID(luaL_checktype, (State *state, int index, int code), (state, index, code))
WRAP(Integer, luaL_checkinteger, (State *state, int index), (state, index))
WRAP(Integer, luaL_optinteger, (State *state, int index, Integer usual), (state, index, usual))
WRAP(double, luaL_checknumber, (State *state, int index), (state, index))
WRAP(double, luaL_optnumber, (State *state, int index, double usual), (state, index, usual))
WRAP(Text, luaL_checklstring, (State *state, int index, size_t *length), (state, index, length))
WRAP(Text, luaL_optlstring, (State *state, int index, Text usual, size_t *length), (state, index, usual, length))
WRAP(int, luaL_checkoption, (State *state, int index, Text usual, const Text *options), (state, index, usual, options))
WRAP(void *, luaL_testudata, (State *state, int index, Text name), (state, index, name))
WRAP(void *, luaL_checkudata, (State *state, int index, Text name), (state, index, name))
WRAP_VOID(luaL_checkstack, (State *state, int count, Text purpose), (state, count, purpose))

/* auxiliary.rs */
WRAP(int, luaL_getmetafield, (State *state, int index, Text name), (state, index, name))
WRAP(int, luaL_callmeta, (State *state, int index, Text name), (state, index, name))
WRAP(Text, luaL_tolstring, (State *state, int index, size_t *length), (state, index, length))
WRAP(Integer, luaL_len, (State *state, int index), (state, index))
WRAP(int, luaL_newmetatable, (State *state, Text name), (state, name))
WRAP_VOID(luaL_setmetatable, (State *state, Text name), (state, name))
WRAP(int, luaL_getsubtable, (State *state, int table, Text name), (state, table, name))
WRAP_VOID(luaL_setfuncs, (State *state, const void *registrations, int upvalues), (state, registrations, upvalues))
WRAP_VOID(luaL_requiref, (State *state, Text name, Function *opener, int is_global), (state, name, opener, is_global))
WRAP(int, luaL_fileresult, (State *state, int has_succeeded, Text path), (state, has_succeeded, path))
WRAP(int, luaL_execresult, (State *state, int status), (state, status))

/* chunks.rs */
WRAP(int, lua_load, (State *state, Reader *reader, void *data, Text name, Text mode), (state, reader, data, name, mode))
WRAP(int, luaL_loadbufferx, (State *state, Text source, size_t length, Text name, Text mode),
     (state, source, length, name, mode))
WRAP(int, luaL_loadstring, (State *state, Text source), (state, source))
WRAP(int, luaL_loadfilex, (State *state, Text path, Text mode), (state, path, mode))

/* engine.rs */
WRAP_VOID(lua_warning, (State *state, Text piece, int continues), (state, piece, continues))
WRAP_VOID(luaL_checkversion_, (State *state, double version, size_t number_sizes), (state, version, number_sizes))
WRAP_VOID(luaL_openlibs, (State *state), (state))
WRAP(int, luaopen_base, (State *state), (state))
WRAP(int, luaopen_package, (State *state), (state))
WRAP(int, luaopen_coroutine, (State *state), (state))
WRAP(int, luaopen_table, (State *state), (state))
WRAP(int, luaopen_io, (State *state), (state))
WRAP(int, luaopen_os, (State *state), (state))
WRAP(int, luaopen_string, (State *state), (state))
WRAP(int, luaopen_math, (State *state), (state))
WRAP(int, luaopen_utf8, (State *state), (state))
WRAP(int, luaopen_debug, (State *state), (state))

/* buffer.rs */
WRAP(char *, luaL_buffinitsize, (State *state, Buffer *buffer, size_t size), (state, buffer, size))
WRAP(Text, luaL_gsub, (State *state, Text text, Text old, Text replacement), (state, text, old, replacement))

/* Wrappers for the functions that are given only a buffer. Their Rust functions take its state first. */

#define WITH_STATE(...) (buffer->state, __VA_ARGS__)
#define WITH_STATE_TYPE(...) (State *, __VA_ARGS__)
#define WRAP_BUFFER(name, parameters, arguments)  \
  void trufa_##name WITH_STATE_TYPE parameters;   \
  void name parameters {                          \
    trufa_##name WITH_STATE arguments;            \
    leave_if_told(buffer->state);                 \
  }

WRAP_BUFFER(luaL_addlstring, (Buffer *buffer, Text text, size_t length), (buffer, text, length))
WRAP_BUFFER(luaL_addstring, (Buffer *buffer, Text text), (buffer, text))
WRAP_BUFFER(luaL_addvalue, (Buffer *buffer), (buffer))
WRAP_BUFFER(luaL_addgsub, (Buffer *buffer, Text text, Text old, Text replacement), (buffer, text, old, replacement))
WRAP_BUFFER(luaL_pushresult, (Buffer *buffer), (buffer))
WRAP_BUFFER(luaL_pushresultsize, (Buffer *buffer, size_t size), (buffer, size))

char *trufa_luaL_prepbuffsize(State *, Buffer *, size_t size);

char *luaL_prepbuffsize(Buffer *buffer, size_t size) {
  char *place = trufa_luaL_prepbuffsize(buffer->state, buffer, size);
  leave_if_told(buffer->state);
  return place;
}

/* Variable numbers of arguments. Rust reads them through these. */

int trufa_next_int(va_list *arguments) { return va_arg(*arguments, int); }
long trufa_next_long(va_list *arguments) { return va_arg(*arguments, long); }
Integer trufa_next_integer(va_list *arguments) { return va_arg(*arguments, Integer); }
double trufa_next_number(va_list *arguments) { return va_arg(*arguments, double); }
void *trufa_next_pointer(va_list *arguments) { return va_arg(*arguments, void *); }
Text trufa_next_text(va_list *arguments) { return va_arg(*arguments, Text); }

Text trufa_lua_pushvfstring(State *, Text format, va_list *);
void trufa_luaL_error(State *, Text format, va_list *);
int trufa_lua_gc(State *, int request, va_list *);

Text lua_pushvfstring(State *state, Text format, va_list given) {
  va_list arguments;
  va_copy(arguments, given);
  Text result = trufa_lua_pushvfstring(state, format, &arguments);
  va_end(arguments);
  leave_if_told(state);
  return result;
}

Text lua_pushfstring(State *state, Text format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Text result = trufa_lua_pushvfstring(state, format, &arguments);
  va_end(arguments);
  leave_if_told(state);
  return result;
}

int luaL_error(State *state, Text format, ...) {
  va_list arguments;
  va_start(arguments, format);
  trufa_luaL_error(state, format, &arguments);
  va_end(arguments);
  leave(state);
}

int lua_gc(State *state, int request, ...) {
  va_list arguments;
  va_start(arguments, request);
  int result = trufa_lua_gc(state, request, &arguments);
  va_end(arguments);
  leave_if_told(state);
  return result;
}

/* Readers and writers may raise errors, so they are called from here. */

typedef struct {
  Reader *reader;
  void *data;
} Reading;

void *lua_touserdata(State *, int index);
bool trufa_take_piece(Reading *, Text piece, size_t length);
Text trufa_lua_dump(State *, int strip, size_t *length, int *reference);

int trufa_read_all(State *state) {
  Reading *reading = lua_touserdata(state, -1);
  lua_settop(state, -2);
  for (;;) {
    size_t length = 0;
    Text piece = reading->reader(state, reading->data, &length);
    if (!piece || length == 0 || !trufa_take_piece(reading, piece, length)) return 0;
  }
}

int lua_dump(State *state, int (*writer)(State *, const void *, size_t, void *), void *data, int strip) {
  enum { REGISTRY = -1001000 };
  size_t length = 0;
  int reference = 0;
  Text dump = trufa_lua_dump(state, strip, &length, &reference);
  leave_if_told(state);
  if (!dump) return 1;
  int status = writer(state, dump, length, data);
  luaL_unref(state, REGISTRY, reference);
  return status;
}

State *trufa_lua_close(State *);

void lua_close(State *state) {
  State *leaving = trufa_lua_close(state);
  if (leaving) leave(leaving);
}
