// The tests find each directive's line by the comment on it.
#include <stdio.h>
#include <unistd.h>

enum { kThreads = 3, kRounds = 4 };

static int fibonacci(int n) {
  if (n < 2) return n;
  int first = 0;
#pragma omp task shared(first)  // recursive
  first = fibonacci(n - 1);
  const int second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

int main(void) {
  long sum = 0;
  for (int round = 0; round < kRounds; ++round) {
#pragma omp parallel num_threads(kThreads)  // rounds
    {
#pragma omp for schedule(dynamic) reduction(+ : sum)
      for (int i = 0; i < 30; ++i) sum += i;
#pragma omp barrier
    }
  }
  usleep(200000);
  int result = 0;
#pragma omp parallel num_threads(kThreads)  // tasks
#pragma omp single
  result = fibonacci(10);
  printf("%ld %d\n", sum, result);
}
