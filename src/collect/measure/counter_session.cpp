#include "collect/measure/counter_session.h"

#include <algorithm>
#include <cmath>

#include "collect/lane.h"
#include "collect/settings.h"

namespace warpglass::collect::measure {
namespace {

// Changing to the basic counters opens the profiler again, which is soon repaid: new classes come many at a time.
constexpr size_t kPassesWorthAChange = 8;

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

CounterSession::CounterSession(const Api& api, CUcontext context, uint32_t device, const spool::Measuring& wanted)
    : api_(api), context_(context), chip_(chip_of(api, context, device)), counter_count_(wanted.counters.size()) {
  std::vector<uint32_t> missing;
  for (uint32_t i = 0; i < counter_count_; ++i) {
    if (chip_->has(wanted.counters[i])) {
      all_.names.push_back(wanted.counters[i]);
      if (i < wanted.basic_counters) basic_.names.push_back(wanted.counters[i]);
      positions_.push_back(i);
    } else {
      missing.push_back(i);
    }
  }
  emit(spool::CountersMissing{device}, spool::as_text(missing));
  all_.configuration = chip_->configure(all_.names);
}

void CounterSession::expect_one_pass() {
  // With --source, each opening takes a round of passes too.
  if (passes_skipped_ < kPassesWorthAChange || basic_.names.empty() || settings().has(spool::kSampleSource)) return;
  if (basic_.configuration.image.empty()) basic_.configuration = chip_->configure(basic_.names);
  if (basic_.configuration.passes == 1) chosen_ = &basic_;
}

void CounterSession::open(bool whole_graph) {
  whole_graph_ = whole_graph;
  opened_with_ = chosen_;
  profiler_ = WARPGLASS_CALL(api_, cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context_)
                  .pRangeProfilerObject;
  if (!chosen_->blank_data.empty()) return settings().has(spool::kSampleSource) ? clear_leftovers() : void();
  std::vector<const char*> names = chip::pointers_to(chosen_->names);
  std::vector<uint8_t> blank(WARPGLASS_CALL(api_, cuptiRangeProfilerGetCounterDataSize,
                                            CUpti_RangeProfiler_GetCounterDataSize_Params,
                                            .pRangeProfilerObject = profiler_, .pMetricNames = names.data(),
                                            .numMetrics = names.size(), .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1)
                                 .counterDataSize);
  WARPGLASS_CALL(api_, cuptiRangeProfilerCounterDataImageInitialize,
                 CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler_,
                 .counterDataSize = blank.size(), .pCounterData = blank.data());
  chosen_->blank_data = std::move(blank);
}

// Where PC sampling and counting instructions have both been used, CUPTI cannot decode the first pass after it is
// opened again. So a round of passes is taken with no kernel, whatever comes of it.
void CounterSession::clear_leftovers() {
  data_ = chosen_->blank_data;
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
                 .pRangeProfilerObject = profiler_, .configSize = chosen_->configuration.image.size(),
                 .pConfig = chosen_->configuration.image.data(), .counterDataImageSize = data_.size(),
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
  if (whole_graph != whole_graph_ || chosen_ != opened_with_) close();
  if (profiler_ == nullptr) open(whole_graph);
  if (next_pass_ == 0) data_ = chosen_->blank_data;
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
  const std::vector<double> found = chip_->evaluate(data_, 0, chosen_->names);
  for (size_t i = 0; i < found.size(); ++i) values[positions_[i]] = found[i];
  if (counts_all()) passes_skipped_ = next_pass_ == passes() ? 0 : passes_skipped_ + passes() - next_pass_;
  while (next_pass_ < passes()) {
    start();
    stop();
  }
  next_pass_ = 0;
  return values;
}

}  // namespace warpglass::collect::measure
