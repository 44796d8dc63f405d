// What a sampler could break. Each scenario checks itself, for about as many milliseconds of CPU time as its argument.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"
#include "spin.h"

#define FOR_A_WHILE for (const long end = thread_cpu_ms() + number_argument(); thread_cpu_ms() < end;)

static void* allocate(void* unused) {
  void* blocks[64] = {0};
  unsigned seed = 1;
  FOR_A_WHILE {
    for (size_t i = 0; i < 10000; ++i) {
      free(blocks[i % COUNT_OF(blocks)]);
      blocks[i % COUNT_OF(blocks)] = malloc((size_t)rand_r(&seed) % 50000);
    }
  }
  return unused;
}

static void allocating(void) { on_threads(3, allocate, NULL); }

static void* fork_or_allocate(void* turn) {
  if (__atomic_fetch_add((int*)turn, 1, __ATOMIC_RELAXED) > 0) return allocate(NULL);
  for (long i = 0; i < number_argument() / 5; ++i) {
    int status = -1;
    const pid_t pid = fork();
    if (pid == 0) {
      free(malloc(1000));
      spin(1);
      if (i % 2 == 0) execl("/bin/sh", "sh", "-c", "exit 7", NULL);
      _exit(7);
    }
    REQUIRE(waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == 7);
  }
  return NULL;
}

static void forking(void) {
  int turn = 0;
  on_threads(2, fork_or_allocate, &turn);
}

static void* spin_with_all(void* barrier) {
  pthread_barrier_wait(barrier);
  spin(1);
  pthread_barrier_wait(barrier);
  return NULL;
}

static void crowded(void) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, 400);
  const int first_free = dup(0);
  close(first_free);
  on_threads(400, spin_with_all, &barrier);
  REQUIRE(dup(0) == first_free);
}

// None of these is restarted after a signal, and errno must last through the work between them.
static void sleeping(void) {
  const struct timespec moment = {0, 1000};
  const int events = epoll_create1(0);
  sigset_t none;
  sigemptyset(&none);
  struct epoll_event event;
  FOR_A_WHILE {
    struct timeval brief = {0, 1};
    REQUIRE(nanosleep(&moment, NULL) == 0 && usleep(1) == 0 && select(0, NULL, NULL, NULL, &brief) == 0);
    REQUIRE(ppoll(NULL, 0, &moment, &none) == 0 && poll(NULL, 0, 0) == 0 && epoll_wait(events, &event, 1, 0) == 0);
    errno = EDOM;
    count_to(5000);
    REQUIRE(errno == EDOM);
  }
}

// Past the shim.
static void raw_sleeping(void) {
  const struct timespec moment = {0, 1000};
  FOR_A_WHILE {
    REQUIRE(syscall(SYS_ppoll, NULL, 0, &moment, NULL, 0) == 0);
    count_to(500);
  }
}

static volatile sig_atomic_t received[NSIG];
static void count_signal(int number) { received[number] = received[number] + 1; }

static void own_signals(void) {
  struct sigaction before;
  REQUIRE(sigaction(SIGURG, NULL, &before) == 0 && before.sa_handler == SIG_DFL);
  REQUIRE(signal(SIGURG, count_signal) == SIG_DFL);
  signal(SIGPROF, count_signal);
  signal(SIGUSR1, count_signal);
  const struct itimerval often = {{0, 1000}, {0, 1000}};
  const struct itimerspec once = {{0, 0}, {0, 1000000}};
  struct sigevent delivery = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  timer_t timer;
  REQUIRE(setitimer(ITIMER_PROF, &often, NULL) == 0);
  REQUIRE(timer_create(CLOCK_MONOTONIC, &delivery, &timer) == 0 && timer_settime(timer, 0, &once, NULL) == 0);
  raise(SIGURG);
  spin(number_argument());
  REQUIRE(received[SIGPROF] > 0 && received[SIGUSR1] == 1 && received[SIGURG] == 1);
}

static void waiting_for_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  spin(number_argument());
  const struct timespec no_time = {0, 0};
  REQUIRE(sigtimedwait(&all, NULL, &no_time) == -1 && errno == EAGAIN);
}

static void* load_and_unload(void* unused) {
  FOR_A_WHILE {
    void* plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    REQUIRE(plugin != NULL);
    ((void (*)(long))dlsym(plugin, "plugin_work"))(0);
    dlclose(plugin);
  }
  return unused;
}

static void unloading(void) { on_threads(2, load_and_unload, NULL); }

static void mark(void* flag) { *(int*)flag = 1; }

static void* sleep_for_ever(void* cleaned_up) {
  pthread_cleanup_push(mark, cleaned_up);
  spin(number_argument());
  sleep(1000);
  pthread_cleanup_pop(0);
  return NULL;
}

static void cancelling(void) {
  int cleaned_up = 0;
  pthread_t thread;
  void* result = NULL;
  REQUIRE(pthread_create(&thread, NULL, sleep_for_ever, &cleaned_up) == 0 && pthread_cancel(thread) == 0);
  REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && cleaned_up);
}

static void spin_for_a_while(void) { spin(number_argument()); }

static void coroutine(void) {
  static char stack[32 << 10];
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  callee.uc_link = &caller;
  makecontext(&callee, spin_for_a_while, 0);
  REQUIRE(swapcontext(&caller, &callee) == 0);
}

int main(int argc, char** argv) {
  static const Scenario scenarios[] = {SCENARIO(allocating),
                                       SCENARIO(forking),
                                       SCENARIO(crowded),
                                       SCENARIO(sleeping),
                                       SCENARIO(raw_sleeping),
                                       SCENARIO(own_signals),
                                       SCENARIO(waiting_for_signals),
                                       SCENARIO(unloading),
                                       SCENARIO(cancelling),
                                       SCENARIO(coroutine)};
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
