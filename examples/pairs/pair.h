#pragma once

#include <vector>

struct Outcome {
  double loop_s;  // of the timed loop, which follows one step of warm-up
  double check;   // the same in both versions, but for rounding
};

// One computation, with a planted fault and without.
struct Pair {
  const char* name;
  Outcome (*run)(bool fixed);
};

std::vector<Pair> run_pairs();     // faults in how the host drives the GPU
std::vector<Pair> kernel_pairs();  // faults inside a kernel
