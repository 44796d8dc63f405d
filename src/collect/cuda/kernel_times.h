#pragma once

#include <mutex>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "spool/events.h"
#include "survey/moments.h"

namespace warpglass::collect::cuda {

// By content: a name's address can be reused after its module is unloaded.
inline uint64_t kernel_name_id(std::string_view mangled) { return std::hash<std::string_view>()(mangled); }

// Of a launch class in one context, from what is known when it is launched.
inline uint64_t class_key(const spool::Kernel& kernel) {
  const std::array<int64_t, 9> fields = {static_cast<int64_t>(kernel.name),
                                         kernel.work.context,
                                         kernel.grid[0],
                                         kernel.grid[1],
                                         kernel.grid[2],
                                         kernel.block[0],
                                         kernel.block[1],
                                         kernel.block[2],
                                         kernel.dynamic_shared_bytes};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(fields.data()), sizeof fields});
}

constexpr size_t kMaxClasses = 100'000;

// What the timeline has shown of each launch class, for choosing the launches to measure.
class KernelTimes {
 public:
  void add(const spool::Kernel& kernel) {
    const uint64_t key = class_key(kernel);
    const std::lock_guard lock(mutex_);
    if (durations_.size() >= kMaxClasses && !durations_.contains(key)) return;
    durations_[key].add(static_cast<double>(kernel.work.end - kernel.work.start));
    changed_.insert(key);
  }

  // `visit` takes the key and the durations of each class that has had launches since the last call.
  template <class Visit>
  void take_changes(Visit visit) {
    const std::lock_guard lock(mutex_);
    for (const uint64_t key : changed_) visit(key, durations_[key]);
    changed_.clear();
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, survey::Moments> durations_;
  std::unordered_set<uint64_t> changed_;
};

}  // namespace warpglass::collect::cuda
