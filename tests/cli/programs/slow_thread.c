// In the first region one thread is late for a barrier, and prints its id. In the second all take as long.
#include <stdio.h>
#include <unistd.h>

int omp_get_thread_num(void);  // the linter has no omp.h

int main(void) {
  for (int round = 0; round < 2; ++round) {
#pragma omp parallel num_threads(4)
    {
      if (omp_get_thread_num() == 2) usleep(200000);
#pragma omp barrier
      if (omp_get_thread_num() == 2 && round == 0) printf("%d\n", gettid());
    }
  }
#pragma omp parallel num_threads(4)
  usleep(400000);
}
