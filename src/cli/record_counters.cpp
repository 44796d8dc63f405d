#include "cli/record_counters.h"

#include <regex.h>

#include <array>
#include <charconv>
#include <sstream>

#include "base/error.h"
#include "cli/commands.h"

namespace warpglass::cli {
namespace {

// An environment variable carries their names.
constexpr size_t kMostCounters = 1500;

std::vector<std::string> parse_devices(const std::vector<std::string>& lists) {
  std::vector<std::string> ordinals;
  for (const std::string& list : lists) {
    std::istringstream items(list + ',');
    for (std::string item; std::getline(items, item, ',');) {
      unsigned ordinal = 0;
      const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), ordinal);
      if (error != std::errc() || *end != '\0') throw Error("--device: '{}' is not a CUDA ordinal, such as 0", item);
      ordinals.push_back(std::to_string(ordinal));
    }
  }
  return ordinals;
}

int64_t at_least(int64_t least, const std::optional<int64_t>& given, std::string_view option, int64_t otherwise) {
  if (given && *given < least) throw Error("{} must be at least {}", option, least);
  return given.value_or(otherwise);
}

}  // namespace

void check_patterns(const std::vector<std::string>& patterns, std::string_view option) {
  for (const std::string& pattern : patterns) {
    regex_t compiled{};
    const int error = regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB);
    std::array<char, 128> why{};
    regerror(error, &compiled, why.data(), why.size());
    if (error != 0) {
      throw Error("{}: '{}' is not a regular expression ({}); put a backslash before ( [ * or + to mean the character",
                  option, pattern, why.data());
    }
    regfree(&compiled);
  }
}

void CounterFlags::declare(Arguments& arguments) {
  arguments.flag_with_value("--counters", "basic", request_.set,
                            "Measure hardware counters on a few launches of every kernel; --counters=sol adds speed of "
                            "light and roofline, --counters=full all sections");
  arguments.repeated("--section", "LIST", request_.sections, "Measure these sections, by name or pattern");
  arguments.repeated("--section-file", "FILE", request_.section_files, "Measure the sections in this TOML file");
  arguments.repeated("--metrics", "LIST", request_.metrics, "Measure these metrics; see `warpglass metrics`");
  arguments.flag("--list-sections", list_sections_, "List the sections, and record nothing");
  arguments.repeated("--kernel", "PATTERN", kernels_,
                     "Measure only kernels whose names match; function=PATTERN tests the bare name, and "
                     "mangled=PATTERN the symbol");
  arguments.repeated("--exclude-kernel", "PATTERN", excluded_kernels_, "Never measure kernels whose names match");
  arguments.repeated("--in-range", "NAME", range_, "Measure only while an NVTX range of this name is open");
  arguments.repeated("--device", "LIST", devices_, "Measure only on these GPUs");
  arguments.option("--launch-skip", "N", skip_, "Leave the first N matching launches unmeasured");
  arguments.option("--launch-count", "N", count_, "Measure exactly N matching launches, not a sample");
  arguments.option("--nth", "N", nth_, "Measure exactly the N-th launch of each kernel name, from 1");
  arguments.flag("--every-launch", every_launch_, "Measure every matching launch, not a sample: slow");
  arguments.repeated("--budget", "TIME", budget_,
                     "Time that measuring may add (default 3.5s to 45s by the passes needed, plus 1% of the run)");
  arguments.option("--cache", "cold|warm", cache_,
                   "Empty the caches before each pass, or leave them as the program does");
  arguments.option("--replay", "auto|always|never", replay_,
                   "Run a launch again for each pass: where that is safe (default), wherever it is possible, or never");
  arguments.repeated("--watchdog", "TIME", watchdog_, "When a pass counts as stuck (default 20s; 0 for never)");
  arguments.flag("--gpu-metrics", gpu_metrics_, "Sample SM and tensor activity and DRAM, PCIe and NVLink traffic");
  arguments.repeated("--gpu-metrics-interval", "TIME", interval_, "Between those samples (default 100us)");
}

bool CounterFlags::list_sections() const {
  if (list_sections_) print_sections(request_.section_files);
  return list_sections_;
}

void CounterFlags::apply_selection(spool::Measuring& measuring) const {
  check_patterns(kernels_, "--kernel");
  check_patterns(excluded_kernels_, "--exclude-kernel");
  measuring.kernels = kernels_;
  measuring.excluded_kernels = excluded_kernels_;
  measuring.devices = parse_devices(devices_);
  if (!range_.empty()) measuring.range = range_.back();
  if (!range_.empty() && measuring.range.empty()) throw Error("--in-range needs a range's name");
  measuring.skip = at_least(0, skip_, "--launch-skip", 0);
  measuring.count = at_least(1, count_, "--launch-count", spool::kUnset);
  measuring.nth = at_least(1, nth_, "--nth", spool::kUnset);
  measuring.every_launch = every_launch_;
}

void CounterFlags::apply_method(spool::Measuring& measuring) const {
  if (!budget_.empty()) measuring.budget_ns = parse_duration(budget_.back(), "--budget");
  if (!watchdog_.empty()) measuring.watchdog_ns = parse_duration(watchdog_.back(), "--watchdog");
  if (measuring.watchdog_ns != 0 && (measuring.watchdog_ns < kSecond / 2 || measuring.watchdog_ns > 86'400 * kSecond))
    throw Error("--watchdog must be from 500ms to a day, or 0 for none");
  if (!cache_.empty() && cache_ != "cold" && cache_ != "warm")
    throw Error("--cache: '{}' is neither cold nor warm", cache_);
  if (!cache_.empty()) measuring.cache = cache_ == "cold" ? spool::CacheControl::kCold : spool::CacheControl::kWarm;
  if (replay_ == "always" || replay_ == "never") {
    measuring.replay = replay_ == "always" ? spool::ReplayRule::kAlways : spool::ReplayRule::kNever;
  } else if (!replay_.empty() && replay_ != "auto") {
    throw Error("--replay: '{}' is none of auto, always and never", replay_);
  }
  if (cache_ == "warm" && replay_ == "always")
    throw Error("--cache warm and --replay always do not go together: restoring memory disturbs the caches");
}

void CounterFlags::apply(record::Options& options) const {
  spool::Measuring& measuring = options.measuring;
  const bool counters = !request_.set.empty() || !request_.sections.empty() || !request_.metrics.empty() ||
                        !request_.section_files.empty();
  const bool samples = gpu_metrics_ || !interval_.empty();
  const bool says_how = !kernels_.empty() || !excluded_kernels_.empty() || !range_.empty() || skip_ || count_ || nth_ ||
                        every_launch_ || !budget_.empty() || !cache_.empty() || !replay_.empty() || !watchdog_.empty();
  if (!counters && !options.source.enabled && (says_how || (!devices_.empty() && !samples))) {
    throw Error(
        "the flags that say which launches to measure, and how, need something to measure: add --counters, --section, "
        "--metrics or --source");
  }
  const std::string& first_word = options.command.front();
  if (request_.set == "basic" && (first_word == "sol" || first_word == "full" || first_word == "basic"))
    throw Error("write --counters={0} with no space; for a program of that name, write ./{0}", first_word);
  if ((counters || samples) && !options.sources.cuda) throw Error("counters need cuda in --trace");
  if (!range_.empty() && !options.sources.nvtx) throw Error("--in-range needs nvtx in --trace");
  if (!range_.empty() && !options.windows.capture_range.empty())
    throw Error("--capture-range measures only inside its range already: leave out --in-range");
  apply_selection(measuring);
  apply_method(measuring);
  measuring.report_for_each_window = !options.windows.duty;

  if (samples) {
    measuring.gpu_metrics_interval_ns =
        interval_.empty() ? 100 * kMicrosecond : parse_duration(interval_.back(), "--gpu-metrics-interval");
    if (measuring.gpu_metrics_interval_ns < 10 * kMicrosecond || measuring.gpu_metrics_interval_ns > 100 * kMillisecond)
      throw Error("--gpu-metrics-interval must be from 10us to 100ms");
  }
  if (!counters) return;
  options.plan = metrics::plan_for(request_);
  if (options.plan.counters.size() > kMostCounters) {
    throw Error("that is {} counters, and one run takes at most {}: ask for fewer", options.plan.counters.size(),
                kMostCounters);
  }
  for (const metrics::Counter& counter : options.plan.counters) measuring.counters.push_back(counter.name);
  measuring.basic_counters = static_cast<int64_t>(options.plan.basic_counters);
}

}  // namespace warpglass::cli
