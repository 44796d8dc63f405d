// The tests find each directive's line by the comment on it.
#include <stdio.h>

enum { kCount = 1000, kRounds = 3 };

int main(void) {
  static double values[kCount];
#pragma acc enter data copyin(values)  // enter
  for (int round = 0; round < kRounds; ++round) {
#pragma acc parallel loop present(values)  // compute
    for (int i = 0; i < kCount; ++i) values[i] += i;
  }
#pragma acc update self(values)       // update
#pragma acc exit data delete(values)  // exit
  printf("%.0f\n", values[kCount - 1]);
}
