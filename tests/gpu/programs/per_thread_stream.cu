// Compiled with `--default-stream per-thread`, which turns every call into its `_ptsz` or `_ptds` twin.
#include "steps.h"

__global__ void own_stream() {}

namespace {

// That many launches, one fill and one copy.
void per_thread_work(int launches) {
  int *device = nullptr, host = 0;
  CHECK(cudaMalloc(&device, sizeof host));
  for (int i = 0; i < launches; ++i) own_stream<<<1, 1>>>();
  CHECK(cudaMemsetAsync(device, 0, sizeof host));
  CHECK(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost));
  CHECK(cudaStreamSynchronize(nullptr));
}

}  // namespace

Steps per_thread_stream_steps() { return {{"per_thread_work", per_thread_work}}; }
