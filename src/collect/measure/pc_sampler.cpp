#include "collect/measure/pc_sampler.h"

#include <utility>

#include "collect/lane.h"

namespace warpglass::collect::measure {
namespace {

// A sample from each SM every 2^15 cycles. CUPTI's thread needs a whole core to decode an H100's at 2^13.
constexpr uint32_t kPeriodExponent = 15;
// An eighth of CUPTI's default, which takes 0.4 s to set up at every turn.
constexpr size_t kHardwareBufferBytes = size_t{64} << 20;
constexpr size_t kAddressesAtOnce = 30'000;

class Buffer {
 public:
  explicit Buffer(size_t reasons) : stalls_(kAddressesAtOnce * reasons) {
    for (size_t at = 0; at < stalls_.size(); at += reasons) {
      addresses_.push_back({.size = sizeof(CUpti_PCSamplingPCData), .stallReason = &stalls_[at]});
    }
  }
  CUpti_PCSamplingData* emptied() {
    data_ = {.size = sizeof data_, .collectNumPcs = addresses_.size(), .pPcData = addresses_.data()};
    return &data_;
  }
  const CUpti_PCSamplingData& data() const { return data_; }

 private:
  std::vector<CUpti_PCSamplingStallReason> stalls_;
  std::vector<CUpti_PCSamplingPCData> addresses_;
  CUpti_PCSamplingData data_{};
};

// These calls name their first field differently from all others.
#define WARPGLASS_PC_CALL(name, Parameters, ...) \
  chip::call(#name, api_.name, Parameters{.size = Parameters##Size, .ctx = context_, __VA_ARGS__})

class PcSampler final : public Sampler {
 public:
  PcSampler(const Api& api, Modules& modules, CUcontext context, uint32_t device)
      : api_(api), modules_(modules), context_(context), device_(device) {}

  bool follows_kernels() const override { return true; }
  bool overflowed() const override { return overflowed_; }

  void start() override {
    WARPGLASS_PC_CALL(cuptiPCSamplingEnable, CUpti_PCSamplingEnableParams);
    enabled_ = true;
    overflowed_ = false;
    if (!last_) learn_stall_reasons();
    std::array<CUpti_PCSamplingConfigurationInfo, 4> settings{};
    settings[0].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER;
    settings[0].attributeData.samplingDataBufferData = {last_->emptied()};
    settings[1].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE;
    settings[1].attributeData.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS};
    settings[2].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD;
    settings[2].attributeData.samplingPeriodData = {kPeriodExponent};
    settings[3].attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE;
    settings[3].attributeData.hardwareBufferSizeData = {kHardwareBufferBytes};
    WARPGLASS_PC_CALL(cuptiPCSamplingSetConfigurationAttribute, CUpti_PCSamplingConfigurationInfoParams,
                      .numAttributes = settings.size(), .pPCSamplingConfigurationInfo = settings.data());
    since_ = spool::now();
  }

  void collect() override try {
    if (since_ == 0) return;
    do {
      WARPGLASS_PC_CALL(cuptiPCSamplingGetData, CUpti_PCSamplingGetDataParams, .pcSamplingData = latest_->emptied());
      send(latest_->data());
    } while (latest_->data().remainingNumPcs > 0 && latest_->data().totalNumPcs > 0);
  } catch (const chip::Refusal& refusal) {
    overflowed_ = refusal.result == CUPTI_ERROR_OUT_OF_MEMORY;
    if (overflowed_) send(*latest_->emptied(), true);
    since_ = 0;
    if (!overflowed_) throw;
  }

  void stop() override {
    if (!enabled_) return;
    collect();
    enabled_ = false;
    WARPGLASS_PC_CALL(cuptiPCSamplingDisable, CUpti_PCSamplingDisableParams);
    if (since_ != 0) send(last_->data(), last_->data().remainingNumPcs > 0);
    since_ = 0;
  }

 private:
  void learn_stall_reasons() {
    size_t count = 0;
    WARPGLASS_PC_CALL(cuptiPCSamplingGetNumStallReasons, CUpti_PCSamplingGetNumStallReasonsParams,
                      .numStallReasons = &count);
    std::vector<uint32_t> ids(count);
    std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(count);
    std::vector<char*> pointers;
    for (auto& name : names) pointers.push_back(name.data());
    WARPGLASS_PC_CALL(cuptiPCSamplingGetStallReasons, CUpti_PCSamplingGetStallReasonsParams, .numStallReasons = count,
                      .stallReasonIndex = ids.data(), .stallReasons = pointers.data());
    for (size_t i = 0; i < count; ++i) emit(spool::Name{spool::Named::kStallReason, ids[i]}, pointers[i]);
    latest_ = std::make_unique<Buffer>(count);
    last_ = std::make_unique<Buffer>(count);
  }

  void send(const CUpti_PCSamplingData& data, bool some_left = false) {
    const int64_t start = std::exchange(since_, spool::now());
    for (const CUpti_PCSamplingPCData& at : std::span(data.pPcData, data.totalNumPcs)) {
      const spool::CodeAddress address = modules_.address_of(at.cubinCrc, at.functionName, at.pcOffset);
      for (const CUpti_PCSamplingStallReason& stall : std::span(at.stallReason, at.stallReasonCount)) {
        emit(spool::PcSamples{start, since_, address, stall.pcSamplingStallReasonIndex, stall.samples});
      }
    }
    emit(spool::SamplingTotals{start, since_, uint64_t{1} << kPeriodExponent, data.totalSamples, data.droppedSamples,
                               data.nonUsrKernelsTotalSamples, device_, data.hardwareBufferFull != 0 || some_left});
  }

  const Api& api_;
  Modules& modules_;
  CUcontext context_;
  uint32_t device_;
  bool enabled_ = false;
  bool overflowed_ = false;
  int64_t since_ = 0;  // 0 when there is nothing to collect
  std::unique_ptr<Buffer> latest_;
  std::unique_ptr<Buffer> last_;  // CUPTI fills it when sampling is disabled
};

}  // namespace

std::unique_ptr<Sampler> make_pc_sampler(const Api& api, Modules& modules, CUcontext context, uint32_t device) {
  return std::make_unique<PcSampler>(api, modules, context, device);
}

}  // namespace warpglass::collect::measure
