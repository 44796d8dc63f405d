// Makes 300,000 ranges while a timer's signal handler makes its own, and prints how often that ran.
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;

static void annotate(int number) {
  (void)number;
  nvtxMarkA("handler");  // NOLINT(bugprone-signal-handler): that is the test
  ++handled;
}

static void set_timer(int microseconds) {
  const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, NULL);
}

int main(void) {
  nvtxInitialize(NULL);
  signal(SIGALRM, annotate);
  set_timer(200);
  for (int i = 0; i < 300000; ++i) {
    nvtxRangePushA("loop");
    nvtxRangePop();
  }
  set_timer(0);
  printf("%d\n", handled);
  return 0;
}
