// The recorder that a collector starts for its own process, when WARPGLASS_RECORD is set.
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/record.h"
#include "record/launch/running_process.h"
#include "record/launch/shell_words.h"
#include "record/output/output_name.h"
#include "spool/job.h"
#include "spool/own_recorder.h"

namespace warpglass::cli {
namespace {

RecordRequest read_request(const std::vector<std::string>& command) try {
  const char* text = std::getenv(spool::kRecordVariable);
  std::vector<std::string> words = record::split_shell_words(text == nullptr ? "" : text, "its value");
  words.emplace_back("--");
  words.emplace_back("program");
  RecordRequest request = record_request(words);
  record::Options& options = request.options;
  if (options.command.size() > 1)
    throw Error("'{}' is not an option of `record`; write, for example, -o /out/run", options.command.front());
  if (options.cpu.sampled || options.sources.torch || options.sources.any_regions() || request.host) {
    throw Error(
        "--cpu, --host, and any --trace but cuda, nvtx, api and all must be set up before the program starts; leave "
        "them out, or put `warpglass record` in front of the program");
  }
  options.command = command;
  return request;
} catch (const Error& error) {
  throw Error("{}: {}", spool::kRecordVariable, error.what());
}

// Any number of processes may have been given these options, and a container that is started again has the same pids.
std::string numbered(std::string pattern) {
  const record::OutputName name(pattern, 0);
  if (name.numbered() || name.path(1) == name.path(2)) return pattern;
  if (pattern.ends_with(".wgr")) pattern.resize(pattern.size() - std::string_view(".wgr").size());
  return pattern + ".%i";
}

}  // namespace

int run_record_running(const std::vector<std::string>& words) {
  record::RunningProcess process(words.empty() ? 0 : static_cast<int32_t>(std::strtol(words[0].c_str(), nullptr, 10)));
  RecordRequest request = read_request(process.command());
  record::Options& options = request.options;
  options.output = numbered(options.output);
  if (const spool::Place place = spool::place_in_job(); place.size > 1)
    options.job = {.job = place.job, .rank = place.rank};
  options.job.part_of_another = true;
  record::Outcome outcome = record::record_running(options, process);
  // The process is waiting to exit, so there is no summary.
  outcome.is_one_rank = options.job.rank >= 0;
  const bool quiet = std::exchange(request.quiet, true);
  present(outcome, request);
  for (const std::string& path : outcome.reports) {
    if (!quiet) tell("wrote " + path);
  }
  return 0;
}

}  // namespace warpglass::cli
