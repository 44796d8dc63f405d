#pragma once

#include "collect/measure/api.h"

namespace warpglass::collect::measure {

// A copy of all memory that a context's kernels can write. Throws Refusal.
class SavedMemory {
 public:
  SavedMemory(const Api& api, CUcontext context) : api_(api) {
    checkpoint_.structSize = offsetof(Checkpoint, pPriv) + sizeof checkpoint_.pPriv;
    checkpoint_.ctx = context;
    require("cuptiCheckpointSave", api_.save_memory(&checkpoint_));
  }
  SavedMemory(const SavedMemory&) = delete;
  SavedMemory& operator=(const SavedMemory&) = delete;
  ~SavedMemory() { api_.free_saved_memory(&checkpoint_); }

  void restore() { require("cuptiCheckpointRestore", api_.restore_memory(&checkpoint_)); }

 private:
  static void require(const char* function, CUptiResult result) {
    if (result != CUPTI_SUCCESS) throw chip::Refusal(function, result);
  }

  const Api& api_;
  Checkpoint checkpoint_{};
};

}  // namespace warpglass::collect::measure
