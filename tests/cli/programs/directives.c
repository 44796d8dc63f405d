// Each directive's comment names the constructs that must have its line.
#include <stdio.h>

static double cells[1000];

static int fibonacci(int n) {
  int first = 0;
  int second = 0;
  if (n < 2) return n;
#pragma omp task shared(first)  // is: task
  first = fibonacci(n - 1);
#pragma omp task shared(second)  // is: task
  second = fibonacci(n - 2);
#pragma omp taskwait  // is: taskwait
  return first + second;
}

// Its call into the runtime may become a jump.
__attribute__((noinline)) static void ends_with_a_region(void) {
#pragma omp parallel for schedule(dynamic)  // is: parallel loop
  for (int i = 0; i < 1000; ++i) cells[i] += 1;
}

int main(int count, char** arguments) {
  const int size = arguments != NULL ? 1000 / count : 0;
  double sum = 0;
  int result = 0;
  for (int round = 0; round < 3; ++round) {
#pragma omp parallel for schedule(guided)  // is: parallel loop
    for (int i = 0; i < size; ++i) cells[i] += 1;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)  // is: parallel loop
    for (int i = 0; i < size; ++i) sum += cells[i];
  }

#pragma omp parallel  // is: parallel
  {
#pragma omp for schedule(dynamic)  // is: loop
    for (int i = 0; i < size; ++i) {
      cells[i] += 1;
    }

#pragma omp for schedule(dynamic)  // is: loop
    for (int i = 0; i < size; ++i) {
      cells[i] *= 2;
    }

#pragma omp single  // is: single
    {
      result = fibonacci(5);
    }

#pragma omp single  // is: single
    {
      result += 1;
    }
  }
  ends_with_a_region();
  ends_with_a_region();
  puts(sum == 6000 && result == 6 && cells[999] == 10 ? "ok" : "wrong");
}
