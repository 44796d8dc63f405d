#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/fronts/fronts.h"
#include "cli/fronts/job.h"
#include "cli/fronts/nsys/nsys.h"
#include "cli/render/render.h"
#include "formats/export/export.h"

namespace warpglass::fronts {
namespace nsys {
namespace {

constexpr int64_t kMostRepeats = 10'000;

bool is_untraced_source(const std::string& source) {
  const Words known = split(
      "oshmem ucx nvshmem cublas cudnn cusolver cusparse cudla cufile gds python-gil syscall "
      "opengl vulkan openxr dx11 dx12 wddm nvmedia nvvideo tegra-accelerators s3",
      ' ');
  return std::ranges::any_of(known,
                             [&](const std::string& name) { return source == name || source.starts_with(name + '-'); });
}

// Returns whether blocking calls are wanted.
bool choose_sources(CommandLine& line, Words& words) {
  Words sources;
  Words untraced;
  bool blocking_calls = false;
  const Words asked = split_lists(line.values("--trace"));
  for (const std::string& given : asked) {
    const std::string source = lower_case(given);
    if (source == "cuda" || source == "cuda-hw" || source == "cuda-sw" || source == "nvtx") {
      sources.push_back(source.substr(0, 4));
    } else if (source == "mpi" || source == "openmp" || source == "openacc") {
      sources.push_back(source);
      if (source == "openacc") sources.emplace_back("cuda");  // as with nsys
    } else if (source == "nccl") {
      sources.insert(sources.end(), {"cuda", "nvtx"});
    } else if (source == "osrt") {
      blocking_calls = true;
    } else if (is_untraced_source(source)) {
      untraced.push_back(source);
    } else if (source != "none") {
      throw Error(
          "--trace: '{}' is not a source; those that Warpglass traces are cuda, nvtx, osrt, mpi, openmp, openacc and "
          "nccl",
          given);
    }
  }
  if (!untraced.empty())
    warn(fmt::format("--trace {} is ignored: those calls are not traced, only their CUDA work", joined(untraced, ",")));
  if (!asked.empty() && sources.empty()) warn("--trace names neither cuda nor nvtx, but both are recorded");
  if (!sources.empty() && line.value("--capture-range") == "nvtx") sources.emplace_back("nvtx");
  if (!sources.empty() && line.value("--capture-range") == "cudaProfilerApi") sources.emplace_back("cuda");
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  if (line.is_on("--cuda-trace-all-apis")) sources.emplace_back("api");
  if (!sources.empty()) words.push_back("--trace=" + joined(sources, ","));
  return blocking_calls;
}

// Blocking calls are timed only beside samples, so for those alone the samples are made as rare as can be.
void choose_cpu(CommandLine& line, bool blocking_calls, Words& words) {
  const auto sample = line.value("--sample");
  if (!blocking_calls && sample.value_or("none") == "none") return;
  words.emplace_back("--cpu");
  if (const auto rate = sample == "none" ? 1 : line.number("--sampling-frequency", 1))
    words.push_back(fmt::format("--cpu-rate={}", *rate));
  if (blocking_calls)
    words.push_back(fmt::format("--wait-threshold={}ns", line.number("--osrt-threshold", 0).value_or(kMicrosecond)));
}

// Returns after how many ranges the program is ended, or 0.
int64_t choose_capture(CommandLine& line, Words& words) {
  const std::string trigger = line.value("--capture-range").value_or("none");
  if (trigger == "none") return 0;
  if (trigger == "nvtx") {
    const auto range = line.value("--nvtx-capture");
    if (!range) throw Error("--capture-range nvtx needs --nvtx-capture RANGE");
    const size_t at = range->rfind('@');
    if (at != std::string::npos && !range->ends_with("@*"))
      warn(fmt::format("--nvtx-capture {}: a range of that name counts in any domain", *range));
    words.push_back("--capture-range=" + range->substr(0, at));
  } else {
    words.emplace_back("--capture-api");
  }
  const std::string asked = line.value("--capture-range-end").value_or("stop-shutdown");
  Words end = split(asked, ':');
  if (end.back() == "defer" || end.back() == "sync" || end.back() == "async") end.pop_back();
  const std::string how = end.empty() ? "" : end[0];
  const bool once = (how == "stop" || how == "stop-shutdown") && end.size() == 1;
  const bool repeats = (how == "repeat" && end.size() <= 2) || (how == "repeat-shutdown" && end.size() == 2);
  if (!once && !repeats)
    throw Error("--capture-range-end {} is refused: give stop, stop-shutdown, repeat[:N] or repeat-shutdown:N", asked);
  const int64_t count = once ? 1 : end.size() == 2 ? whole_number(end[1], "--capture-range-end", 1) : kMostRepeats;
  words.push_back(fmt::format("--max-windows={}", count));
  return how.ends_with("shutdown") ? count : 0;
}

void choose_window(CommandLine& line, Job& job) {
  job.end_after_reports = choose_capture(line, job.words);
  if (const auto delay = line.value("--delay"); delay && parse_duration(*delay, "--delay") > 0)
    job.words.push_back("--delay=" + *delay);
  if (const auto duration = line.value("--duration"); duration && parse_duration(*duration, "--duration") > 0) {
    job.words.push_back("--duration=" + *duration);
    job.end_after_reports = 1;
  }
  const std::string signal = lower_case(line.value("--kill").value_or("sigterm"));
  if (signal == "none") {
    job.end_after_reports = 0;
  } else if (signal == "sigkill") {
    job.end_signal = SIGKILL;
  } else if (signal != "sigterm") {
    const int64_t number = whole_number(signal, "--kill", 1);
    if (number > SIGRTMAX) throw Error("--kill: there is no signal {}", number);
    job.end_signal = static_cast<int>(number);
  }
}

// nsys writes %n for the first free number.
std::string output_pattern(std::string name) {
  for (size_t at = 0; (at = name.find('%', at)) != std::string::npos; at += 2) {
    if (name[at + 1] == 'n') name[at + 1] = 'i';
  }
  return name;
}

void set_variables(CommandLine& line) {
  for (const std::string& setting : split_lists(line.values("--env-var"))) {
    const size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) throw Error("--env-var: write '{}' as NAME=VALUE", setting);
    setenv(setting.substr(0, equals).c_str(), setting.c_str() + equals + 1, 1);
  }
}

void show(const Recorded& run, bool stats, bool sqlite, bool force) {
  Words written;
  for (const std::string& path : run.paths) {
    const report::Report report({&path, 1});
    written.push_back(path);
    if (stats) print_default_reports(report, path);
    if (!sqlite) continue;
    try {
      export_sqlite(report, stem_of(path) + ".sqlite", force);
      written.push_back(stem_of(path) + ".sqlite");
    } catch (const Error& error) {
      tell(error.what());
    }
  }
  Log log(STDOUT_FILENO);
  log.line("Generated:");
  for (const std::string& path : written) log.line("    {}", printable(std::filesystem::absolute(path).string()));
  log.flush();
  cli::print_warnings(run.report.warnings());
}

}  // namespace

int run_profile(const Words& words) {
  CommandLine line(kProfile, words);
  if (line.answer_about_tool()) return 0;
  Job job{.output = output_pattern(line.value("--output").value_or("report%n")),
          .force = line.is_on("--force-overwrite")};
  choose_cpu(line, choose_sources(line, job.words), job.words);
  choose_window(line, job);
  if (line.value("--gpu-metrics-devices").value_or("none") != "none") {
    if (const auto rate = line.number("--gpu-metrics-frequency", 1))
      job.words.push_back(fmt::format("--gpu-metrics-interval={}ns", kSecond / *rate));
  }
  set_variables(line);

  const bool stats = line.is_on("--stats");
  const bool sqlite = line.value("--export").value_or(stats ? "sqlite" : "none") == "sqlite";
  if (sqlite && job.output->find("%i") == std::string::npos && job.output->find("%p") == std::string::npos)
    formats::check_export({"sqlite", "nsys", expanded(stem_of(*job.output), 0) + ".sqlite", job.force});
  return run_job(line, job, [&](const Recorded& run) { show(run, stats, sqlite, job.force); });
}

}  // namespace nsys

int run_nsys(const std::vector<std::string>& words) {
  const std::string command = words.empty() ? "" : words[0];
  const Words rest(words.begin() + (words.empty() ? 0 : 1), words.end());
  if (command == "profile") return nsys::run_profile(rest);
  if (command == "stats") return nsys::run_stats(rest);
  if (command == "export") return nsys::run_export(rest);
  if (command == "nvprof") return run_nvprof(rest);
  if (command == "--version" || command == "-v") return nsys::run_profile({command});
  if (command == "--help" || command == "-h") {
    fmt::print("Usage: warpglass nsys profile|stats|export|nvprof [FLAGS] ...\nEach takes --help.\n");
    return 0;
  }
  if (command == "launch" || command == "start" || command == "stop" || command == "cancel" || command == "shutdown" ||
      command == "sessions") {
    throw Error("nsys {} is refused: use `warpglass record --paused`, `warpglass start` and `warpglass stop`", command);
  }
  if (command == "status") throw Error("nsys status is refused: use `warpglass doctor`");
  if (command == "analyze" || command == "recipe") throw Error("nsys {} is refused: see `warpglass --help`", command);
  throw Error("nsys needs one of profile, stats, export and nvprof{}",
              command.empty() ? "" : ", not '" + command + "'");
}

}  // namespace warpglass::fronts
