#pragma once

#include <mutex>
#include <span>
#include <unordered_set>

#include "collect/cuda/kernel_times.h"
#include "collect/cuda/libraries.h"
#include "collect/lane.h"

namespace warpglass::collect::cuda {

// The clock that we give CUPTI: spool::now(), shifted to look like the wall clock that CUPTI would use otherwise.
// It cannot step, and GPU times need no second conversion to line up with ranges.
uint64_t cupti_clock();
int64_t time_of(uint64_t cupti_timestamp);

// Turns CUPTI's records into spool events. Nothing outside this class knows their layouts.
class Translator {
 public:
  explicit Translator(const Cupti& cupti) : cupti_(cupti) {}

  void translate(std::span<uint8_t> buffer);

  // For a launch that CUPTI did not see.
  void send_untraced(const spool::Kernel& kernel, const char* name);

  // Before the first record.
  void keep_kernel_times() { keeps_kernel_times_ = true; }
  KernelTimes& kernel_times() { return kernel_times_; }

  // Sent in order with the records. None follows a final one.
  void send_watermark(spool::Watermark watermark, bool final);

  // What holds up this thread does not hold up the program.
  void set_own_thread(int32_t thread) { own_thread_ = thread; }

  // Whether any managed memory has been allocated, also by loading a module.
  bool saw_managed_memory() const { return saw_managed_memory_; }

 private:
  void translate(const CUpti_Activity& record);
  void kernel(const CUpti_ActivityKernel10& record);
  void allocation(const CUpti_ActivityMemory4& record);
  void unified_memory(const CUpti_ActivityUnifiedMemoryCounter3& record);
  void overhead(const CUpti_ActivityOverhead3& record);

  uint64_t kernel_name(const char* name);

  // Counts a record that has no valid times instead of sending it.
  template <class Event>
  void send_timed(const Event& event, int64_t start, int64_t end);
  template <class Event>
  bool send(const Event& event, std::string_view text = {}) {
    return lane_.emit(event, text, time_);
  }

  const Cupti& cupti_;
  std::atomic<int32_t> own_thread_ = 0;
  std::atomic<bool> saw_managed_memory_ = false;

  std::atomic<bool> keeps_kernel_times_ = false;
  KernelTimes kernel_times_;

  std::mutex mutex_;  // buffers come back on CUPTI's thread and on any that flushes
  Lane lane_;
  int64_t time_ = 0;
  bool sent_final_ = false;
  uint64_t untimed_ = 0;
  std::unordered_set<uint64_t> named_kernels_;
  size_t named_kernel_bytes_ = 0;
};

}  // namespace warpglass::collect::cuda
