// What a chip can count, through CUPTI's host API. It needs no GPU and no driver. Everything here throws Refusal.
#pragma once

#include <cupti_profiler_host.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "chip/call.h"

namespace warpglass::chip {

// clang-format off
#define WARPGLASS_HOST_API(F) \
  F(cuptiProfilerHostInitialize) F(cuptiProfilerHostDeinitialize) F(cuptiProfilerHostGetSupportedChips) \
  F(cuptiProfilerHostGetBaseMetrics) F(cuptiProfilerHostGetSubMetrics) F(cuptiProfilerHostGetMetricProperties) \
  F(cuptiProfilerHostConfigAddMetrics) F(cuptiProfilerHostGetConfigImageSize) F(cuptiProfilerHostGetConfigImage) \
  F(cuptiProfilerHostGetNumOfPasses) F(cuptiProfilerHostEvaluateToGpuValues)
// clang-format on

struct HostApi {
  WARPGLASS_HOST_API(WARPGLASS_FUNCTION_POINTER)
  bool has_libraries = false;  // those that CUPTI needs beside it for all counters and samples

  // Nothing before CUPTI 12.6. Also loads the counter libraries beside `library`, where CUPTI does not look itself.
  static std::optional<HostApi> bind(const SharedLibrary& library);

  std::vector<std::string> chips() const;
};

// How to count some metrics.
struct Configuration {
  std::vector<uint8_t> image;
  size_t passes = 0;
};

// The metrics of one chip, for one method of collection.
class Chip {
 public:
  struct Properties {
    std::string meaning;
    std::string unit;
    CUpti_MetricType type;
  };

  // `availability` is a device's image of the counters that it lets us use; empty for all of the chip's.
  Chip(const HostApi& api, std::string name, CUpti_ProfilerType method = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
       std::vector<uint8_t> availability = {});
  Chip(const Chip&) = delete;
  Chip& operator=(const Chip&) = delete;
  ~Chip();

  const std::string& name() const { return name_; }

  std::vector<std::string> base_metrics(CUpti_MetricType type) const;
  // The endings, such as ".sum", that make a base name a metric.
  std::vector<std::string> endings(const std::string& base, CUpti_MetricType type) const;
  // Takes a base name too. Nothing if the chip lacks it.
  std::optional<Properties> properties(const std::string& metric) const;
  // Whether the chip has this metric, ending included.
  bool has(const std::string& metric) const;

  Configuration configure(std::span<const std::string> metrics) const;
  // The metrics' values in one range or sample of decoded counter data.
  std::vector<double> evaluate(std::span<const uint8_t> data, size_t index, std::span<const std::string> metrics) const;

 private:
  HostApi api_;
  std::string name_;
  CUpti_ProfilerType method_;
  std::vector<uint8_t> availability_;
  CUpti_Profiler_Host_Object* host_;
};

// As CUPTI takes them. Valid while `names` is.
std::vector<const char*> pointers_to(std::span<const std::string> names);

}  // namespace warpglass::chip
