#include "record/job/launcher_stderr.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>

#include "record/process_status.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

bool reads_our_stderr(int32_t pid) {
  std::error_code error;
  const std::string ours = fs::read_symlink("/proc/self/fd/2", error);
  if (!ours.starts_with("pipe:")) return false;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", pid), error), end; entry != end;
       entry.increment(error)) {
    std::error_code closed;
    if (fs::read_symlink(entry->path(), closed) == ours) return true;
  }
  return false;
}

// 0 if it is not on this host. Scripts may stand in between, and Hydra's proxy does.
int32_t find_mpirun() {
  constexpr int kMostAncestors = 8;
  bool is_passed_on = false;
  int32_t pid = getppid();
  for (int i = 0; i < kMostAncestors && pid > 1; ++i) {
    std::error_code error;
    const std::string name = fs::read_symlink(fmt::format("/proc/{}/exe", pid), error).filename();
    const bool is_mpirun = name == "orterun" || name == "prterun" || name == "prte" || name == "mpiexec.hydra";
    if (is_mpirun || name == "hydra_pmi_proxy") is_passed_on |= reads_our_stderr(pid);
    if (is_mpirun) return is_passed_on ? pid : 0;
    const std::optional<ProcessStatus> status = read_process_status(pid);
    pid = status ? status->parent : 0;
  }
  return 0;
}

// A true copy shares its place in a file with whatever writes there next. Not every system allows one.
Descriptor stderr_of(int32_t pid) {
  constexpr long kPidfdOpen = 434;  // the same on every architecture, and newer than our oldest headers
  constexpr long kPidfdGetfd = 438;
  const Descriptor process(static_cast<int>(syscall(kPidfdOpen, pid, 0)));
  Descriptor copy(process ? static_cast<int>(syscall(kPidfdGetfd, process.get(), STDERR_FILENO, 0)) : -1);
  if (copy) return copy;
  // A pipe that has lost its reader would block the opening.
  Descriptor file(
      open(fmt::format("/proc/{}/fd/2", pid).c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (file) fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

}  // namespace

LauncherStderr::LauncherStderr() {
  if (const int32_t pid = find_mpirun(); pid != 0) file_ = stderr_of(pid);
}

void LauncherStderr::take_over() const {
  if (file_) dup2(file_.get(), STDERR_FILENO);
}

}  // namespace warpglass::record
