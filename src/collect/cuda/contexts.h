#pragma once

#include <cupti.h>

#include <map>
#include <mutex>

namespace warpglass::collect::cuda {

// The contexts that exist, with CUPTI's ids for them.
class Contexts {
 public:
  void add(CUcontext handle, uint32_t id) {
    const std::lock_guard lock(mutex_);
    ids_[handle] = id;
  }
  void remove(CUcontext handle) {
    const std::lock_guard lock(mutex_);
    ids_.erase(handle);
  }
  // A copy, since CUPTI must not be called under a lock that its callbacks take.
  std::map<CUcontext, uint32_t> all() const {
    const std::lock_guard lock(mutex_);
    return ids_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<CUcontext, uint32_t> ids_;
};

}  // namespace warpglass::collect::cuda
