#include "report/dropped_start.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/units.h"

namespace warpglass::report {
namespace {

int64_t start_of(const RunFile& file) { return file.to_run(Type::kTime, file.start_ns); }

double seconds_rounded_up(int64_t time) { return std::ceil(static_cast<double>(time) / kMillisecond) / 1000; }

}  // namespace

void say_where_report_starts(std::span<const RunFile> files, std::span<Warning> warnings) {
  if (files.size() != 1 || files.front().start_ns == kNull) return;
  for (Warning& warning : warnings) {
    if (warning.code == kOldestDropped)
      warning.message += fmt::format(". It now starts at {:.3f} s", seconds_rounded_up(start_of(files.front())));
  }
}

std::optional<Warning> uneven_starts_warning(std::span<const RunFile> files, std::span<const Notes::Row> notes) {
  std::set<std::string_view> cut;
  for (const Notes::Row& note : notes) {
    if (note.code == kOldestDropped) cut.insert(note.recording);
  }
  const RunFile* latest = nullptr;
  for (const RunFile& file : files) {
    if (file.start_ns == kNull || !cut.contains(file.recording)) continue;
    if (latest == nullptr || start_of(file) > start_of(*latest)) latest = &file;
  }
  // Parts that were cut together differ by the correction of their hosts' clocks.
  constexpr int64_t kToleranceNs = 10 * kMillisecond;
  const auto starts_earlier = [&](const RunFile& file) {
    return file.run != latest->run && file.start_ns != kNull && start_of(file) + kToleranceNs < start_of(*latest);
  };
  if (latest == nullptr || std::ranges::none_of(files, starts_earlier)) return std::nullopt;
  return Warning{"uneven_starts",
                 fmt::format("--max-size has left more of some files than of others: before {:.3f} s, some processes "
                             "only seem idle. Give `stats` that time with --from",
                             seconds_rounded_up(start_of(*latest))),
                 true};
}

}  // namespace warpglass::report
