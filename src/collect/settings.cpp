#include "collect/settings.h"

#include <cstdlib>

#include "collect/guard.h"
#include "spool/cpu_events.h"

namespace warpglass::collect {
namespace {

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Settings::Settings()
    : socket(variable(spool::kSocketVariable)),
      capture_range(variable(spool::kCaptureRangeVariable)),
      measuring(spool::decode_measuring(variable(spool::kMeasuringVariable))),
      flags(static_cast<uint32_t>(std::strtoul(variable(spool::kFlagsVariable), nullptr, 10))),
      cpu_period_ns(std::strtoll(variable(spool::kCpuPeriodVariable), nullptr, 10)),
      wait_threshold_ns(std::strtoll(variable(spool::kWaitThresholdVariable), nullptr, 10)) {}

const Settings& settings() { return immortal<Settings>(); }

}  // namespace warpglass::collect
