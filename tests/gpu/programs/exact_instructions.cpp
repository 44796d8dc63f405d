// Injected into a program, counts the instructions of every launch and prints "exact_instructions=N" at exit. It takes
// hundreds of launches in each pass and traces nothing, so it is quick, and has little in common with the collector.
#include <cupti.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "chip/chip.h"

#define CALL(name, Parameters, ...) \
  warpglass::chip::call(#name, name, Parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__})

namespace {

using warpglass::chip::Chip;

constexpr size_t kLaunchesInPass = 400;

class Counter {
 public:
  explicit Counter(CUcontext context)
      : chip_(warpglass::chip::HostApi::bind(
                  warpglass::SharedLibrary::open("libcupti.so." + std::to_string(CUDA_VERSION / 1000)))
                  .value(),
              chip_name()),
        profiler_(
            CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context).pRangeProfilerObject) {
    const char* name = metrics_[0].c_str();
    data_.resize(CALL(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
                      .pRangeProfilerObject = profiler_, .pMetricNames = &name, .numMetrics = 1,
                      .maxNumOfRanges = kLaunchesInPass, .maxNumRangeTreeNodes = kLaunchesInPass)
                     .counterDataSize);
  }

  void before_launch() {
    if (in_pass_++ > 0) return;
    CALL(cuptiRangeProfilerCounterDataImageInitialize, CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
         .pRangeProfilerObject = profiler_, .counterDataSize = data_.size(), .pCounterData = data_.data());
    CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler_,
         .configSize = image_.size(), .pConfig = image_.data(), .counterDataImageSize = data_.size(),
         .pCounterDataImage = data_.data(), .range = CUPTI_AutoRange, .replayMode = CUPTI_UserReplay,
         .maxRangesPerPass = kLaunchesInPass, .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler_);
  }

  void after_launch() {
    if (in_pass_ == kLaunchesInPass) end_pass();
  }

  void print() {
    if (in_pass_ > 0) end_pass();
    std::printf("exact_instructions=%.0f exact_launches=%zu\n", total_, launches_);
  }

 private:
  static std::string chip_name() {
    CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    return CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params).pChipName;
  }

  void end_pass() {
    CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler_);
    CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = profiler_);
    for (; in_pass_ > 0; ++launches_) total_ += chip_.evaluate(data_, --in_pass_, metrics_)[0];
  }

  const std::array<std::string, 1> metrics_ = {"smsp__inst_executed.sum"};
  Chip chip_;
  std::vector<uint8_t> image_ = chip_.configure(metrics_).image;
  CUpti_RangeProfiler_Object* profiler_;
  std::vector<uint8_t> data_;
  size_t in_pass_ = 0;
  size_t launches_ = 0;
  double total_ = 0;
};

Counter* counter = nullptr;
std::mutex one_launch;

void on_launch(void* /*unused*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* data) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_EXIT) {
    counter->after_launch();
    return one_launch.unlock();
  }
  one_launch.lock();
  if (counter == nullptr) {
    counter = new Counter(call.context);
    std::atexit([] { counter->print(); });
  }
  counter->before_launch();
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, on_launch, nullptr);
  for (const auto id : {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx}) {
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  return 1;
}
