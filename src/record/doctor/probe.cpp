#include "record/doctor/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstring>
#include <sstream>

#include "base/error.h"
#include "base/file.h"
#include "base/units.h"

namespace warpglass::doctor {

namespace {

constexpr const char* kStep = "step";
constexpr const char* kFinished = "finished";

// An exception must end the child here, and not unwind into its copy of the caller.
[[noreturn]] void run_child(const std::function<void(const Findings&)>& probe, int fd) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // What a library prints must not get into our output, nor a stuck child keep its reader waiting.
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);

  const Findings findings(fd);
  probe(findings);
  findings.add(kFinished, 1);
  _exit(0);
}

// Reads to the end of the pipe. Returns false if it fell silent first.
bool read_until_silent(int fd, int64_t timeout_ns, std::string& bytes) {
  const int timeout_ms = static_cast<int>(std::clamp<int64_t>(timeout_ns / kMillisecond, 1, INT_MAX));
  std::array<char, 4096> block{};
  for (;;) {
    pollfd readable{fd, POLLIN, 0};
    if (poll(&readable, 1, timeout_ms) == 0) return false;
    const ssize_t got = read(fd, block.data(), block.size());
    if (got <= 0) return true;
    bytes.append(block.data(), got);
  }
}

// The child's status. One that is stuck inside the driver cannot die, and is left behind after a moment.
int reap(pid_t child) {
  constexpr int kTries = 1000;
  int status = 0;
  for (int tried = 0; tried < kTries && waitpid(child, &status, WNOHANG) == 0; ++tried) usleep(1000);
  return status;
}

ProbeResult parse(const std::string& bytes) {
  ProbeResult result;
  std::istringstream fields(bytes);
  for (std::string key, value; std::getline(fields, key, '\0') && std::getline(fields, value, '\0');) {
    result.values[key].push_back(value);
  }
  return result;
}

std::string ending(int status) {
  if (WIFSIGNALED(status)) return fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
  return fmt::format("ended the process with status {}", WEXITSTATUS(status));
}

}  // namespace

void Findings::step(std::string_view name) const { add(kStep, name); }

void Findings::add(std::string_view key, std::string_view value) const {
  write_all(fd_, std::string(key) + '\0' + std::string(value) + '\0');
}

std::vector<std::string> ProbeResult::texts(const std::string& key) const {
  return values.contains(key) ? values.at(key) : std::vector<std::string>();
}

std::vector<int> ProbeResult::numbers(const std::string& key) const {
  std::vector<int> result;
  for (const std::string& digits : texts(key)) result.push_back(std::stoi(digits));
  return result;
}

std::string ProbeResult::text(const std::string& key) const {
  return values.contains(key) ? values.at(key).back() : "";
}

int ProbeResult::number(const std::string& key) const { return values.contains(key) ? std::stoi(text(key)) : 0; }

ProbeResult run_probe(const std::function<void(const Findings&)>& probe, int64_t timeout_ns) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", errno_text(errno));
  const Descriptor from_child(ends[0]);
  pid_t child = 0;
  {
    const Descriptor to_parent(ends[1]);
    child = fork();
    if (child < 0) throw Error("cannot start a process: {}", errno_text(errno));
    if (child == 0) run_child(probe, to_parent.get());
  }

  std::string bytes;
  const bool ended = read_until_silent(from_child.get(), timeout_ns, bytes);
  if (!ended) kill(child, SIGKILL);
  const int status = reap(child);

  ProbeResult result = parse(bytes);
  if (result.number(kFinished) == 0) {
    const std::string how =
        ended ? ending(status) : "did not return within " + format_duration(static_cast<double>(timeout_ns));
    result.failure = result.text(kStep) + " " + how;
  }
  return result;
}

}  // namespace warpglass::doctor
