#include "cli/render/progress.h"

#include <fmt/core.h>
#include <sys/stat.h>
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

ProgressLine::ProgressLine()
    : enabled_(isatty(STDERR_FILENO) == 1), start_(Clock::now()), next_update_(start_ + kFirstDelay) {}

bool ProgressLine::is_due() const { return enabled_ && Clock::now() >= next_update_; }

void ProgressLine::show(std::string_view text) {
  next_update_ = Clock::now() + kInterval;
  visible_ = true;
  write_all(STDERR_FILENO, fmt::format("{}{}", kEraseLine, text));
}

void ProgressLine::update(uint64_t done, uint64_t total) {
  if (total == 0 || !is_due()) return;
  show(fmt::format("Reading {} events: {}%", format_count(static_cast<int64_t>(total)), 100 * done / total));
}

void ProgressLine::update_elapsed() {
  if (is_due()) show(fmt::format("Working for {:.1f} s", std::chrono::duration<double>(Clock::now() - start_).count()));
}

void ProgressLine::update_measured(int64_t launches, int64_t classes) {
  if (!is_due()) return;
  if (std::exchange(launches_shown_, launches) != launches) {
    show(fmt::format("warpglass: measured {} launches of {} classes\r", format_count(launches), format_count(classes)));
  } else if (Clock::now() > next_update_ + kFirstDelay && std::exchange(visible_, false)) {
    write_all(STDERR_FILENO, kEraseLine);
  }
}

void ProgressLine::stop() {
  enabled_ = false;
  if (std::exchange(visible_, false)) write_all(STDERR_FILENO, kEraseLine);
}

void AfterProgress::begin(const analysis::TableHead& head) {
  struct stat status{};
  if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode)) progress_.stop();
  next_.begin(head);
}

}  // namespace warpglass::cli
