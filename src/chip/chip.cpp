#include "chip/chip.h"

#include <algorithm>

namespace warpglass::chip {
namespace {

// Newer headers add fields, and a CUPTI refuses a struct that is larger than its own.
constexpr size_t kInitializeSize = CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_Initialize_Params, pHostObject);
constexpr size_t kPropertiesSize =
    CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_GetMetricProperties_Params, metricType);

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

// The name by which CUPTI knows `metric`, and what it knows. CUPTI 12 takes only names with an ending.
std::pair<std::string, std::optional<Chip::Properties>> look_up(const HostApi& api, CUpti_Profiler_Host_Object* host,
                                                                const std::string& metric) {
  for (const char* ending : {"", ".sum", ".ratio", ".avg.pct_of_peak_sustained_elapsed"}) {
    const std::string name = metric + ending;
    CUpti_Profiler_Host_GetMetricProperties_Params found{kPropertiesSize, nullptr, host, name.c_str()};
    if (api.cuptiProfilerHostGetMetricProperties(&found) == CUPTI_SUCCESS)
      return {name, Chip::Properties{text_of(found.pDescription), text_of(found.pDimUnit), found.metricType}};
  }
  return {metric, std::nullopt};
}

}  // namespace

std::vector<const char*> pointers_to(std::span<const std::string> names) {
  std::vector<const char*> pointers;
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

std::optional<HostApi> HostApi::bind(const SharedLibrary& library) {
  HostApi functions;
  bool complete = true;
  WARPGLASS_HOST_API(WARPGLASS_BIND_FUNCTION)
  if (!complete) return std::nullopt;
  functions.has_libraries =
      library.open_neighbour("libnvperf_host.so") && library.open_neighbour("libnvperf_target.so");
  return functions;
}

std::vector<std::string> HostApi::chips() const {
  const auto found =
      WARPGLASS_CALL(*this, cuptiProfilerHostGetSupportedChips, CUpti_Profiler_Host_GetSupportedChips_Params);
  return {found.ppChipNames, found.ppChipNames + found.numChips};
}

Chip::Chip(const HostApi& api, std::string name, CUpti_ProfilerType method, std::vector<uint8_t> availability)
    : api_(api),
      name_(std::move(name)),
      method_(method),
      availability_(std::move(availability)),
      host_(call("cuptiProfilerHostInitialize", api_.cuptiProfilerHostInitialize,
                 {.structSize = kInitializeSize,
                  .profilerType = method_,
                  .pChipName = name_.c_str(),
                  .pCounterAvailabilityImage = availability_.empty() ? nullptr : availability_.data()})
                .pHostObject) {}

Chip::~Chip() {
  CUpti_Profiler_Host_Deinitialize_Params parameters{CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, nullptr,
                                                     host_};
  api_.cuptiProfilerHostDeinitialize(&parameters);
}

std::vector<std::string> Chip::base_metrics(CUpti_MetricType type) const {
  const auto found = WARPGLASS_CALL(api_, cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
                                    .pHostObject = host_, .metricType = type);
  return {found.ppMetricNames, found.ppMetricNames + found.numMetrics};
}

std::vector<std::string> Chip::endings(const std::string& base, CUpti_MetricType type) const {
  const std::string name = look_up(api_, host_, base).first;
  const auto found = WARPGLASS_CALL(api_, cuptiProfilerHostGetSubMetrics, CUpti_Profiler_Host_GetSubMetrics_Params,
                                    .pHostObject = host_, .metricType = type, .pMetricName = name.c_str());
  return {found.ppSubMetrics, found.ppSubMetrics + found.numOfSubmetrics};
}

std::optional<Chip::Properties> Chip::properties(const std::string& metric) const {
  return look_up(api_, host_, metric).second;
}

bool Chip::has(const std::string& metric) const {
  const std::string base = metric.substr(0, metric.find('.'));
  const std::optional<Properties> known = properties(base);
  if (!known) return false;
  const std::vector<std::string> all = endings(base, known->type);
  return std::ranges::find(all, metric.substr(base.size())) != all.end();
}

// A host object keeps the metrics added to it, so each configuration needs a new one. They are added in one call: one
// by one, they take three times the passes.
Configuration Chip::configure(std::span<const std::string> metrics) const {
  const Chip fresh(api_, name_, method_, availability_);
  std::vector<const char*> names = pointers_to(metrics);
  WARPGLASS_CALL(api_, cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                 .pHostObject = fresh.host_, .ppMetricNames = names.data(), .numMetrics = names.size());
  std::vector<uint8_t> image(WARPGLASS_CALL(api_, cuptiProfilerHostGetConfigImageSize,
                                            CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = fresh.host_)
                                 .configImageSize);
  WARPGLASS_CALL(api_, cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                 .pHostObject = fresh.host_, .configImageSize = image.size(), .pConfigImage = image.data());
  const size_t passes = WARPGLASS_CALL(api_, cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                                       .configImageSize = image.size(), .pConfigImage = image.data())
                            .numOfPasses;
  return {std::move(image), passes};
}

std::vector<double> Chip::evaluate(std::span<const uint8_t> data, size_t index,
                                   std::span<const std::string> metrics) const {
  std::vector<const char*> names = pointers_to(metrics);
  std::vector<double> values(names.size());
  WARPGLASS_CALL(api_, cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                 .pHostObject = host_, .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                 .rangeIndex = index, .ppMetricNames = names.data(), .numMetrics = names.size(),
                 .pMetricValues = values.data());
  return values;
}

}  // namespace warpglass::chip
