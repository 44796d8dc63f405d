#include "collect/measure/threads.h"

#include <dirent.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <string>

#include "base/units.h"
#include "collect/gate.h"
#include "collect/lane.h"
#include "collect/proc_files.h"
#include "collect/redirect.h"

namespace warpglass::collect::measure {
namespace {

std::array<std::atomic<int32_t>, 256> library_threads;  // 0 where free
std::atomic<int> yet_to_be_listed = 0;

int start_library_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  struct Start {
    void* (*run)(void*);
    void* argument;
  };
  auto* start = new (std::nothrow) Start{run, argument};
  if (start == nullptr) return pthread_create(thread, attributes, run, argument);
  const auto begin = [](void* given) {
    const Start own = *static_cast<Start*>(given);
    delete static_cast<Start*>(given);
    std::atomic<int32_t>* listed = nullptr;
    for (std::atomic<int32_t>& slot : library_threads) {
      if (int32_t free = 0; listed == nullptr && slot.compare_exchange_strong(free, this_thread())) listed = &slot;
    }
    --yet_to_be_listed;
    void* result = own.run(own.argument);
    if (listed != nullptr) *listed = 0;
    return result;
  };
  ++yet_to_be_listed;
  const int error = pthread_create(thread, attributes, begin, start);
  if (error == 0) return 0;
  --yet_to_be_listed;
  delete start;
  return error;
}

bool is_programs(int32_t thread) {
  for (const std::atomic<int32_t>& known : library_threads) {
    if (known == thread) return false;
  }
  const std::string name = read_proc_file("/proc/self/task/" + std::to_string(thread) + "/comm");
  return !name.empty() && !name.starts_with("cuda0") && !name.starts_with("cuda-EvtHandlr") && name != "warpglass\n";
}

}  // namespace

void watch_library_threads() {
  for (const std::string_view library : {"/libcuda.so", "/libcupti.so"})
    redirect_imports_of(library, {"pthread_create", pthread_create, start_library_thread});
}

bool program_has_other_threads() {
  wait_until([] { return yet_to_be_listed == 0; }, kSecond);
  DIR* folder = opendir("/proc/self/task");
  if (folder == nullptr) return true;
  bool found = false;
  while (const dirent* entry = found ? nullptr : readdir(folder)) {
    const auto thread = static_cast<int32_t>(std::strtol(entry->d_name, nullptr, 10));
    found = thread > 0 && thread != this_thread() && is_programs(thread);
  }
  closedir(folder);
  return found;
}

}  // namespace warpglass::collect::measure
