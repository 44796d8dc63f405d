#include "record/launch/diagnosis.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/file.h"
#include "base/shared_library.h"
#include "record/launch/injection.h"
#include "spool/handshake.h"
#include "spool/own_recorder.h"

namespace warpglass::record {
namespace {

constexpr std::string_view kLauncherAdvice =
    "a launcher that clears the environment (sudo, env -i, ssh, docker) must come before `warpglass record`, not after";

}  // namespace

bool lacks_injection(int32_t pid) {
  const std::string folder = fmt::format("/proc/{}/", pid);
  const std::optional<std::string> environment = read_file(folder + "environ");
  // It also reads as empty for a process that is ending, or in the middle of an exec; so does the command line then.
  const auto lacks = [&](const std::string& variable) { return environment->find(variable) == std::string::npos; };
  return environment && lacks(spool::kSocketVariable) && lacks(spool::kRecordVariable + std::string("=")) &&
         !read_file(folder + "cmdline").value_or("").empty() && read_file(folder + "environ") == environment;
}

std::optional<Note> explain_missing_data(const Sources& sources, const Sightings& seen) {
  if (!seen.collector) {
    if (const SharedLibrary collector = SharedLibrary::open(collector_path()); !collector) {
      return Note{"collector_not_loaded", fmt::format("nothing was recorded: the collector never loaded ({}); {}",
                                                      collector.error(), missing_library_fix())};
    }
    if (seen.environment_cleared) {
      return Note{"collector_not_loaded",
                  fmt::format("nothing was recorded: the collector never loaded, since the program ran without "
                              "its environment variables; {}",
                              kLauncherAdvice)};
    }
  }
  if (!sources.cuda) {
    if (seen.collector || !sources.nvtx) return std::nullopt;
    return Note{
        "no_nvtx",
        fmt::format("nothing was recorded: no process reported a call of NVTX. If there are some, {}", kLauncherAdvice),
        false};
  }
  if (seen.gpu_work || (seen.cuda && !seen.tracing)) return std::nullopt;
  if (seen.cuda)
    return Note{"no_gpu_work", "the program started CUDA but ran nothing on the GPU while it was recorded", false};
  if (access("/dev/nvidiactl", F_OK) != 0 && access("/dev/dxg", F_OK) != 0) {
    return Note{
        "no_driver",
        "no GPU work was recorded: there is no NVIDIA driver here, or the GPU was not passed into this container. "
        "`warpglass doctor` gives the fix; `--trace nvtx` records ranges alone",
        false};
  }
  if (seen.collector) return Note{"no_gpu_work", "the program never used the GPU", false};
  return Note{
      "no_gpu_work",
      fmt::format("the program never used the GPU or NVTX, or else the collector never loaded: {}", kLauncherAdvice),
      false};
}

}  // namespace warpglass::record
