// Running `record` for another tool's command line.
#pragma once

#include <csignal>
#include <functional>

#include "cli/fronts/flags.h"

namespace warpglass::report {
class Report;
}

namespace warpglass::fronts {

struct Job {
  Words words;                        // options of `record`, beyond those that the table of flags gives
  std::optional<std::string> output;  // nothing to keep no report
  bool force = false;
  bool joins_windows = false;      // into one report
  int64_t end_after_reports = 0;   // the program then gets `end_signal`; 0 to let it run
  int64_t end_after_launches = 0;  // likewise, of those measured
  int end_signal = SIGTERM;
};

struct Recorded {
  const report::Report& report;
  Words paths;  // empty if no report is kept
  int64_t pid;
};

// Runs the operands as a program, or with --dry-run prints the command. Returns as `record` does, but 0 for a program
// that the job itself ended. `show` is called if there is a report, and cannot change that.
int run_job(CommandLine& line, const Job& job, const std::function<void(const Recorded&)>& show);

// How a kernel is named to `record --kernel`: `base` is "function", "demangled" or "mangled".
std::string kernel_pattern(std::string_view expression, std::string_view base);
// An expression that matches just `name`.
std::string exactly(std::string_view name);

// "CONTEXT:STREAM:NAME:INVOCATION", whose name may hold colons. Throws Error for what cannot be selected.
struct KernelId {
  KernelId(std::string_view text, std::string_view flag);

  std::string name;
  std::optional<int64_t> invocation;
};

// The tag by which a report tells whether its launches were a sample or exactly those asked for.
constexpr std::string_view kSelectionTag = "launch_selection";
std::string selection_tag(bool exact);

}  // namespace warpglass::fronts
