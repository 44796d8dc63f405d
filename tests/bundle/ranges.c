// A program that needs only the oldest glibc, for a bundle to record.
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <time.h>

__attribute__((noinline)) void spin(void) {
  const clock_t start = clock();
  while (clock() - start < CLOCKS_PER_SEC / 50) continue;
}

int main(void) {
  for (int step = 0; step < 10; ++step) {
    nvtxRangePushA("step");
    spin();
    nvtxRangePop();
  }
  puts("done");
  return 7;
}
