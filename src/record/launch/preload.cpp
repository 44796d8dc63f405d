#include "record/launch/preload.h"

#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/shared_library.h"
#include "record/launch/injection.h"
#include "spool/cpu_events.h"
#include "spool/job_variables.h"

namespace warpglass::record {
namespace {

// What the user has set comes after ours.
std::string in_front_of(const char* variable, const std::string& ours, char separator = ':') {
  const char* theirs = std::getenv(variable);
  return theirs == nullptr || *theirs == '\0' ? ours : ours + separator + theirs;
}

std::string preloadable(const char* name) {
  std::string path = std::filesystem::path(collector_path()).replace_filename(name);
  if (access(path.c_str(), R_OK) != 0) throw Error("{} is missing; {}", path, missing_library_fix());
  if (path.find_first_of(" :") != std::string::npos) {
    throw Error("this needs {} preloaded, and LD_PRELOAD takes no space or colon; move Warpglass elsewhere", path);
  }
  return path;
}

bool is_preloadable(const char* name) try { return !preloadable(name).empty(); } catch (const Error&) {
  return false;
}

std::string llvm_openmp_runtime() {
  for (const char* name : {"libomp.so.5", "libomp.so", "libiomp5.so"}) {
    if (SharedLibrary::open(name)) return name;
  }
  throw Error(
      "--llvm-openmp: LLVM's OpenMP runtime was not found. Install it (libomp-dev on Debian, libomp on Fedora, "
      "llvm-openmp on conda-forge), or put the folder of libomp.so in LD_LIBRARY_PATH");
}

void set_preload(const std::string& libraries, std::map<std::string, std::string>& variables) {
  variables["LD_PRELOAD"] = in_front_of("LD_PRELOAD", libraries);
  // Or a program built with AddressSanitizer would refuse to start.
  variables["ASAN_OPTIONS"] = in_front_of("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace

void add_preload_variables(const Options& options, std::map<std::string, std::string>& variables) {
  std::string libraries;
  const auto preload = [&](const std::string& path) { libraries += (libraries.empty() ? "" : ":") + path; };
  if (options.cpu.sampled) {
    preload(preloadable(spool::kShimFile));
    variables[spool::kCpuPeriodVariable] = std::to_string(options.cpu.period_ns);
    variables[spool::kWaitThresholdVariable] = std::to_string(options.cpu.wait_threshold_ns);
  }
  // The second is no reason to refuse.
  if (options.sources.mpi || (!options.job.rank_orders.empty() && is_preloadable(spool::kMpiFile)))
    preload(preloadable(spool::kMpiFile));
  if (options.sources.torch) preload(preloadable(spool::kCollectorFile));
  if (options.sources.openmp) {
    // The runtime would load it too. This way it can tell when the runtime is one that does not.
    preload(preloadable(spool::kCollectorFile));
    if (options.regions.llvm_openmp) preload(llvm_openmp_runtime());
    variables["OMP_TOOL"] = "enabled";
    variables["OMP_TOOL_LIBRARIES"] = in_front_of("OMP_TOOL_LIBRARIES", collector_path());
  }
  if (options.sources.openacc) variables["ACC_PROFLIB"] = in_front_of("ACC_PROFLIB", collector_path(), ';');
  if (options.sources.functions) {
    preload(preloadable(spool::kFunctionsFile));
    variables[spool::kFunctionsVariable] = options.regions.functions;
    variables[spool::kExcludedFunctionsVariable] = options.regions.excluded_functions;
    variables[spool::kMuteVariable] = std::to_string(options.regions.mute_below_ns);
  }
  if (!libraries.empty()) set_preload(libraries, variables);
}

void preload_only(const char* library, std::map<std::string, std::string>& variables) {
  set_preload(preloadable(library), variables);
}

std::vector<Note> explain_unused_preload(const Options& options, const Sightings& seen) {
  std::vector<Note> notes;
  if (options.cpu.sampled && !seen.collector) {
    notes.push_back(
        {"cpu_not_sampled",
         "the CPU was not sampled: LD_PRELOAD does not reach a program that is statically linked or setuid"});
  }
  if (options.sources.torch && !seen.operators) {
    notes.push_back(
        {"no_operators", "--trace torch recorded nothing: no process was seen to run an operator of PyTorch", false});
  }
  const auto lacks = [&](spool::Paradigm paradigm) { return !seen.paradigms[static_cast<size_t>(paradigm)]; };
  if (options.sources.openmp && lacks(spool::Paradigm::kOpenMp) && !seen.silent_openmp_runtime) {
    notes.push_back({"no_openmp",
                     "--trace openmp recorded nothing: the program ran no OpenMP construct, or its runtime reports "
                     "none to tools. For GCC's, add --llvm-openmp; with NVIDIA's compilers, link with -mp=ompt",
                     false});
  }
  if (options.sources.openacc && lacks(spool::Paradigm::kOpenAcc)) {
    notes.push_back({"no_openacc", "--trace openacc recorded nothing: no OpenACC runtime reported a construct", false});
  }
  if (options.sources.functions && lacks(spool::Paradigm::kFunction)) {
    notes.push_back({"no_functions",
                     "--trace functions recorded nothing: build the program with -finstrument-functions and without "
                     "-static, and check any --function or --exclude-function",
                     false});
  }
  if (options.sources.mpi && lacks(spool::Paradigm::kMpi)) {
    notes.push_back(
        {"no_mpi",
         "--trace mpi recorded nothing: no process was seen to call MPI_Init. MPI must be a shared library, "
         "and ranks on other hosts must see Warpglass and the report's folder",
         false});
  }
  return notes;
}

}  // namespace warpglass::record
