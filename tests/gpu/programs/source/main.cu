// Launches each kernel of planted.cuh a number of times. Usage: planted [LAUNCHES]
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "planted.cuh"

int main(int argc, char** argv) {
  constexpr int kRounds = 1024;
  const int launches = argc > 1 ? std::atoi(argv[1]) : 200;
  float* data = nullptr;
  cudaMalloc(&data, 2 * kElements * sizeof(float));
  double check = 0;
  for (const auto kernel :
       {divergent, uncoalesced, conflicting, spilling, inlining, calling, without_lineinfo, debug_build}) {
    float first = 0;
    for (int launch = 0; launch < launches; ++launch) {
      cudaMemset(data, 0, 2 * kElements * sizeof(float));
      kernel<<<kBlocks, kThreads>>>(data, kRounds);
    }
    cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
    check += first;
  }
  std::printf("check=%.4f\n", check);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
