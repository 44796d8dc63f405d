#include "record/remote/remote.h"

#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <list>

#include "base/error.h"
#include "base/text.h"
#include "record/away/delivery.h"
#include "record/launch/child.h"
#include "record/launch/signal_relay.h"
#include "record/output/recording.h"
#include "record/remote/file_stream.h"
#include "record/remote/server.h"

namespace warpglass::record {
namespace {

constexpr std::string_view kRunning = "running";
constexpr std::chrono::seconds kSignalPatience{20};

// With no terminal there, ssh passes on no signal. So it is made deaf to them, and each goes by a command of its own.
int run_passing_signals(const Server& server, const std::string& script, const std::string& folder) {
  using Clock = std::chrono::steady_clock;
  sigset_t caught = caught_signals();
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    if (number != SIGCHLD && sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
      sigdelset(&caught, number);  // as under nohup
  }
  sigset_t before;
  sigprocmask(SIG_BLOCK, &caught, &before);
  Child session(server.ssh().running(script), {{Child::kOurs, Child::kOurs, Child::kOurs}, true});
  std::list<Child> messengers;
  Clock::time_point last_sent;
  std::optional<int> status;
  while (!(status = session.status_if_ended())) {
    const timespec a_while{1, 0};
    if (const int number = sigtimedwait(&caught, nullptr, &a_while); number > 0 && number != SIGCHLD) {
      if (messengers.empty()) last_sent = Clock::now();
      messengers.emplace_back(
          server.ssh().running(server.warpglass({kFarCommand, "signal", folder, std::to_string(number)})),
          Child::Setup{{Child::kNothing, Child::kNothing, Child::kOurs}, true});
    }
    messengers.remove_if([](Child& messenger) { return messenger.status_if_ended().has_value(); });
    if (!messengers.empty() && Clock::now() - last_sent > kSignalPatience) break;
  }
  const timespec at_once{};
  while (sigtimedwait(&caught, nullptr, &at_once) > 0) {
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
  return status.value_or(kSshFailed);
}

// Nothing is removed there until all is safe here.
void fetch(const Server& server, const std::string& folder, Delivery& delivery, Outcome& outcome) {
  auto [from_server, to_us] = make_pipe();
  Child sender(server.ssh().running(server.warpglass({kFarCommand, "send", folder})),
               {{Child::kNothing, to_us.get(), Child::kOurs}});
  to_us = {};
  StreamReader stream(from_server.get());
  stream.skip_to_greeting();
  const std::string state = stream.line();
  if (state == kRunning) {
    outcome.exit_code = kSshFailed;
    throw Error("the connection was lost, and the program is still running");
  }
  outcome = parse_ending(state).value_or(outcome);
  while (stream.next_file()) delivery.take([&] { return stream.next_block(); });
  sender.wait();
  output_of(server.ssh().running(shell_join(std::vector<std::string>{"rm", "-rf", folder})));
}

}  // namespace

Outcome record_on_host(const std::string& where, const Options& options, const std::vector<std::string>& words) {
  const RemotePlace place = RemotePlace::parse(where);
  const HeldSignals held;
  Delivery delivery(options, place.host());
  const Server server(place.destination);
  held.check();

  const std::string folder = fmt::format("{}/runs/{}", server.folder(), random_id());
  const std::string directory = place.path.starts_with('/') ? place.path : "./" + place.path;
  const std::string no_directory = fmt::format(
      "warpglass: cannot enter the folder '{}' on {}. In --host, what follows the colon is a folder to run in; for a "
      "port, set WARPGLASS_SSH='ssh -p PORT'",
      place.path, place.host());
  const std::string script =
      fmt::format("cd {} 2>/dev/null || {{ printf '%s\\n' {} >&2; exit 2; }}; (umask 077; mkdir -p {}) || exit 2; {}",
                  shell_join(std::vector{directory}), shell_join(std::vector{no_directory}),
                  shell_join(std::vector{folder}), server.warpglass(far_record_words(folder, words, options.command)));
  Outcome outcome{run_passing_signals(server, script, folder)};
  try {
    fetch(server, folder, delivery, outcome);
  } catch (const Error& error) {
    const std::string there = shell_join(std::vector{place.destination + ':' + folder});
    tell(
        fmt::format("could not bring the report back: {0}. It stays in {1}; copy it with scp, or open it with "
                    "`warpglass view {1}`",
                    error.what(), there));
  }
  outcome.reports = delivery.reports();
  return outcome;
}

void send_reports(const RunFolder& folder) {
  const std::optional<Outcome> ending = folder.ending();
  send_line(STDOUT_FILENO, kGreeting);
  if (!ending && folder.is_running()) return send_line(STDOUT_FILENO, kRunning);
  send_line(STDOUT_FILENO, ending ? ending_text(*ending) : "");
  for (const std::filesystem::path& report : folder.reports(true)) {
    if (file_size(report) > 0) send_file(STDOUT_FILENO, report, report.filename());
  }
  send_end(STDOUT_FILENO);
}

}  // namespace warpglass::record
