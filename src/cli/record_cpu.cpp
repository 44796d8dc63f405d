#include "cli/record_cpu.h"

#include "base/error.h"

namespace warpglass::cli {

void CpuFlags::declare(Arguments& arguments) {
  arguments.flag("--stacks", options_.launch_stacks, "Keep the C++ and Python call stack of each launch");
  arguments.flag("--cpu", options_.sampled, "Sample the call stacks of all threads, and time their blocking calls");
  arguments.option("--cpu-rate", "HZ", rate_, "With --cpu, samples in each second that a thread runs (default 1000)");
  arguments.repeated("--wait-threshold", "TIME", wait_threshold_,
                     "With --cpu, keep blocking calls that take at least this long (default 100us)");
}

record::CpuOptions CpuFlags::read(const record::Sources& sources) const {
  constexpr int64_t kHighestRate = 10'000;
  record::CpuOptions options = options_;
  if (rate_ && !options.sampled) throw Error("--cpu-rate goes with --cpu");
  if (!wait_threshold_.empty() && !options.sampled) throw Error("--wait-threshold goes with --cpu");
  if (options.launch_stacks && !sources.cuda) throw Error("--stacks needs cuda in --trace");
  if (rate_ && (*rate_ < 1 || *rate_ > kHighestRate)) throw Error("--cpu-rate must be from 1 to {}", kHighestRate);
  if (rate_) options.period_ns = kSecond / *rate_;
  if (!wait_threshold_.empty()) options.wait_threshold_ns = parse_duration(wait_threshold_.back(), "--wait-threshold");
  return options;
}

}  // namespace warpglass::cli
