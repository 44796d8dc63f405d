// For LD_PRELOAD: the wall clock is an hour behind once a file named `stepped` exists.
#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock,
                  struct timespec* time) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  static int (*real)(clockid_t, struct timespec*);
  if (real == NULL) real = (int (*)(clockid_t, struct timespec*))dlsym(RTLD_NEXT, "clock_gettime");
  const int result = real(clock, time);
  if (clock == CLOCK_REALTIME && access("stepped", F_OK) == 0) time->tv_sec -= 3600;
  return result;
}
