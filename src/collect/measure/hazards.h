#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string_view>

#include "collect/measure/api.h"

namespace warpglass::collect::measure {

// What the process has done that could make measuring hang it or change its results.
class Hazards {
 public:
  enum class Kind : uint8_t { kNone, kHostMemory, kPeers, kAccessGranted, kCaptureBegun, kCaptureEnded };
  static Kind kind_of(std::string_view driver_function);

  // When such a call returns.
  void note(Kind kind, const CUpti_CallbackData& call, bool succeeded);
  void note_host_memory() { host_memory_ = true; }
  void note_peers() { peers_ = true; }

  // Waiting for the GPU would invalidate a capture.
  bool capturing() const { return captures_ > 0; }
  // Memory that another process or device can write.
  bool has_peers() const { return peers_; }
  // Pinned or managed memory, through which a kernel can wait for the CPU.
  bool has_host_memory() const { return host_memory_; }

 private:
  std::atomic<bool> host_memory_ = false;
  std::atomic<bool> peers_ = false;
  std::atomic<size_t> captures_ = 0;

  std::mutex mutex_;
  std::multiset<CUstream> capturing_;
  std::set<int> devices_granted_;
};

}  // namespace warpglass::collect::measure
