#include "record/launch/injection.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "record/launch/preload.h"
#include "record/output/output_name.h"
#include "spool/clock.h"
#include "spool/cpu_events.h"
#include "spool/handshake.h"
#include "spool/job_variables.h"

namespace warpglass::record {
namespace {

// The kernel counts time by it only while it finds it even, and alike on all cores.
bool trusts_cycle_counter() {
  const std::string source = read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource").value_or("");
  return source == "tsc\n" || source == "arch_sys_counter\n";
}

uint32_t flags_of(const Options& options) {
  uint32_t flags = 0;
  if (options.sources.cuda) flags |= spool::kTraceCuda;
  if (options.sources.every_call) flags |= spool::kTraceEveryCall;
  if (options.sources.torch) flags |= spool::kTraceTorch;
  if (options.sources.mpi) flags |= spool::kTraceMpi;
  if (options.sources.openmp) flags |= spool::kTraceOpenMp;
  if (options.sources.openacc) flags |= spool::kTraceOpenAcc;
  if (trusts_cycle_counter()) flags |= spool::kCycleCounter;
  if (options.cpu.launch_stacks) flags |= spool::kLaunchStacks;
  if (options.cpu.sampled) flags |= spool::kSampleCpu;
  if (options.whole_graphs) flags |= spool::kWholeGraphs;
  if (options.windows.open_at_start()) flags |= spool::kOpenAtStart;
  if (options.windows.capture_api) flags |= spool::kCaptureApi;
  if (!options.windows.capture_range.empty()) flags |= spool::kCaptureRange;
  if (options.source.enabled) flags |= spool::kSampleSource;
  return flags;
}

// Hydra and Slurm pass on the whole environment, and Open MPI only what it is told to. It refuses its public list of
// such variables beside the user's -x, so versions 4 and 5 each need another.
void send_to_other_hosts(const std::string& orders, std::map<std::string, std::string>& variables) {
  std::error_code ignored;
  variables[spool::kHomeHostVariable] = host_name();
  variables[spool::kRecorderVariable] = std::filesystem::read_symlink("/proc/self/exe", ignored);
  variables[spool::kRankOrdersVariable] = orders;
  const auto list = [ours = variables](const char* variable, const char* usual, char separator) {
    const char* theirs = std::getenv(variable);
    std::string names = theirs == nullptr ? usual : theirs;
    for (const auto& [name, value] : ours) names += names.empty() ? name : separator + name;
    return std::pair(variable, names);
  };
  variables.insert(list("OMPI_MCA_mca_base_env_list_internal", "", ';'));
  variables.insert(list("PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*", ','));
}

}  // namespace

std::string collector_path() {
  std::error_code ignored;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return program.parent_path().parent_path() / "lib" / spool::kCollectorFile;
}

std::string missing_library_fix() {
  std::error_code error;
  if (!std::filesystem::exists("/proc/self/exe", error)) return "mount /proc, through which Warpglass finds its files";
  return "keep bin/ and lib/ together, and link to bin/warpglass rather than copy it; or install Warpglass again";
}

std::map<std::string, std::string> injection_variables(const Options& options, const std::string& socket) {
  std::map<std::string, std::string> variables = {{spool::kSocketVariable, socket},
                                                  {spool::kFlagsVariable, std::to_string(flags_of(options))},
                                                  {spool::kOriginVariable, std::to_string(spool::clock_origin)}};
  if (!options.windows.capture_range.empty()) variables[spool::kCaptureRangeVariable] = options.windows.capture_range;
  variables[spool::kMeasuringVariable] = spool::encode(options.measuring);
  const std::string collector = collector_path();
  const auto inject = [&](const char* name) {
    const char* other = std::getenv(name);
    if (other != nullptr && *other != '\0' && other != collector) {
      tell(fmt::format(
          "{} was {}: that tool is not loaded in this run and loses its data; `--trace` can leave cuda or nvtx to it",
          name, other));
    }
    variables[name] = collector;
  };
  if (options.sources.cuda) inject("CUDA_INJECTION64_PATH");
  if (options.sources.nvtx) inject("NVTX_INJECTION64_PATH");
  add_preload_variables(options, variables);
  if (!options.job.rank_orders.empty()) send_to_other_hosts(options.job.rank_orders, variables);
  return variables;
}

}  // namespace warpglass::record
