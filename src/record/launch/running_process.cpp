#include "record/launch/running_process.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/units.h"
#include "record/launch/shell_words.h"
#include "record/output/recording.h"
#include "spool/clock.h"
#include "spool/own_recorder.h"

namespace warpglass::record {
namespace {

constexpr int64_t kLookPeriodNs = 20 * kMillisecond;
constexpr size_t kMostBytesTold = 64 << 10;

}  // namespace

RunningProcess::RunningProcess(int32_t pid)
    : pid_(pid),
      at_start_(read_process_status(pid)),
      farewell_name_("warpglass-" + random_id()),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      told_(static_cast<int>(syscall(SYS_memfd_create, "warpglass", MFD_CLOEXEC))),
      status_(spool::kUnknownStatus) {
  if (spool::peer_of(STDERR_FILENO).pid != pid)
    throw Error("only Warpglass runs {}; use `warpglass record`", spool::kAdoptCommand);
  const sockaddr_un address = spool::farewell_address(farewell_name_);
  if (!told_ || bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw Error("cannot listen on a socket: {}", errno_text(errno));
  }
}

RunningProcess::~RunningProcess() {
  if (!farewell_) return;
  const std::string told = read_at(told_.get(), 0, kMostBytesTold);
  send(farewell_.get(), told.data(), told.size(), MSG_NOSIGNAL);
}

std::vector<std::string> RunningProcess::command() const {
  std::vector<std::string> words = command_line_of(std::to_string(pid_));
  if (words.empty()) words.push_back(fmt::format("process {}", pid_));
  return words;
}

int RunningProcess::release() {
  variables_[spool::kFarewellVariable] = farewell_name_;
  std::string text(1, '\0');
  for (const auto& [name, value] : variables_) text += fmt::format("{}={}{}", name, value, '\0');
  const int error = write_all(STDERR_FILENO, text);
  shutdown(STDERR_FILENO, SHUT_WR);
  dup2(told_.get(), STDERR_FILENO);
  return error;
}

bool RunningProcess::has_said_farewell() {
  if (!farewell_) {
    Descriptor caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (caller && spool::peer_of(caller.get()).pid == pid_) farewell_ = std::move(caller);
  }
  return farewell_ && recv(farewell_.get(), &status_, sizeof status_, 0) == sizeof status_;
}

bool RunningProcess::has_ended() {
  if (has_said_farewell()) return true;
  if (spool::now() < next_look_) return false;
  next_look_ = spool::now() + kLookPeriodNs;
  const std::optional<ProcessStatus> now = read_process_status(pid_);
  if (!now || !at_start_) return kill(pid_, 0) != 0 && errno == ESRCH;  // /proc may hide it
  const bool replaced = now->stack != 0 && at_start_->stack != 0 && now->stack != at_start_->stack;
  return now->ended || replaced || now->start_ticks != at_start_->start_ticks;
}

Subject::Exit RunningProcess::collect() {
  const bool known = status_ != spool::kUnknownStatus;
  return {known ? W_EXITCODE(status_, 0) : 0, std::nullopt, known};
}

}  // namespace warpglass::record
