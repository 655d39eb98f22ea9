/* A host that does what its first argument names, and then runs its second as Lua. */

#include <dirent.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static lua_State *main_state;

static int count_threads(lua_State *L) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *task; (task = readdir(tasks));) count += task->d_name[0] != '.';
  closedir(tasks);
  lua_pushinteger(L, count);
  return 1;
}

/* Gives nothing in the child, and in the parent the child's exit code once it has ended. */
static int fork_and_wait(lua_State *L) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) return 0;
  int status;
  waitpid(child, &status, 0);
  lua_pushinteger(L, status);
  return 1;
}

static void stop(lua_State *L, lua_Debug *record) {
  (void)record;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "alarm");
}

static void on_alarm(int signal) {
  (void)signal;
  lua_sethook(main_state, stop, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static int set_alarm(lua_State *L) {
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = luaL_checkinteger(L, 1)}, NULL);
  return 0;
}

/* Blocks a signal, raises it and waits for it. Another thread that took it would end the process. */
static int wait_for_signal(lua_State *L) {
  sigset_t set;
  int signal;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  kill(getpid(), SIGUSR1);
  sigwait(&set, &signal);
  lua_pushboolean(L, signal == SIGUSR1);
  return 1;
}

static lua_State *run(const char *source) {
  lua_State *L = main_state = luaL_newstate();
  luaL_openlibs(L);
  lua_register(L, "count_threads", count_threads);
  lua_register(L, "fork_and_wait", fork_and_wait);
  lua_register(L, "set_alarm", set_alarm);
  lua_register(L, "wait_for_signal", wait_for_signal);
  if (luaL_dostring(L, source)) printf("error: %s\n", lua_tostring(L, -1));
  return L;
}

static void *run_and_close(void *source) {
  lua_close(run(source));
  return NULL;
}

int main(int count, char **words) {
  if (count != 3) return 2;
  if (strcmp(words[1], "close") == 0) run_and_close(words[2]);
  if (strcmp(words[1], "leave") == 0) run(words[2]);
  if (strcmp(words[1], "threads") == 0) {
    pthread_t threads[4];
    for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, run_and_close, words[2]);
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
  }
  return 0;
}
