#include "cli/render/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "base/file.h"
#include "base/units.h"

namespace warpglass::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstDelay(500);
constexpr std::chrono::milliseconds kInterval(100);
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine() : enabled_(isatty(STDERR_FILENO) == 1), next_update_(Clock::now() + kFirstDelay) {}

void ProgressLine::update(uint64_t done, uint64_t total) {
  if (!enabled_ || total == 0 || Clock::now() < next_update_) return;
  next_update_ = Clock::now() + kInterval;
  visible_ = true;
  write_all(STDERR_FILENO, fmt::format("{}Reading {} events: {}%", kEraseLine,
                                       format_count(static_cast<int64_t>(total)), 100 * done / total));
}

void ProgressLine::stop() {
  enabled_ = false;
  if (std::exchange(visible_, false)) write_all(STDERR_FILENO, kEraseLine);
}

}  // namespace warpglass::cli
