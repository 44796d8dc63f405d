// Things that real programs do, and that a profiler could get in the way of.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static char* const kLeaf[] = {"/proc/self/exe", "leaf", NULL};

static void wait_for(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static pid_t fork_worker(void) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child > 0) return child;
  range("worker");
  _exit(0);
}

static void set_limit(int resource, rlim_t value) { REQUIRE(setrlimit(resource, &(struct rlimit){value, value}) == 0); }

static void leaf(void) { range("leaf"); }

static void fork_inside_range(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("inherited");
  nvtxDomainNameCategoryA(domain, 1, "category");
  nvtxEventAttributes_t event = registered(domain, "child");
  event.category = 1;
  nvtxRangePushA("parent");
  const pid_t child = fork();
  if (child == 0) {
    nvtxDomainRangePushEx(domain, &event);
    nvtxDomainRangePop(domain);
  } else {
    wait_for(child);
  }
  nvtxRangePop();
}

static void fork_workers(void) {
  range("parent");
  for (long i = 0; i < number_argument(); ++i) fork_worker();
  while (wait(NULL) > 0) {
  }
  puts("done");
}

static void* annotate_and_fork(void* unused) {
  for (int i = 0; i < 10; ++i) {
    for (int j = 0; j < 100; ++j) {
      const nvtxEventAttributes_t event = registered(nvtxDomainCreateA("busy"), "busy");
      nvtxMarkEx(&event);
    }
    wait_for(fork_worker());
  }
  return unused;
}

static void fork_from_threads(void) { on_threads(4, annotate_and_fork, NULL); }

static void replace_self(void) {
  range("before");
  nvtxRangePushA("across");
  execv(kLeaf[0], kLeaf);
}

static void spawn(void) {
  nvtxRangePushA("parent");
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, kLeaf[0], NULL, NULL, kLeaf, environ) == 0);
  wait_for(child);
  nvtxRangePop();
}

// The orphan lives until standard input ends.
static void orphan(void) {
  int ready[2];
  char byte = 0;
  REQUIRE(pipe(ready) == 0);
  if (fork() > 0) {
    REQUIRE(read(ready[0], &byte, 1) == 1);
    return;
  }
  range("orphan");
  REQUIRE(write(ready[1], &byte, 1) == 1);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  while (getchar() != EOF) {
  }
}

static void change_folder(void) {
  range("before");
  REQUIRE(chdir("/") == 0);
  wait_for(fork_worker());
  range("after");
}

static void close_everything(void) {
  range("before");
  for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
  wait_for(fork_worker());
  range("after");
  REQUIRE(open("/dev/null", O_RDONLY) == 0);
}

static void* outlive_main(void* main_thread) {
  pthread_join((pthread_t)main_thread, NULL);
  usleep(250000);  // long enough to be taken for dead
  wait_for(fork_worker());
  range("after");
  return NULL;
}

static void leave_main_thread(void) {
  range("before");
  pthread_t thread = 0;
  pthread_create(&thread, NULL, outlive_main, (void*)pthread_self());  // NOLINT(performance-no-int-to-ptr)
  pthread_exit(NULL);
}

// A thread that a profiler had started before the signal was blocked would be killed by it.
static void wait_for_signal(void) {
  range("before");
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR1);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  kill(getpid(), SIGUSR1);
  wait_for(fork_worker());
  int number = 0;
  REQUIRE(sigwait(&awaited, &number) == 0 && number == SIGUSR1);
  range("after");
}

static void limit_file_size(void) {
  set_limit(RLIMIT_FSIZE, 0);
  range("before");
  wait_for(fork_worker());
  range("after");
}

// Leaves that many descriptors free.
static void limit_descriptors(void) {
  range("before");
  set_limit(RLIMIT_NOFILE, 3 + number_argument());
  wait_for(fork_worker());
  range("after");
}

static void clear_environment(void) {
  range("before");
  clearenv();
  wait_for(fork_worker());
  range("after");
}

static void range_at_exit(void) {
  wait_for(fork_worker());
  range("after");
}

static void annotate_at_exit(void) {
  atexit(range_at_exit);
  range("before");
}

static void keep_errno(void) {
  range("first");
  const pid_t child = fork();
  errno = EDOM;
  for (int i = 0; i < 2000; ++i) range("many");
  const nvtxEventAttributes_t event = registered(nvtxDomainCreateW(L"domain"), "registered");
  nvtxMarkEx(&event);
  REQUIRE(errno == EDOM);
  if (child > 0) wait_for(child);
}

// Writes to a file what the program has inherited, and what NVTX has added to it.
static void describe_self(void) {
  range("described");
  char open_descriptors[65] = "";
  for (int i = 0; i < 64; ++i) open_descriptors[i] = fcntl(i, F_GETFD) < 0 ? '-' : 'o';
  FILE* status = fopen("/proc/self/status", "r");
  FILE* out = fopen(argument, "w");
  REQUIRE(status != NULL && out != NULL);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  fprintf(out, "%s\nfiles %lu, children %d\n", open_descriptors, files.rlim_cur, waitpid(-1, NULL, WNOHANG) == 0);
  const char* const wanted[] = {"SigBlk", "SigIgn", "SigCgt", "Threads", "Umask"};
  for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
    for (size_t i = 0; i < COUNT_OF(wanted); ++i) {
      if (strstr(line, wanted[i]) == line) fputs(line, out);
    }
  }
  fclose(status);
  fclose(out);
  exit(7);
}

// Says which signals come, until SIGUSR2 does.
static void count_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  nvtxRangePushA("counting");
  puts("ready");
  for (int number = 0; sigwait(&all, &number) == 0 && number != SIGUSR2;) printf("got %d\n", number);
  nvtxRangePop();
}

int main(int argc, char** argv) {
  const Scenario scenarios[] = {
      SCENARIO(leaf),
      SCENARIO(fork_inside_range),
      SCENARIO(fork_workers),
      SCENARIO(fork_from_threads),
      SCENARIO(replace_self),
      SCENARIO(spawn),
      SCENARIO(orphan),
      SCENARIO(change_folder),
      SCENARIO(close_everything),
      SCENARIO(leave_main_thread),
      SCENARIO(wait_for_signal),
      SCENARIO(limit_file_size),
      SCENARIO(limit_descriptors),
      SCENARIO(clear_environment),
      SCENARIO(annotate_at_exit),
      SCENARIO(keep_errno),
      SCENARIO(describe_self),
      SCENARIO(count_signals),
  };
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
