#include "collect/settings.h"

#include <cstdlib>

#include "collect/guard.h"
#include "collect/own_recorder.h"
#include "collect/static_program.h"
#include "spool/clock.h"
#include "spool/cpu_events.h"

namespace warpglass::collect {
namespace {

// From the environment that `record` made, or else from a recorder that this process starts for itself.
struct Variables {
  Variables() {
    const char* socket = std::getenv(spool::kSocketVariable);
    if ((socket == nullptr || *socket == '\0') && !in_static_program()) told = start_own_recorder();
  }
  std::map<std::string, std::string> told;
};

const char* variable(const char* name) {
  std::map<std::string, std::string>& told = immortal<Variables>().told;
  const char* value = told.empty() ? std::getenv(name) : told[name].c_str();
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

namespace {

// Here, since the origin's own initialiser, which knows only the environment, has run by now.
[[maybe_unused]] const bool origin_is_set =
    (spool::clock_origin = std::strtoll(variable(spool::kOriginVariable), nullptr, 10)) != 0;

}  // namespace

}  // namespace warpglass::collect
