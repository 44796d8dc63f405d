#include "record/counters/watchdog.h"

#include <fmt/core.h>

#include <csignal>

#include "base/demangle.h"
#include "base/text.h"
#include "record/drain/troubles.h"

namespace warpglass::record {
namespace {

constexpr int64_t kWorstSlowdown = 300;  // of a kernel whose instructions are counted
constexpr int64_t kLimitsBeforeEnding = 10;

}  // namespace

void Watchdog::raise_alarm(const WatchedProcess& process, const std::string& symbol) {
  const std::string message = fmt::format(
      "measuring {} in process {} has taken over {}: it may be waiting for work that cannot run while it is measured. "
      "Leave it out with {}, or if it is only slow, raise --watchdog",
      symbol.empty() ? "a graph" : demangle(symbol), process.pid(), format_duration(static_cast<double>(limit_ns_)),
      symbol.empty() ? "--kernel ." : option_to_exclude(symbol));
  tell(fmt::format("{}. The report is being saved, and the process will be ended if it is still stuck after {}",
                   message, format_duration(static_cast<double>(kLimitsBeforeEnding * limit_ns_))));
  router_.count_loss(process.number(), {"measurement_overran", message}, 0);
  windows_.interrupt();
  alarmed_ = true;
}

void Watchdog::check() {
  bool overrun = false;
  for (WatchedProcess& process : processes_.all()) {
    const auto& held = process.events().measurements().held();
    if (!held || limit_ns_ == 0) continue;
    const int64_t limits = (spool::now() - held->since - kWorstSlowdown * held->usual_ns) / limit_ns_;
    if (limits < 1) continue;
    overrun = true;
    if (!alarmed_) raise_alarm(process, held->kernel);
    if (limits > kLimitsBeforeEnding) kill(process.pid(), SIGKILL);
    if (limits == kLimitsBeforeEnding && !std::exchange(terminated_, true)) kill(process.pid(), SIGTERM);
  }
  if (!overrun && std::exchange(alarmed_, false) && !std::exchange(terminated_, false)) windows_.resume();
}

}  // namespace warpglass::record
