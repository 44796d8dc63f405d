// For LD_PRELOAD: OTHER_CLOCK="HOST OFFSET_NS PPM TURN_NS" makes this seem another host. Its wall clock is off by the
// offset, and its clocks run fast by PPM until the true monotonic one reads TURN_NS, and as slow after.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static char host[64];
static long long offset_ns, ppm, turn_ns;

static void read_settings(void) {
  const char* text = host[0] == '\0' ? getenv("OTHER_CLOCK") : NULL;  // a sanitizer asks before there is one
  if (text == NULL) return;
  const size_t size = strcspn(text, " ");
  snprintf(host, sizeof host, "%.*s", (int)size, text);
  char* rest = NULL;
  offset_ns = strtoll(text + size, &rest, 10);
  ppm = strtoll(rest, &rest, 10);
  turn_ns = strtoll(rest, &rest, 10);
}

// MPI itself must know that all ranks are on one host.
static int is_recorder(void) { return strcmp(program_invocation_short_name, "warpglass") == 0; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec* time) {
  read_settings();
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  long long ns = time->tv_sec * 1000000000LL + time->tv_nsec;
  if (clock == CLOCK_MONOTONIC) ns -= llabs(ns - turn_ns) * ppm / 1000000;
  if (clock == CLOCK_REALTIME && is_recorder()) ns += offset_ns;
  *time = (struct timespec){ns / 1000000000, ns % 1000000000};
  return result;
}

int gethostname(char* name, size_t size) {
  read_settings();
  if (!is_recorder()) return ((int (*)(char*, size_t))dlsym(RTLD_NEXT, "gethostname"))(name, size);
  snprintf(name, size, "%s", host);
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
