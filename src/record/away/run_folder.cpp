#include "record/away/run_folder.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "record/away/installation.h"
#include "record/job/job.h"
#include "record/output/output_file.h"
#include "record/output/output_name.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStarted = "started";  // locked while `record` lives; holds its pid once it can take signals
constexpr const char* kEnded = "ended";

Descriptor create_readable(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (file) fchmod(file.get(), 0644);
  return file;
}

// A container's first process inherits all its orphans. Other threads' children are theirs to wait for.
void reap_orphans(int32_t program) {
  for (siginfo_t child{}; waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) == 0; child = {}) {
    if (child.si_pid == 0 || child.si_pid == program) return;
    waitpid(child.si_pid, nullptr, 0);
  }
}

}  // namespace

std::vector<std::string> far_record_words(const std::string& folder, const std::vector<std::string>& words,
                                          const std::vector<std::string>& command) {
  std::vector<std::string> all = {kFarCommand, "record", folder};
  all.insert(all.end(), words.begin(), words.end());
  if (all.back() != "--") all.emplace_back("--");
  all.insert(all.end(), command.begin(), command.end());
  return all;
}

Outcome RunFolder::record(Options options, const std::vector<std::string>& words) const {
  const Descriptor started = create_readable(path_ / kStarted);
  if (!started) {
    tell(fmt::format("the program runs unrecorded: cannot write in {}: {}", path_.string(), errno_text(errno)));
    run_unrecorded(find_program(options.command.front()).value_or(""), options.command);
    return {127};
  }
  flock(started.get(), LOCK_EX);
  options.output = as_pattern(path_.string()) + "/%p.%i";
  options.job.part_of_another = options.is_far = true;
  bool is_first = true;
  const Outcome outcome = record_job(std::move(options), words, [&](const Progress& progress) {
    if (getpid() == 1) reap_orphans(progress.program);
    if (!std::exchange(is_first, false)) return;
    write_all(started.get(), std::to_string(getpid()));
    // The near side may be another user. Only now, so that the program has the mask that it would have had.
    umask(0);
    for (const fs::path& report : reports(true)) chmod(report.c_str(), 0644);
  });
  for (const fs::path& report : reports(true)) chmod(report.c_str(), 0644);
  write_all(create_readable(path_ / kEnded).get(), ending_text(outcome));
  return outcome;
}

void RunFolder::signal(int number) const {
  constexpr int kTries = 250;
  for (int i = 0; i < kTries && !ending(); ++i, poll(nullptr, 0, 20)) {
    const auto pid = static_cast<pid_t>(std::strtol(read_file(path_ / kStarted).value_or("").c_str(), nullptr, 10));
    if (pid <= 1) continue;
    // As a terminal would send them.
    const bool is_for_all = number == SIGINT || number == SIGQUIT || number == SIGHUP;
    if (is_running()) kill(is_for_all && getpgid(pid) > 1 ? -getpgid(pid) : pid, number);
    return;
  }
  if (!ending()) throw Error("no program is running in {}", path_.string());
}

bool RunFolder::has_started() const { return access((path_ / kStarted).c_str(), F_OK) == 0; }

bool RunFolder::is_running() const { return is_being_written(path_ / kStarted); }

std::optional<Outcome> RunFolder::ending() const {
  constexpr size_t kLongest = 32;
  const Descriptor file(open((path_ / kEnded).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  return parse_ending(read_at(file.get(), 0, kLongest));
}

std::vector<fs::path> RunFolder::reports(bool with_unfinished) const {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path_, ignored)) {
    const std::string name = entry.path().filename();
    const bool is_report = name.ends_with(".wgr") || (with_unfinished && name.ends_with(".wgr.partial"));
    if (is_report && fs::is_regular_file(entry.symlink_status(ignored))) found.push_back(entry.path());
  }
  std::ranges::sort(found, [](const fs::path& a, const fs::path& b) { return is_older(a, b); });
  return found;
}

std::string ending_text(const Outcome& outcome) { return fmt::format("{} {}", outcome.exit_code, outcome.signal); }

std::optional<Outcome> parse_ending(const std::string& text) {
  Outcome outcome;
  std::istringstream numbers(text);
  if (!(numbers >> outcome.exit_code >> outcome.signal) || outcome.signal < 0 || outcome.signal >= NSIG)
    return std::nullopt;
  return outcome;
}

}  // namespace warpglass::record
