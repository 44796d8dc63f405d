// What the checks keep in one CUDA context.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "check/runtime/driver.h"
#include "check/runtime/session.h"

namespace warpglass::check::runtime {

class Gpu {
 public:
  // That of the current context. Null outside `check`, without a context, or if the checks could not be set up in it.
  static std::shared_ptr<Gpu> current();
  static std::shared_ptr<Gpu> find(CUcontext context);
  static std::vector<std::shared_ptr<Gpu>> all();
  static void forget(CUcontext context);

  explicit Gpu(CUcontext own_context) : context(own_context) {}
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  // Makes a context current for a while.
  class Visit {
   public:
    explicit Visit(const Gpu& gpu) { DRIVER(cuCtxPushCurrent)(gpu.context); }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

   private:
    OwnCalls own_calls_;
  };

  // These run beside the program's work, and return when they are done.
  void write(CUdeviceptr to, const void* from, size_t bytes) const;
  void fill(CUdeviceptr to, uint8_t value, size_t bytes) const;
  void mark(CUdeviceptr marks, uint64_t begin, uint64_t end, Rows rows) const;
  void inspect_now(const Inspection& inspection) const;

  void inspect(Inspection inspection, CUstream after) const;
  CUdeviceptr extent_address(uint32_t slot) const { return state + offsetof(Context, extents) + slot * sizeof(Extent); }
  // For a module with checks in it.
  Link link();

  // Reports, once, if the GPU has ended a kernel. True if it has.
  bool notice_fault(CUresult result);
  bool has_faulted() const { return has_faulted_; }
  // Waits a while for the launches that are still running, so that their faults are seen.
  void wait_for_launches();

  const CUcontext context;
  CUdevice device = 0;
  CUstream stream = nullptr;
  CUdeviceptr state = 0;  // its Context
  Log* log = nullptr;

 private:
  CUresult set_up();
  CUresult share_log();
  void allocate_chunks() const;
  int attribute(CUdevice_attribute which) const;

  CUfunction inspector_ = nullptr;
  CUfunction marker_ = nullptr;
  uint32_t log_number_ = 0;
  std::once_flag has_chunks_;
  std::atomic<bool> has_faulted_ = false;
};

// Returns `result`, after reporting it if no correct program would get it from this call.
CUresult watched(const Call& call, CUresult result);
// For calls that may well fail: only a fault of the GPU is reported.
CUresult watched_for_faults(CUresult result);

}  // namespace warpglass::check::runtime
