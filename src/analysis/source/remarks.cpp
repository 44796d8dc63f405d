#include "analysis/source/remarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/source/entry_text.h"
#include "analysis/source/stall_reasons.h"
#include "base/units.h"
#include "report/format.h"
#include "report/report.h"

namespace warpglass::analysis::source {

ResultTable sampling_table(const report::Report& report) {
  report::PcSampling::Row sums{.samples = 0, .dropped = 0, .non_user = 0, .overflowed = 0};
  int64_t sampled_ns = 0;
  std::set<int64_t> periods;
  const auto add = [](int64_t& sum, int64_t more) { sum = report::wrapping_add(sum, std::max<int64_t>(more, 0)); };
  for (const report::FrameInfo& info : report.frames(report::PcSampling::kTable)) {
    const auto frame = report.read(info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const auto row = frame->row<report::PcSampling>(index);
      add(sampled_ns, row.end_ns - row.start_ns);
      add(sums.samples, row.samples);
      add(sums.dropped, row.dropped);
      add(sums.non_user, row.non_user);
      sums.overflowed = std::max(sums.overflowed, row.overflowed);
      periods.insert(row.period_cycles);
    }
  }
  ResultTable table({"sampling",
                     "Sampling",
                     {{"sampled_ns", Unit::kDuration, "Time sampled"},
                      {"period_cycles", Unit::kCount, "Cycles between samples"},
                      {"samples", Unit::kCount, "Samples"},
                      {"dropped", Unit::kCount, "Of those, dropped"},
                      {"non_user", Unit::kCount, "Of those, in the driver's kernels"},
                      {"overflowed", Unit::kFlag, "Buffer overflowed"}},
                     true});
  table.add_row({sampled_ns, periods.size() == 1 ? stored(*periods.begin()) : Cell(), sums.samples, sums.dropped,
                 sums.non_user, sums.overflowed});
  return table;
}

std::string sampling_note(const ResultTable& sampling, const Profile& profile) {
  const Cell period = sampling.at(0, "period_cycles");
  const auto* cycles = std::get_if<int64_t>(&period);
  const Launches& launches = profile.functions().front().launches;
  std::string note = "Samples are of warps";
  if (cycles != nullptr) note += fmt::format(", taken on each SM every {} cycles", format_count(*cycles));
  if (profile.functions().size() == 1 && launches.sampled > 0)
    note += fmt::format(", in {} of {} launches", format_count(launches.sampled), format_count(launches.all));
  note += ". A count of them is uncertain by about its square root.";
  if (profile.functions().size() > 1 && profile.is_timed())
    note += " GPU time is a kernel's share of the timeline, divided (~) as its samples are.";
  return note;
}

std::vector<report::Warning> sampling_warnings(const ResultTable& sampling, const Profile& profile) {
  constexpr double kLeastCovered = 0.9;
  std::vector<report::Warning> warnings;
  if (profile.is_timed() && profile.sampled_share() < kLeastCovered) {
    warnings.push_back({"kernels_not_sampled",
                        fmt::format("kernels that take {:.0f}% of GPU time have no samples: they ran too briefly, or "
                                    "while counters were being measured. Run them for longer",
                                    100 * (1 - profile.sampled_share()))});
  }
  const auto all = static_cast<double>(std::get<int64_t>(sampling.at(0, "samples")));
  const auto unplaced = static_cast<double>(std::get<int64_t>(sampling.at(0, "non_user")));
  if (unplaced > all / 2 && unplaced <= all) {
    warnings.push_back(
        {"samples_unplaced", fmt::format("{:.0f}% of the samples are left out: CUPTI put them down to no "
                                         "kernel of the program",
                                         100 * unplaced / all)});
  }
  return warnings;
}

std::string counts_note(std::span<const Entry> entries) {
  std::set<const Function*> counted;
  for (const Entry& entry : entries) {
    if (entry.tally.counts.executed > 0) counted.insert(entry.function);
  }
  if (counted.empty()) return "";
  const Launches& launches = (*counted.begin())->launches;
  const bool one_kernel = counted.size() == 1 && launches.counted > 0 && launches.all > 0;
  return fmt::format("Counts are exact for {}, unless ~ marks them as scaled up to all.",
                     one_kernel
                         ? fmt::format("{} of {} launches", format_count(launches.counted), format_count(launches.all))
                         : "the launches counted");
}

std::optional<report::Warning> uncounted_warning(const Profile& profile) {
  std::vector<std::string> names;
  for (const Function& function : profile.functions()) {
    if (function.tally.counts.executed <= 0) names.push_back(brief_name(function.name));
  }
  if (names.empty()) return std::nullopt;
  return report::Warning{"kernels_not_counted",
                         fmt::format("no launch of {} was counted, so waste there is unknown. Record with a higher "
                                     "--budget, or choose kernels with --kernel",
                                     some_of(names))};
}

std::vector<std::string> stall_notes(std::span<const Entry> entries) {
  constexpr int64_t kLeastPercent = 5;
  std::vector<std::string> notes;
  std::set<std::string_view> told = {report::CodeTally::kIssuing};
  for (const Entry& entry : entries) {
    if (entry.tally.samples() < entry.function->samples / 100 * kLeastPercent) continue;
    const StallReason reason = explain_stall(entry.stall);
    if (told.insert(reason.name).second) notes.push_back(fmt::format("{}: {}.", reason.name, reason.meaning));
  }
  return notes;
}

std::vector<report::Warning> code_warnings(const Profile& profile) {
  std::vector<std::string> without_lines;
  std::vector<std::string> without_code;
  std::map<std::string_view, std::vector<std::string>> without_sass;
  for (const Function& function : profile.functions()) {
    if (function.build == "plain") without_lines.push_back(brief_name(function.name));
    if (report::is_null(function.build)) without_code.push_back(brief_name(function.name));
    if (!function.no_sass.empty()) without_sass[function.no_sass].push_back(brief_name(function.name));
  }
  std::vector<report::Warning> warnings;
  if (!without_lines.empty()) {
    warnings.push_back(
        {"no_lineinfo", fmt::format("results are by instruction only for {}, built without line "
                                    "information. Add -lineinfo to the options of nvcc or NVRTC; it does "
                                    "not change the code",
                                    some_of(without_lines))});
  }
  if (!without_code.empty()) {
    warnings.push_back({"no_code", fmt::format("only offsets are known for {}: the code did not reach the report",
                                               some_of(without_code))});
  }
  for (const auto& [reason, names] : without_sass) {
    warnings.push_back({"no_sass", fmt::format("there is no SASS for {}: {}. To get it, record with the CUDA toolkit's "
                                               "nvdisasm on the PATH or in WARPGLASS_NVDISASM",
                                               some_of(names), reason)});
  }
  return warnings;
}

}  // namespace warpglass::analysis::source
