// A child process doubles its parent's values through CUDA IPC, and fills an array that the parent then reads.
#include <sys/wait.h>
#include <unistd.h>

#include "harness.cuh"

namespace {

constexpr int kCount = 1000;

struct Handles {
  cudaIpcMemHandle_t values, doubled;
};

__global__ void twice(const float* values, float* doubled) {
  if (global_index() < kCount) doubled[global_index()] = 2 * values[global_index()];
}

int run_child(int from_parent) {
  Handles handles;
  void *values, *doubled;
  if (read(from_parent, &handles, sizeof handles) != sizeof handles ||
      cudaIpcOpenMemHandle(&values, handles.values, cudaIpcMemLazyEnablePeerAccess) != cudaSuccess ||
      cudaIpcOpenMemHandle(&doubled, handles.doubled, cudaIpcMemLazyEnablePeerAccess) != cudaSuccess) {
    return 3;
  }
  twice<<<blocks_for(kCount), 256>>>(static_cast<float*>(values), static_cast<float*>(doubled));
  const bool done = cudaDeviceSynchronize() == cudaSuccess && cudaIpcCloseMemHandle(values) == cudaSuccess &&
                    cudaIpcCloseMemHandle(doubled) == cudaSuccess;
  return done ? 0 : 4;
}

int run_parent(int to_child) {
  Array<float> values(kCount), doubled(kCount, kUnwritten);
  Handles handles;
  if (cudaDeviceSynchronize() != cudaSuccess || cudaIpcGetMemHandle(&handles.values, values) != cudaSuccess ||
      cudaIpcGetMemHandle(&handles.doubled, doubled) != cudaSuccess ||
      write(to_child, &handles, sizeof handles) != sizeof handles) {
    return 5;
  }
  int status = 0;
  if (wait(&status) < 0 || status != 0) return WIFEXITED(status) ? WEXITSTATUS(status) : 6;
  twice<<<blocks_for(kCount), 256>>>(doubled, values);
  print_checksum(values, kCount);
  return 0;
}

}  // namespace

int main() {
  int ends[2];
  if (pipe(ends) != 0) return 7;
  const bool is_child = fork() == 0;
  close(ends[is_child ? 1 : 0]);
  return is_child ? run_child(ends[0]) : run_parent(ends[1]);
}
