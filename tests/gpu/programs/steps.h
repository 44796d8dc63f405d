// `scenarios STEP...` runs its arguments in order, so that a test spells out the program whose answers it checks.
// A step is NAME or NAME=VALUE; where the value is itself a list of steps, commas separate them.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

#define CHECK(call)                                                        \
  do {                                                                     \
    if (const cudaError_t status = (call); status != cudaSuccess) {        \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
      std::exit(1);                                                        \
    }                                                                      \
  } while (0)

// A function of nothing, or of the step's value as a number, as text or as a list.
struct Step {
  Step(void (*function)());
  Step(void (*function)(int));
  Step(void (*function)(const std::string&));
  Step(void (*function)(const std::vector<std::string>&));

  std::function<void(const std::string&)> run;
};

using Steps = std::map<std::string, Step>;

Steps kernel_steps();
Steps counted_steps();
Steps memory_steps();
Steps stream_steps();
Steps per_thread_stream_steps();
Steps graph_steps();
Steps process_steps();
Steps profiler_steps();

void run_steps(const std::vector<std::string>& steps);

// Where this thread's steps put their work: the default stream, except during graph capture.
cudaStream_t& current_stream();

// Adds one to the counter that the `check` step prints.
void launch_tick(cudaStream_t stream);
void launch_spin(int milliseconds, cudaStream_t stream);

constexpr size_t kMiB = size_t{1} << 20;
