#include "report/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.h"
#include "report/format.h"

namespace warpglass::report {
namespace {

// What is imported or unpacked first is read from a file without a name.
std::string shown(const std::string& path) { return path.starts_with("/proc/self/fd/") ? "an imported file" : path; }

void add_unfinished_processes(std::span<const Processes::Row> processes, std::vector<Warning>& warnings) {
  const Processes::Row* earliest = nullptr;
  size_t count = 0;
  for (const Processes::Row& process : processes) {
    if (process.complete_ns == kNull) continue;
    ++count;
    if (earliest == nullptr || process.complete_ns < earliest->complete_ns) earliest = &process;
  }
  if (earliest == nullptr) return;
  const char* how = "ended abruptly";
  if (earliest->ending == "exec") how = "ran another program";
  if (earliest->ending == "running") how = "was still running";
  if (earliest->ending == "exit") how = "exited with GPU records outstanding";
  std::string message = fmt::format("process {} (pid {}{}) {}: its data is complete up to {:.3f} s and cut short after",
                                    earliest->process, earliest->pid,
                                    earliest->rank == kNull ? "" : fmt::format(", rank {}", earliest->rank), how,
                                    static_cast<double>(earliest->complete_ns) / kSecond);
  if (count > 1) message += fmt::format("; likewise {} more, later (see processes.complete_ns)", count - 1);
  warnings.push_back({"process_cut_short", std::move(message), true});
}

}  // namespace

Warning cut_short_warning(const std::string& path, int64_t rank, int64_t complete_ns) {
  std::string message = shown(path) + (rank == kNull ? "" : fmt::format(" (rank {})", rank)) +
                        " is cut short, or still being written: only what is intact is shown";
  if (complete_ns != kNull) {
    message += fmt::format(". It is complete up to {:.3f} s, but for ranges still open then",
                           static_cast<double>(complete_ns) / kSecond);
  }
  return {"cut_short", std::move(message), true};
}

Warning separate_runs_warning(const std::string& earlier, const std::string& later, int64_t gap_ns) {
  return {"separate_runs",
          fmt::format("{} and {} are of separate runs, {} apart, but are added up as one, whose wall time includes the "
                      "gap; to see each run, give its files alone",
                      shown(earlier), shown(later), format_duration(static_cast<double>(gap_ns)))};
}

std::vector<Warning> recording_warnings(std::span<const Processes::Row> processes, std::span<const Notes::Row> notes) {
  struct Group {
    std::set<int64_t> processes;
    int64_t lost = 0;
    bool incomplete = false;
  };
  std::map<std::pair<std::string_view, std::string_view>, Group> groups;
  for (const Notes::Row& note : notes) {
    Group& group = groups[{note.code, note.message}];
    group.processes.insert(note.process);
    if (note.lost > 0) group.lost = wrapping_add(group.lost, note.lost);
    group.incomplete |= note.incomplete == 1;
  }

  std::vector<Warning> warnings;
  add_unfinished_processes(processes, warnings);
  for (const auto& [note, group] : groups) {
    std::string message(note.second);
    if (group.lost > 0)
      message =
          fmt::format("{} lost: {}", format_count(group.lost) + (group.lost == 1 ? " record" : " records"), message);
    if (group.processes.size() > 1) message += fmt::format(" (in {} processes)", group.processes.size());
    warnings.push_back({std::string(note.first), std::move(message), group.incomplete});
  }
  return warnings;
}

}  // namespace warpglass::report
