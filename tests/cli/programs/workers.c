// Spends known amounts of time in known places, for --cpu to find.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"
#include "spin.h"

#define KEPT __attribute__((noinline, noclone))

KEPT static void heavy(void) { spin(200); }
KEPT static void light(void) { spin(100); }

static void* deaf_worker(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  pthread_setname_np(pthread_self(), "deaf");
  light();
  return unused;
}

static void threads(void) {
  nvtxRangePushA("working");
  heavy();  // line: heavy
  nvtxRangePop();
  on_threads(1, deaf_worker, NULL);
}

static void child(void) {
  if (fork() == 0) {
    light();
    _exit(0);
  }
  wait(NULL);
}

static void kernel(void) {
  static char block[1 << 18];
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const long end = thread_cpu_ms() + 200; thread_cpu_ms() < end;) REQUIRE(read(zeros, block, sizeof block) > 0);
}

static void on_signal(int number) {
  (void)number;
  light();
}

static int compare_slowly(const void* a, const void* b) {
  raise(SIGUSR1);
  return a < b;
}

// Through the C library, a stack of changing size and a signal's frame.
static void winding(void) {
  int values[number_argument()];
  signal(SIGUSR1, on_signal);
  qsort(values, COUNT_OF(values), sizeof values[0], compare_slowly);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void* hold_mutex(void* pipe_end) {
  pthread_mutex_lock(&mutex);
  usleep(20000);
  REQUIRE(write(*(int*)pipe_end, "!", 1) == 1);
  usleep(200000);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

static void waits(void) {
  int ends[2];
  char byte = 0;
  pthread_t holder;
  REQUIRE(pipe(ends) == 0 && pthread_create(&holder, NULL, hold_mutex, &ends[1]) == 0);
  REQUIRE(read(ends[0], &byte, 1) == 1);
  nvtxRangePushA("stuck");
  pthread_mutex_lock(&mutex);  // line: lock
  nvtxRangePop();
  poll(NULL, 0, 30);
  pthread_join(holder, NULL);
}

int main(int argc, char** argv) {
  static const Scenario scenarios[] = {SCENARIO(threads), SCENARIO(child), SCENARIO(kernel), SCENARIO(winding),
                                       SCENARIO(waits)};
  return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
