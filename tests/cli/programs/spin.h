#pragma once

#include <time.h>

static inline long thread_cpu_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void count_to(long end) {
  for (volatile long i = 0; i < end; i = i + 1) continue;  // line: count
}

// Uses that much CPU time, however busy the machine is.
static inline __attribute__((always_inline)) void spin(long ms) {
  for (const long end = thread_cpu_ms() + ms; thread_cpu_ms() < end;) count_to(100000);
}
