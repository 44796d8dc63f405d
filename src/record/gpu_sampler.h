#pragma once

#include <memory>
#include <string>
#include <vector>

#include "record/drain/device_registry.h"

namespace warpglass::record {

// Samples clocks, power, temperature and throttling through NVML. It runs here rather than in the program, so each
// GPU is sampled once however many processes use it, and on a thread, since NVML can block for a long time.
class GpuSampler {
 public:
  explicit GpuSampler(int64_t interval_ns);
  GpuSampler(const GpuSampler&) = delete;
  GpuSampler& operator=(const GpuSampler&) = delete;
  ~GpuSampler();

  void add_device(const DeviceRegistry::Used& device);

  // Writes the samples taken since the last call, and takes more only while there is a window to put them in.
  void write_to(Router& router);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;  // with the thread, which is not waited for
};

}  // namespace warpglass::record
