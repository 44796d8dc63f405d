#include "collect/own_recorder.h"

#include <dlfcn.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/unseen_child.h"
#include "spool/clock.h"
#include "spool/own_recorder.h"

namespace warpglass::collect {
namespace {

constexpr int64_t kStartPatienceMs = 30'000;
// Finishing a report may take disassembling.
constexpr int64_t kFinishPatienceMs = 120'000;

// Plain data, as it is needed after all destructors.
struct Farewell {
  pid_t process;
  sockaddr_un address;
  uid_t recorders_user;
  int32_t status;
  struct stat errors;
} farewell;

// Not if the program has put another file there, and with no SIGPIPE.
void say(std::string_view text) {
  struct stat errors{};
  if (text.empty() || fstat(STDERR_FILENO, &errors) != 0) return;
  if (errors.st_dev != farewell.errors.st_dev || errors.st_ino != farewell.errors.st_ino) return;
  const SignalsBlocked blocked;
  if (write(STDERR_FILENO, text.data(), text.size()) >= 0 || errno != EPIPE) return;
  sigset_t broken;
  sigemptyset(&broken);
  sigaddset(&broken, SIGPIPE);
  const timespec at_once{};
  sigtimedwait(&broken, nullptr, &at_once);
}

// Empty if the end does not come in time.
std::string read_to_end(int connection, int64_t patience_ms) {
  const auto now_ms = [] { return spool::clock_ns(CLOCK_MONOTONIC) / 1'000'000; };
  std::string text;
  std::array<char, 1024> block{};
  for (int64_t deadline = now_ms() + patience_ms, left = 0; (left = deadline - now_ms()) > 0;) {
    pollfd readable{connection, POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(left)) <= 0) continue;
    const ssize_t got = read(connection, block.data(), block.size());
    if (got <= 0) return text;
    text.append(block.data(), got);
  }
  return "";
}

std::string real_path(const std::string& path) {
  std::string real(PATH_MAX, '\0');
  return realpath(path.c_str(), real.data()) == nullptr ? path : real.c_str();
}

std::string recorder_path() {
  Dl_info self{};
  const std::string collector = dladdr(&farewell, &self) == 0 ? "" : real_path(self.dli_fname);
  return real_path(collector.substr(0, collector.rfind('/') + 1) + "../bin/warpglass");
}

std::vector<std::string> recorders_environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("LD_PRELOAD=") && text.find("_INJECTION64_PATH=") == std::string_view::npos)
      kept.emplace_back(text);
  }
  return kept;
}

std::string ask_recorder(const std::string& recorder) {
  std::array<int, 2> ends{};
  std::string answer;
  int error = 0;
  if (access(recorder.c_str(), X_OK) != 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    error = errno;
  } else {
    error = start_unseen({recorder, spool::kAdoptCommand, std::to_string(getpid())}, recorders_environment(), ends[1]);
    close(ends[1]);
    if (error == 0) answer = read_to_end(ends[0], kStartPatienceMs);
    close(ends[0]);
  }
  return error == 0 ? answer : "warpglass: cannot run " + recorder + ": " + std::strerror(error) + '\n';
}

std::map<std::string, std::string> start() {
  const std::string recorder = recorder_path();
  if (real_path("/proc/self/exe") == recorder) return {};  // as when `doctor` tries the collector
  fstat(STDERR_FILENO, &farewell.errors);
  const std::string answer = ask_recorder(recorder);
  say(answer.c_str());
  std::map<std::string, std::string> variables;
  for (size_t end = answer.find('\0'); end < answer.size() - 1 && !answer.empty(); end = answer.find('\0', end + 1)) {
    const std::string_view entry = &answer[end + 1];
    variables.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  }
  if (!variables.contains(spool::kFarewellVariable)) {
    say("warpglass: process " + std::to_string(getpid()) + " runs unrecorded: its recorder did not start\n");
    return {};
  }
  farewell.process = getpid();
  farewell.address = spool::farewell_address(variables[spool::kFarewellVariable]);
  farewell.recorders_user = geteuid();
  farewell.status = spool::kUnknownStatus;
  on_exit([](int status, void*) { farewell.status = status & 0xff; }, nullptr);
  return variables;
}

// A container, a service or a batch job ends with its process and takes the recorder along, so the process waits for
// its report. This comes after its exit handlers and ours.
[[gnu::destructor(101)]] void wait_for_report() {
  if (farewell.process != getpid()) return;
  guarded([] {
    announce_exit();
    const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool heard =
        connect(connection, reinterpret_cast<const sockaddr*>(&farewell.address), sizeof farewell.address) == 0 &&
        spool::peer_of(connection).uid == farewell.recorders_user &&
        send(connection, &farewell.status, sizeof farewell.status, MSG_NOSIGNAL) > 0;
    const std::string last_words = heard ? read_to_end(connection, kFinishPatienceMs) : "";
    close(connection);
    say(last_words);
  });
}

}  // namespace

std::map<std::string, std::string> start_own_recorder() {
  const char* options = secure_getenv(spool::kRecordVariable);
  std::map<std::string, std::string> variables;
  if (options != nullptr && *options != '\0') guarded([&] { variables = start(); });
  return variables;
}

}  // namespace warpglass::collect
