// Shares the samples of `gpu_metrics`, which are of a whole GPU, among the work that ran during each.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "analysis/frame_rows.h"
#include "report/report.h"

namespace warpglass::analysis {

// What some group of work has been given.
struct SampledAccount {
  enum Amount {
    kSmActive,
    kTensorActive,
    kDramRead,
    kDramWrite,
    kPcieRead,
    kPcieWrite,
    kNvlinkIn,
    kNvlinkOut,
    kAmounts
  };

  std::array<double, kAmounts> amounts{};
  std::array<bool, kAmounts> counted{};  // the GPU may lack a counter
  double time_ns = 0;                    // of its work, while that was sampled
  double mixed_ns = 0;                   // the part of that in samples that it shared with other work
  double in_sample_ns = 0;               // scratch, for the sample at hand
};

struct SampledWork {
  Span span;
  int64_t process;
  int64_t device;
  std::string_view name;  // a kernel's, or what stands for it
  std::string_view range_path;
};

// Both give the accounts to be credited, each once: for a piece of work, and for a sample during which none ran.
struct SampleOwners {
  std::function<std::vector<SampledAccount*>(const SampledWork&)> of_work;
  std::function<SampledAccount*(Span span, int64_t device)> of_idle;  // may give null
};

// A sample is shared by the time for which each piece ran in it. SMs' activity goes to kernels, and the links' traffic
// to copies, unless there were none.
void share_samples(const report::Report& report, const SampleOwners& owners);

}  // namespace warpglass::analysis
