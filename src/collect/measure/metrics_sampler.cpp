#include "collect/measure/metrics_sampler.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "collect/cuda/translator.h"
#include "collect/measure/hold.h"

namespace warpglass::collect::measure {
namespace {

using spool::GpuMetrics;

// In the order of GpuMetrics::Index. The first of each that the device can sample beside those before it is taken.
const std::array<std::vector<std::string>, GpuMetrics::kCount> candidates = {{
    {"sm__cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed",
     "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"dram__bytes_read.sum", "dram__bytes_op_read.sum"},
    {"dram__bytes_write.sum", "dram__bytes_op_write.sum"},
    {"pcie__read_bytes.sum"},
    {"pcie__write_bytes.sum"},
    {"nvlrx__bytes.sum"},
    {"nvltx__bytes.sum"},
}};

constexpr size_t kHardwareBufferBytes = size_t{128} << 20;
// Decoding empties the hardware's buffer, and drops what does not fit. So it is done often, on a thread of its own.
constexpr uint32_t kSamplesAtOnce = 5000;
constexpr std::chrono::milliseconds kPause(20);

// A CUPTI refuses a struct that is larger than its own.
size_t size_of_configuration(uint32_t cupti_version) {
  constexpr uint32_t kFirstWithAppendMode = 26;  // CUPTI 12.8
  return cupti_version >= kFirstWithAppendMode
             ? CUPTI_PROFILER_STRUCT_SIZE(CUpti_PmSampling_SetConfig_Params, hwBufferAppendMode)
             : CUPTI_PROFILER_STRUCT_SIZE(CUpti_PmSampling_SetConfig_Params, triggerMode);
}

class MetricsSampler final : public Sampler {
 public:
  MetricsSampler(const Api& api, uint32_t device, int64_t interval_ns)
      : api_(api), device_(device), interval_ns_(interval_ns) {}

  bool overflowed() const override { return overflowed_; }

  void start() override {
    if (!chip_) choose_metrics();
    sampler_ = WARPGLASS_CALL(api_, cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params, .deviceIndex = device_)
                   .pPmSamplingObject;
    // These chips count the interval in cycles of a clock of about 1.4 GHz. Samples carry their own times.
    const bool by_cycles = chip_->name().starts_with("TU") || chip_->name() == "GA100";
    chip::call("cuptiPmSamplingSetConfig", api_.cuptiPmSamplingSetConfig,
               {.structSize = size_of_configuration(api_.tracing->version),
                .pPmSamplingObject = sampler_,
                .configSize = configuration_.image.size(),
                .pConfig = configuration_.image.data(),
                .hardwareBufferSize = kHardwareBufferBytes,
                .samplingInterval = static_cast<uint64_t>(by_cycles ? interval_ns_ * 14 / 10 : interval_ns_),
                .triggerMode = by_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                         : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL});
    std::vector<const char*> names = chip::pointers_to(metrics_);
    data_.resize(WARPGLASS_CALL(api_, cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params,
                                .pPmSamplingObject = sampler_, .pMetricNames = names.data(), .numMetrics = names.size(),
                                .maxSamples = kSamplesAtOnce)
                     .counterDataSize);
    clear_data();
    WARPGLASS_CALL(api_, cuptiPmSamplingStart, CUpti_PmSampling_Start_Params, .pPmSamplingObject = sampler_);
    sent_until_.reset();
    started_ = spool::now();
    overflowed_ = false;
    reader_ = std::jthread([this](const std::stop_token& stop) { keep_reading(stop); });
  }

  void collect() override {
    if (failed_.exchange(false)) std::rethrow_exception(failure_);
  }

  void stop() override {
    if (reader_.joinable()) {
      reader_ = {};
      try {
        read_the_rest();
      } catch (const chip::Refusal&) {
        disable();
        throw;
      }
    }
    disable();
  }

 private:
  void read_the_rest() {
    WARPGLASS_CALL(api_, cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, .pPmSamplingObject = sampler_);
    collect();
    read();
    if (overflowed_) report_missed(spool::now() - sent_until_.value_or(started_));
  }

  void disable() {
    if (sampler_ == nullptr) return;
    WARPGLASS_CALL(api_, cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params,
                   .pPmSamplingObject = std::exchange(sampler_, nullptr));
  }

  void report_missed(int64_t gap_ns) const {
    if (const int64_t missed = (gap_ns + interval_ns_ / 2) / interval_ns_; missed > 0)
      report_trouble(spool::Problem::kGpuMetricsLost, missed);
  }

  // The device's own list is needed: with a counter of its chip that it lacks, such as NVLink's, no sample completes.
  std::vector<uint8_t> availability() const {
    std::vector<uint8_t> image;
    const auto ask = [&] {
      return WARPGLASS_CALL(api_, cuptiPmSamplingGetCounterAvailability, CUpti_PmSampling_GetCounterAvailability_Params,
                            .deviceIndex = device_, .counterAvailabilityImageSize = image.size(),
                            .pCounterAvailabilityImage = image.empty() ? nullptr : image.data());
    };
    image.resize(ask().counterAvailabilityImageSize);
    ask();
    return image;
  }

  bool try_adding(const std::string& metric) {
    if (!chip_->has(metric)) return false;
    std::vector<std::string> more = metrics_;
    more.push_back(metric);
    try {
      chip::Configuration configuration = chip_->configure(more);
      if (configuration.passes != 1) return false;
      configuration_ = std::move(configuration);
    } catch (const chip::Refusal&) {
      return false;
    }
    metrics_ = more;
    return true;
  }

  void choose_metrics() {
    const std::string name = api_.chip_name(device_);
    chip_ = std::make_unique<chip::Chip>(api_.host, name, CUPTI_PROFILER_TYPE_PM_SAMPLING, availability());
    for (size_t index = 0; index < candidates.size(); ++index) {
      if (std::ranges::any_of(candidates[index], [&](const std::string& metric) { return try_adding(metric); }))
        indices_.push_back(index);
    }
  }

  void keep_reading(const std::stop_token& stop) try {
    pthread_setname_np(pthread_self(), "warpglass");
    const OwnCalls own;
    for (std::this_thread::sleep_for(kPause); !stop.stop_requested(); std::this_thread::sleep_for(kPause)) {
      read();
      clear_data();
    }
  } catch (...) {
    failure_ = std::current_exception();
    failed_ = true;
  }

  bool decode() try {
    WARPGLASS_CALL(api_, cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = sampler_,
                   .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size());
    return true;
  } catch (const chip::Refusal& refusal) {
    if (refusal.result != CUPTI_ERROR_OUT_OF_MEMORY) throw;
    overflowed_ = true;
    return false;
  }

  void read() {
    if (overflowed_ || !decode()) return;
    const size_t count =
        WARPGLASS_CALL(api_, cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
                       .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size())
            .numCompletedSamples;
    for (size_t index = 0; index < count; ++index) send(index);
  }

  void clear_data() {
    WARPGLASS_CALL(api_, cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize_Params,
                   .pPmSamplingObject = sampler_, .counterDataSize = data_.size(), .pCounterData = data_.data());
  }

  void send(size_t index) {
    const auto times =
        WARPGLASS_CALL(api_, cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo_Params,
                       .pPmSamplingObject = sampler_, .pCounterDataImage = data_.data(),
                       .counterDataImageSize = data_.size(), .sampleIndex = index);
    GpuMetrics sample{cuda::time_of(times.startTimestamp), cuda::time_of(times.endTimestamp), {}, device_};
    const std::optional<int64_t> before = std::exchange(sent_until_, sample.end);
    if (!before) return;  // the first holds all since the counters were last reset
    report_missed(sample.start - *before);
    sample.values.fill(NAN);
    const std::vector<double> values = chip_->evaluate(data_, index, metrics_);
    for (size_t i = 0; i < values.size(); ++i) sample.values[indices_[i]] = values[i];
    if (sample.start >= 0 && sample.start < sample.end) emit(sample);
  }

  const Api& api_;
  const uint32_t device_;
  const int64_t interval_ns_;
  std::unique_ptr<chip::Chip> chip_;
  std::vector<std::string> metrics_;
  std::vector<size_t> indices_;
  chip::Configuration configuration_;
  CUpti_PmSampling_Object* sampler_ = nullptr;
  std::vector<uint8_t> data_;
  std::optional<int64_t> sent_until_;
  int64_t started_ = 0;
  std::atomic<bool> overflowed_ = false;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
  std::jthread reader_;
};

}  // namespace

std::unique_ptr<Sampler> make_metrics_sampler(const Api& api, uint32_t device, int64_t interval_ns) {
  return std::make_unique<MetricsSampler>(api, device, interval_ns);
}

}  // namespace warpglass::collect::measure
