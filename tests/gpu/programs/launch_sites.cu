// Launches from known lines, which the tests find by their comments, and keeps the GPU idle in known ways.
#include <unistd.h>

#include <chrono>

namespace sites {

template <int kStep>
__global__ void add(int* total) {
  *total += kStep;
}

}  // namespace sites

__global__ void plain(int* total) { ++*total; }

namespace {

inline void launch_inlined(int* total) {
  sites::add<2><<<1, 1>>>(total);  // line: inlined
}

[[gnu::noinline]] void prepare_slowly() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  while (std::chrono::steady_clock::now() < end) {  // line: busy
  }
}

void replay_captured(int* total) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  sites::add<3><<<1, 1, 0, stream>>>(total);  // line: captured
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int replay = 0; replay < 5; ++replay) cudaGraphLaunch(executable, stream);  // line: replayed
}

}  // namespace

int main() {
  int* total = nullptr;
  cudaMalloc(&total, sizeof *total);
  cudaMemset(total, 0, sizeof *total);  // line: memset
  for (int round = 0; round < 10; ++round) {
    prepare_slowly();
    plain<<<1, 1>>>(total);  // line: plain
    usleep(10'000);          // line: sleep
    launch_inlined(total);
  }
  replay_captured(total);
  return cudaDeviceSynchronize();
}
