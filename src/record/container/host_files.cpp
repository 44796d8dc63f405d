#include "record/container/host_files.h"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "record/away/installation.h"
#include "record/source/disassembler.h"
#include "spool/cupti_search.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

// They look like toolkits, and so are found with no variable, after the image's own.
constexpr std::string_view kToolkit = "/usr/local/cuda-warpglass";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// With the loader's usual folders in place of a bare name.
std::vector<fs::path> host_cuptis(int major) {
  std::vector<fs::path> paths;
  for (const std::string& candidate : spool::cupti_candidates(major)) {
    const char* own = std::getenv("LD_LIBRARY_PATH");
    std::istringstream folders(candidate.find('/') != std::string::npos
                                   ? "."
                                   : std::string(own == nullptr ? "" : own) +
                                         ":/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64");
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (!folder.empty() && is_file(fs::path(folder) / candidate)) paths.push_back(fs::path(folder) / candidate);
    }
  }
  return paths;
}

// Counters need the libraries beside it, of the same release. Returns its path in the container.
std::string mount_cupti(const fs::path& cupti, const std::string& toolkit, bool counters, std::vector<Mount>& mounts) {
  const std::string folder = toolkit + "/lib64/";
  const std::string name = cupti.filename();
  mounts.push_back({fs::canonical(cupti), folder + name});
  for (const char* neighbour : {"libnvperf_host.so", "libnvperf_target.so", "libcheckpoint.so"}) {
    const fs::path path = cupti.parent_path() / neighbour;
    if (counters && is_file(path)) mounts.push_back({fs::canonical(path), folder + neighbour});
  }
  return folder + name;
}

void add_cupti(const Installation& ours, RunCommand::Additions& needs) {
  if (const char* chosen = std::getenv(spool::kCuptiVariable); chosen != nullptr && is_file(chosen)) {
    const std::string inside = mount_cupti(chosen, std::string(kToolkit), needs.counters, needs.mounts);
    return needs.variables.push_back(fmt::format("{}={}", spool::kCuptiVariable, inside));
  }
  for (int major = spool::kOldestCuptiMajor; major <= spool::kNewestCuptiMajor; ++major) {
    const std::string name = spool::cupti_soname(major);
    if (!needs.counters && is_file(ours.root / fmt::format("lib/warpglass/cupti-{}", major) / name)) continue;
    for (const fs::path& cupti : host_cuptis(major)) {
      if (cupti.filename() != name || (needs.counters && !is_file(cupti.parent_path() / "libnvperf_host.so"))) continue;
      mount_cupti(cupti, fmt::format("{}{}", kToolkit, major), needs.counters, needs.mounts);
      break;
    }
  }
}

}  // namespace

RunCommand::Additions needs_of(const Options& options) {
  const Installation ours = Installation::of_this_program();
  RunCommand::Additions needs;
  needs.counters =
      !options.measuring.counters.empty() || options.measuring.gpu_metrics_interval_ns > 0 || options.source.enabled;
  if (ours.is_bundle) {
    needs.mounts.push_back({ours.root, kMountedRoot});
  } else {
    for (const std::string& part : ours.parts)
      needs.mounts.push_back({ours.root / part, fs::path(kMountedRoot) / part});
  }
  if (options.sources.cuda) add_cupti(ours, needs);
  if (const std::vector<std::string> tools = find_disassemblers(); options.source.enabled && !tools.empty())
    needs.mounts.push_back({tools.front(), fmt::format("{}/bin/nvdisasm", kToolkit)});
  return needs;
}

}  // namespace warpglass::record
