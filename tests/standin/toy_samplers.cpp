// The toy GPU's samplers and counts of instructions. It has no code, so they gather nothing, and they are refused
// unless STANDIN_READING is set: what reading a sampler gives in its first turn. They print what is turned on and off.
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_sass_metrics.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "toy_gpu.h"

namespace {

const char* const first_reading = std::getenv("STANDIN_READING");
std::atomic<int> turns = 0;
std::atomic<int> turns_ended = 0;
int counts = 0;
bool configured = false;

CUptiResult support() { return first_reading != nullptr ? CUPTI_SUCCESS : toy_refusal(CUPTI_ERROR_NOT_SUPPORTED); }

CUptiResult enable() {
  if (support() == CUPTI_SUCCESS) std::printf("enabled=%d\n", ++turns);
  return support();
}

CUptiResult disable() {
  std::printf("disabled=%d\n", ++turns_ended);
  return CUPTI_SUCCESS;
}

// A failure lasts until the sampler is enabled again.
CUptiResult reading() {
  return turns == 1 ? static_cast<CUptiResult>(std::strtol(first_reading, nullptr, 10)) : CUPTI_SUCCESS;
}

}  // namespace

int toy_sampler_changes() { return turns + turns_ended; }

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams*) { return enable(); }
CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams*) { return disable(); }
CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams* parameters) {
  *parameters->numStallReasons = 1;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams*) { return reading(); }

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* parameters) {
  parameters->pPmSamplingObject = reinterpret_cast<CUpti_PmSampling_Object*>(&turns);
  return enable();
}
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* parameters) {
  const char* version = std::getenv("STANDIN_VERSION");
  const bool too_large = version != nullptr && std::strtol(version, nullptr, 10) < 26 &&
                         parameters->structSize > offsetof(CUpti_PmSampling_SetConfig_Params, hwBufferAppendMode);
  return too_large ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params*) { return disable(); }
CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params*) { return reading(); }

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params*) { return support(); }
CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params*) {
  return std::exchange(configured, true) ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_SUCCESS;
}
CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params*) {
  std::printf("counted=%d\n", ++counts);
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
