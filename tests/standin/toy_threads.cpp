// Launches on the toy GPU from many threads. Its steps are some of those of tests/gpu/programs/steps.h, and `block_ms`,
// for which each later launch blocks.
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "toy_gpu.h"

namespace {

std::mutex context_lock;  // the toy GPU takes one launch at a time
std::vector<std::thread> threads;
uint64_t queueing_ns = 0;

void run_step(const std::string& step) {
  const std::string value = step.substr(step.find('=') + 1);
  if (step.starts_with("thread=")) threads.emplace_back(run_step, value);
  if (step.starts_with("block_ms=")) queueing_ns = std::stoull(value) * 1'000'000;
  if (step == "check") std::printf("check=%d\n", toy_memory());
  for (; step == "join" && !threads.empty(); threads.pop_back()) threads.back().join();
  for (int left = step.starts_with("ticks=") ? std::stoi(value) : 0; left > 0; --left) {
    standin::ToyKernel kernel{"tick", 500, 1};
    kernel.queueing_ns = queueing_ns;
    const std::lock_guard lock(context_lock);
    toy_launch(kernel, nullptr);
  }
}

}  // namespace

int main(int argc, char** argv) {
  cuInit(0);
  toy_create_context();
  for (int i = 1; i < argc; ++i) run_step(argv[i]);
}
