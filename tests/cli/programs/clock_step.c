// For LD_PRELOAD: the wall clock is an hour behind once a file named `stepped` exists.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock,
                  struct timespec* time) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME && access("stepped", F_OK) == 0) time->tv_sec -= 3600;
  return result;
}
