// A program for the toy GPU. README.md has its steps.
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "controls.h"
#include "toy_gpu.h"

namespace {

// Records point to a kernel's name until the process ends.
const std::string& kept(const std::string& name) {
  static std::mutex mutex;
  static auto* const names = new std::set<std::string>();
  const std::lock_guard lock(mutex);
  return *names->insert(name).first;
}

void launch(const std::string& given, int count) {
  const std::string& name = kept(given);
  for (int i = 0; i < count; ++i) {
    const bool grows = name == "growing";
    standin::ToyKernel kernel{name.c_str(), 20'000, grows ? 1000.0 + i : 1000.0};
    toy_launch(kernel, nullptr);
  }
}

void launch_waiter() {
  standin::ToyKernel kernel{"waiter", 20'000, 1000, true};
  toy_launch(kernel, standin::handle_of<CUstream>(9));
  toy_release_waiting_kernel();
}

// Samplers take their turns at the program's calls.
void call_until_sampler_changes(int count) {
  for (int tries = 0; tries < 1000 && toy_sampler_changes() < count; ++tries) {
    toy_call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, "cuMemsetD8Async");
    usleep(20'000);
  }
}

}  // namespace

int main(int argc, char** argv) {
  cuInit(0);
  toy_create_context();
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    const size_t equals = step.find('=');
    if (step == "pin") toy_call(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, "cuMemHostAlloc");
    if (step == "share") toy_call(CUPTI_DRIVER_TRACE_CBID_cuIpcGetMemHandle, "cuIpcGetMemHandle");
    if (step == "thread") std::thread(pause).detach();
    if (step == "passes") std::printf("passes=%zu\n", toy_passes());
    if (step == "waiter") launch_waiter();
    if (step == "reset") {
      toy_destroy_context();
      toy_create_context();
    }
    if (equals == std::string::npos) continue;
    const int count = std::stoi(step.substr(equals + 1));
    step.starts_with("changes=") ? call_until_sampler_changes(count) : launch(step.substr(0, equals), count);
  }
  std::printf("memory=%d\n", toy_memory());
}
