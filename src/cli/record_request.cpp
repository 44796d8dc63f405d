// From the flags of `record` to what they ask for.
#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "cli/record.h"
#include "cli/record_counters.h"
#include "cli/record_cpu.h"
#include "cli/record_regions.h"
#include "cli/record_source.h"
#include "cli/viewer_reports.h"
#include "record/launch/shell_words.h"

namespace warpglass::cli {
namespace {

struct Given {
  record::Options options;
  CpuFlags cpu;
  RegionFlags regions;
  std::vector<std::string> trace;
  std::vector<std::string> tags;
  std::string graphs = "nodes";
  std::vector<std::string> delay, duration, sample_interval, duty_percent, capture_range, max_size;
  std::optional<int64_t> max_windows;
  CounterFlags counters;
  std::vector<std::string> host;
  bool duty = false;
  bool quiet = false;
  bool html = false;
};

constexpr auto kSourceWords =
    std::to_array<std::string_view>({"cuda", "nvtx", "api", "all", "torch", "mpi", "openmp", "openacc", "functions"});

record::Sources parse_sources(const std::vector<std::string>& lists) {
  record::Sources named{false, false, false};
  for (const std::string& list : lists) {
    std::istringstream items(list + ',');
    for (std::string item; std::getline(items, item, ',');) {
      if (std::ranges::count(kSourceWords, item) == 0) {
        throw Error(
            "--trace: '{}' is not a source; choose from cuda, nvtx, api and all, or add torch, mpi, openmp, openacc "
            "and functions",
            item);
      }
      named.cuda |= item == "cuda" || item == "all";
      named.nvtx |= item == "nvtx" || item == "all";
      named.every_call |= item == "api" || item == "all";
      named.torch |= item == "torch";
      named.mpi |= item == "mpi";
      named.openmp |= item == "openmp";
      named.openacc |= item == "openacc";
      named.functions |= item == "functions";
    }
  }
  if (!named.cuda && !named.nvtx && !named.any_regions()) named.cuda = named.nvtx = true;
  named.cuda |= named.every_call;
  return named;
}

double parse_duty(const std::string& percent) {
  double value = 0;
  const auto [end, error] = std::from_chars(percent.data(), percent.data() + percent.size(), value);
  if (error != std::errc() || (*end != '\0' && std::string_view(end) != "%") || !(value >= 0.001 && value < 100)) {
    throw Error("--duty-percent: '{}' is not a percentage from 0.001 to below 100", percent);
  }
  return value / 100;
}

void read_windows(const Given& given, record::WindowOptions& windows) {
  if (!given.delay.empty()) windows.delay_ns = parse_duration(given.delay.back(), "--delay");
  if (!given.duration.empty()) windows.duration_ns = parse_duration(given.duration.back(), "--duration");
  if (given.duty || !given.duty_percent.empty())
    windows.duty = parse_duty(given.duty_percent.empty() ? "5" : given.duty_percent.back());
  if (!given.capture_range.empty()) windows.capture_range = given.capture_range.back();
  windows.max_captures = given.max_windows.value_or(windows.max_captures);

  if (windows.duration_ns == 0) throw Error("--duration must be more than 0");
  if (windows.max_captures < 1) throw Error("--max-windows must be at least 1");
  if (!given.capture_range.empty() && windows.capture_range.empty())
    throw Error("--capture-range needs a range's name");
  if (windows.paused && windows.delay_ns > 0) throw Error("--paused and --delay both say when to begin: give one");
  if (given.max_windows && !windows.opened_by_program())
    throw Error("--max-windows goes with --capture-api or --capture-range");
  if (windows.opened_by_program() && (windows.paused || windows.delay_ns > 0 || windows.duration_ns || windows.duty)) {
    throw Error(
        "with --capture-api or --capture-range the program opens the windows: leave out --delay, --duration, --paused "
        "and --duty");
  }
}

int64_t parse_max_size(const std::string& text, const record::Options& options) {
  const int64_t bytes = parse_bytes(text, "--max-size");
  if (bytes < 1'000'000) throw Error("--max-size must be 1MB or more");
  if (!options.measuring.counters.empty() || options.source.enabled) {
    throw Error(
        "--max-size does not go with --counters, --metrics or --source, whose estimates need all launches; record a "
        "part of the run with --delay and --duration");
  }
  return bytes;
}

record::Options read_options(const Given& given) {
  record::Options options = given.options;
  if (options.command.empty()) throw Error("no program was given; write `warpglass record -- ./app ARGUMENTS`");
  options.sources = parse_sources(given.trace);
  options.cpu = given.cpu.read(options.sources);
  options.regions = given.regions.read(options.sources);
  if (given.graphs != "nodes" && given.graphs != "whole")
    throw Error("--graphs: '{}' is neither nodes nor whole", given.graphs);
  options.whole_graphs = given.graphs == "whole";
  if (!given.sample_interval.empty())
    options.sample_interval_ns = parse_duration(given.sample_interval.back(), "--sample-interval");
  if (options.sample_interval_ns != 0 && options.sample_interval_ns < kMillisecond)
    throw Error("--sample-interval must be 1ms or more, or 0 for no samples");
  for (const std::string& tag : given.tags) {
    const size_t equals = tag.find('=');
    if (equals == 0 || equals == std::string::npos) throw Error("--tag: write '{}' as KEY=VALUE", tag);
    options.tags[tag.substr(0, equals)] = tag.substr(equals + 1);
  }
  read_windows(given, options.windows);
  given.counters.apply(options);
  check_source_flags(options);
  if (!given.max_size.empty()) options.max_bytes = parse_max_size(given.max_size.back(), options);
  if (options.windows.capture_api && !options.sources.cuda) throw Error("--capture-api needs cuda in --trace");
  if (!options.windows.capture_range.empty() && !options.sources.nvtx)
    throw Error("--capture-range needs nvtx in --trace");
  return options;
}

// Those before the program.
std::vector<std::string> own_words(const Given& given, std::vector<std::string> words) {
  words.resize(words.size() - std::min(words.size(), given.options.command.size()));
  return words;
}

// Our command line after the command's name.
std::vector<std::string> our_words() {
  const std::vector<std::string> words = record::command_line_of("self");
  return {words.begin() + std::min<ptrdiff_t>(2, std::ssize(words)), words.end()};
}

RecordRequest read_request(const Given& given, const std::vector<std::string>& words) {
  return {read_options(given), own_words(given, words),
          given.host.empty() ? std::nullopt : std::optional(given.host.back()), given.quiet, given.html};
}

// The files that flags name are not here, so they are left for the far side to check.
RecordRequest read_request_for_elsewhere(const Given& given) {
  std::vector<std::string> own = own_words(given, our_words());
  std::erase(own, "--dry-run");
  const auto name_of = [](const std::string& word) { return word.substr(0, word.find('=')); };
  const bool has_sections = std::ranges::count(own, "--section-file", name_of) > 0;
  std::vector<std::string> checked;
  if (has_sections) checked.emplace_back("--counters=basic");
  for (size_t at = 0; at < own.size(); ++at) {
    const std::string name = name_of(own[at]);
    if (name != "--source-root" && name != "--section-file" && (name != "--section" || !has_sections)) {
      checked.push_back(own[at]);
    } else if (name == own[at]) {
      ++at;
    }
  }
  checked.insert(checked.end(), given.options.command.begin(), given.options.command.end());
  RecordRequest request = record_request(checked);
  request.words = own;
  if (request.html) check_viewer();
  return request;
}

void declare(Arguments& arguments, Given& given) {
  record::Options& options = given.options;
  arguments.option("-o,--output", "NAME", options.output,
                   "Report name (default report%i); takes %h host, %p pid, %i first free number, %q{VAR}");
  arguments.flag("-f,--force", options.force, "Replace an existing report");
  arguments.flag("-q,--quiet", given.quiet, "Print no summary, only warnings");
  arguments.flag("--html", given.html, "Also write the viewer with the report in it, as NAME.html");
  arguments.repeated("--max-size", "SIZE", given.max_size,
                     "Keep the report under this size, as in 500MB, by dropping its oldest data");
  arguments.repeated("--tag", "KEY=VALUE", given.tags, "Label the run; may be repeated");
  arguments.repeated(
      "--trace", "LIST", given.trace,
      "cuda, nvtx (both by default); api adds every CUDA call; all for these three; torch adds PyTorch's operators; "
      "mpi, openmp, openacc, functions");
  arguments.suggest({kSourceWords.begin(), kSourceWords.end()});
  arguments.option("--graphs", "nodes|whole", given.graphs,
                   "Time each node of a CUDA graph (default), or each launch as one event");
  arguments.repeated("--sample-interval", "TIME", given.sample_interval,
                     "Between samples of clocks, power and temperature (default 100ms; 0 for none)");
  given.cpu.declare(arguments);
  given.regions.declare(arguments);
  given.counters.declare(arguments);
  declare_source_flags(arguments, options.source);
  arguments.repeated("--delay", "TIME", given.delay, "Begin recording this long after the start, as in 30s or 500ms");
  arguments.repeated("--duration", "TIME", given.duration, "Record for this long; the program runs on");
  arguments.flag("--paused", options.windows.paused, "Record only between `warpglass start` and `warpglass stop`");
  arguments.option("--session", "NAME", options.session_name, "A name for `start` and `stop` to use");
  arguments.flag("--capture-api", options.windows.capture_api,
                 "Record only between cudaProfilerStart and cudaProfilerStop");
  arguments.repeated("--capture-range", "NAME", given.capture_range, "Record only inside NVTX ranges of this name");
  arguments.option("--max-windows", "N", given.max_windows, "Stop capturing after this many reports (default 100)");
  arguments.flag("--duty", given.duty, "Record short windows, 5% of the time, into one report");
  arguments.repeated("--duty-percent", "P", given.duty_percent, "As --duty, with another share of the time");
  arguments.program(options.command);
}

void declare_with_host(Arguments& arguments, Given& given) {
  declare(arguments, given);
  arguments.repeated("--host", "[USER@]HOST[:DIR]", given.host,
                     "Run the program there, over ssh, and bring the report back");
  arguments.footer("Example: warpglass record -o run -- python train.py\nThe exit status is the program's own.");
}

}  // namespace

RecordRequest record_request(const std::vector<std::string>& words) {
  Given given;
  parse_words(words, [&](Arguments& arguments) { declare_with_host(arguments, given); });
  return read_request(given, words);
}

record::Options record_options(const std::vector<std::string>& words) { return record_request(words).options; }

std::function<RecordRequest()> declare_record_in_container(Arguments& arguments) {
  auto given = std::make_shared<Given>();
  declare(arguments, *given);
  return [given] {
    if (given->options.command.empty())
      throw Error("no engine's command was given; write `warpglass container -- docker run --gpus all IMAGE`");
    return read_request_for_elsewhere(*given);
  };
}

std::function<std::optional<RecordRequest>()> declare_record_flags(Arguments& arguments) {
  auto given = std::make_shared<Given>();
  declare_with_host(arguments, *given);
  return [given]() -> std::optional<RecordRequest> {
    if (given->counters.list_sections()) return std::nullopt;
    if (given->html) check_viewer();
    return given->host.empty() ? read_request(*given, our_words()) : read_request_for_elsewhere(*given);
  };
}

}  // namespace warpglass::cli
