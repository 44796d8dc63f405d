#include "collect/measure/counter_session.h"

#include <algorithm>
#include <cmath>

#include "collect/lane.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

// Only a chip that is newer than CUPTI needs the device's own list of counters, which is slow to get.
std::unique_ptr<chip::Chip> chip_of(const Api& api, CUcontext context, uint32_t device) {
  const std::string name = api.chip_name(device);
  std::vector<uint8_t> availability;
  if (std::ranges::count(api.host.chips(), name) == 0) {
    const auto ask = [&] {
      // Without the fields that CUPTI 13.1 added, which older ones would refuse.
      constexpr size_t kSize =
          CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_GetCounterAvailability_Params, pCounterAvailabilityImage);
      return chip::call("cuptiProfilerGetCounterAvailability", api.cuptiProfilerGetCounterAvailability,
                        {.structSize = kSize,
                         .ctx = context,
                         .counterAvailabilityImageSize = availability.size(),
                         .pCounterAvailabilityImage = availability.empty() ? nullptr : availability.data()});
    };
    availability.resize(ask().counterAvailabilityImageSize);
    ask();
  }
  return std::make_unique<chip::Chip>(api.host, name, CUPTI_PROFILER_TYPE_RANGE_PROFILER, availability);
}

}  // namespace

CounterSession::CounterSession(const Api& api, CUcontext context, uint32_t device,
                               const std::vector<std::string>& counters)
    : api_(api), context_(context), chip_(chip_of(api, context, device)), counter_count_(counters.size()) {
  std::vector<uint32_t> missing;
  for (uint32_t i = 0; i < counters.size(); ++i) {
    if (chip_->has(counters[i])) {
      present_.push_back(counters[i]);
      positions_.push_back(i);
    } else {
      missing.push_back(i);
    }
  }
  emit(spool::CountersMissing{device}, spool::as_text(missing));
  configuration_ = chip_->configure(present_);
}

void CounterSession::open(bool whole_graph) {
  whole_graph_ = whole_graph;
  profiler_ = WARPGLASS_CALL(api_, cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context_)
                  .pRangeProfilerObject;
  if (!blank_data_.empty()) return settings().has(spool::kSampleSource) ? clear_leftovers() : void();
  std::vector<const char*> names = chip::pointers_to(present_);
  std::vector<uint8_t> blank(WARPGLASS_CALL(api_, cuptiRangeProfilerGetCounterDataSize,
                                            CUpti_RangeProfiler_GetCounterDataSize_Params,
                                            .pRangeProfilerObject = profiler_, .pMetricNames = names.data(),
                                            .numMetrics = names.size(), .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1)
                                 .counterDataSize);
  WARPGLASS_CALL(api_, cuptiRangeProfilerCounterDataImageInitialize,
                 CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler_,
                 .counterDataSize = blank.size(), .pCounterData = blank.data());
  blank_data_ = std::move(blank);
}

// Where PC sampling and counting instructions have both been used, CUPTI cannot decode the first pass after it is
// opened again. So a round of passes is taken with no kernel, whatever comes of it.
void CounterSession::clear_leftovers() {
  data_ = blank_data_;
  for (size_t pass = 0; pass < passes(); next_pass_ = ++pass) {
    start();
    try {
      stop();
    } catch (const chip::Refusal& refusal) {
      if (refusal.result != CUPTI_ERROR_UNKNOWN) throw;
    }
  }
  next_pass_ = 0;
}

void CounterSession::close() {
  next_pass_ = 0;
  if (profiler_ == nullptr) return;
  CUpti_RangeProfiler_Disable_Params parameters{CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE, nullptr, profiler_};
  profiler_ = nullptr;
  api_.cuptiRangeProfilerDisable(&parameters);
}

// CUPTI's own replay is not used: it cannot be given a cache state or be stopped between passes, and in a graph it
// leaves kernels out without running them.
void CounterSession::start() {
  WARPGLASS_CALL(api_, cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
                 .pRangeProfilerObject = profiler_, .configSize = configuration_.image.size(),
                 .pConfig = configuration_.image.data(), .counterDataImageSize = data_.size(),
                 .pCounterDataImage = data_.data(), .range = whole_graph_ ? CUPTI_UserRange : CUPTI_AutoRange,
                 .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1, .numNestingLevels = 1, .minNestingLevel = 1,
                 .passIndex = next_pass_, .targetNestingLevel = 1);
  WARPGLASS_CALL(api_, cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler_);
}

void CounterSession::stop() {
  WARPGLASS_CALL(api_, cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler_);
  WARPGLASS_CALL(api_, cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                 .pRangeProfilerObject = profiler_);
  ++next_pass_;
}

void CounterSession::begin_pass(bool whole_graph) {
  if (whole_graph != whole_graph_) close();
  if (profiler_ == nullptr) open(whole_graph);
  if (next_pass_ == 0) data_ = blank_data_;
  start();
  if (!whole_graph_) return;
  WARPGLASS_CALL(api_, cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
                 .pRangeProfilerObject = profiler_, .pRangeName = "graph");
}

void CounterSession::end_pass() {
  if (whole_graph_) {
    WARPGLASS_CALL(api_, cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
                   .pRangeProfilerObject = profiler_);
  }
  stop();
}

double CounterSession::value_of(std::string_view counter) const {
  return chip_->evaluate(data_, 0, std::array{std::string(counter)}).front();
}

std::vector<double> CounterSession::finish() {
  std::vector<double> values(counter_count_, NAN);
  if (next_pass_ == 0) return values;
  const std::vector<double> found = chip_->evaluate(data_, 0, present_);
  for (size_t i = 0; i < found.size(); ++i) values[positions_[i]] = found[i];
  while (next_pass_ < passes()) {
    start();
    stop();
  }
  next_pass_ = 0;
  return values;
}

}  // namespace warpglass::collect::measure
