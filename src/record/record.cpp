#include "record/record.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <cmath>

#include "base/error.h"
#include "base/hash.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/version.h"
#include "record/control/session_folder.h"
#include "record/counters/watchdog.h"
#include "record/gpu_sampler.h"
#include "record/job/job.h"
#include "record/launch/injection.h"
#include "record/launch/preload.h"
#include "record/launch/running_process.h"
#include "record/launch/signal_relay.h"
#include "record/window_keeper.h"
#include "report/job_tables.h"

namespace warpglass::record {
namespace {

constexpr int kIdleWaitMs = 10;
constexpr int kBusyWaitMs = 1;
constexpr int64_t kCheckPeriodNs = 100 * kMillisecond;
// With the collector's own period, under a second is lost if the whole job is killed, `record` included.
constexpr int64_t kCheckpointPeriodNs = 700 * kMillisecond;
// A short run gives its warnings once, at the end. Nobody should wait hours to learn that nothing was recorded.
constexpr int64_t kAlarmPeriodNs = 30 * kSecond;
// Processes that outlive the program get this long to hand over what CUPTI holds.
constexpr int64_t kOrphanPatienceNs = 200 * kMillisecond;
// The launcher of a failed job may return while the ranks that it has killed are still ending.
constexpr int64_t kRankPatienceNs = 3 * kSecond;

std::string sources_text(const Sources& sources) {
  std::string text;
  for (const auto& [traced, word] : {std::pair(sources.cuda, ",cuda"),
                                     {sources.nvtx, ",nvtx"},
                                     {sources.every_call, ",api"},
                                     {sources.torch, ",torch"},
                                     {sources.mpi, ",mpi"},
                                     {sources.openmp, ",openmp"},
                                     {sources.openacc, ",openacc"},
                                     {sources.functions, ",functions"}}) {
    if (traced) text += word;
  }
  return text.substr(1);
}

int64_t monotonic_clock_identity() {
  const std::string text = host_name() + read_file("/proc/sys/kernel/random/boot_id").value_or("") +
                           read_file("/proc/self/timens_offsets").value_or("");
  return static_cast<int64_t>(hash_bytes(text) >> 16);
}

// Or our messages would go into whatever we opened first. The program still finds them closed.
void fill_closed_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

// Watches a running program: one thread polls its processes' spools and its socket.
class Session {
 public:
  Session(const Options& options, Subject& program, SignalRelay& signals, Listener& listener, Router& router)
      : program_(program),
        signals_(signals),
        listener_(listener),
        router_(router),
        run_{options, router},
        processes_(run_, program.pid(), std::string(router.facts().command)),
        windows_(options.windows, run_, processes_),
        watchdog_(options.measuring.watchdog_ns, router, processes_, windows_),
        sampler_(options.sample_interval_ns) {}

  Outcome run(const ShowProgress& show_progress) {
    while (!program_.has_ended()) {
      const bool caught_up = collect();
      windows_.step();
      if (caught_up) watchdog_.check();
      show_progress(
          {run_.counters.measurements(), run_.counters.classes_measured(), program_.pid(), reports_finished_});
      announce_reports(true);
      raise_alarms();
      wait(caught_up);
      signals_.relay();
    }
    outcome_.pid = program_.pid();
    end_run();
    outcome_.saw_mpi = processes_.sightings().paradigms[static_cast<size_t>(spool::Paradigm::kMpi)];
    while (windows_.writing()) {
      poll(nullptr, 0, kBusyWaitMs);
      announce_reports(false);
    }
    if (const auto path = router_.leftover())
      tell(fmt::format("{} and any after it are from an earlier run, not this one", *path));
    return outcome_;
  }

 private:
  // Returns whether there was nothing more to read.
  bool collect() {
    for (bool more = true; more;) {
      std::vector<Arrival> arrivals = listener_.take_arrivals();
      more = arrivals.size() > 1;
      for (Arrival& arrival : arrivals) {
        const bool attaches = arrival.request.kind == spool::Request::kAttachFile ||
                              arrival.request.kind == spool::Request::kAttachSegment;
        attaches ? processes_.attach(arrival) : windows_.command(std::move(arrival));
      }
    }
    const bool caught_up = processes_.drain();
    for (const DeviceRegistry::Used& device : run_.devices.take_newly_used()) sampler_.add_device(device);
    sampler_.write_to(router_);
    const int64_t now = spool::now();
    if (now >= next_check_) {
      next_check_ = now + kCheckPeriodNs;
      processes_.check();
      watch_wall_clock();
    }
    if (now >= next_checkpoint_) {
      next_checkpoint_ = now + kCheckpointPeriodNs;
      router_.checkpoint(processes_.complete());
    }
    return caught_up;
  }

  void wait(bool caught_up) {
    std::vector<pollfd> watched = {{signals_.descriptor(), POLLIN, 0}};
    listener_.add_descriptors(watched);
    const int idle_ms = windows_.busy() ? kBusyWaitMs : kIdleWaitMs;
    poll(watched.data(), watched.size(), caught_up ? idle_ms : 0);
  }

  void watch_wall_clock() {
    constexpr int64_t kSmallestStepNs = 50 * kMillisecond;
    const int64_t before = spool::now();
    const int64_t origin = spool::clock_ns(CLOCK_REALTIME) - before;
    if (spool::now() - before > kMillisecond) return;  // interrupted between the two readings
    const int64_t step = origin - std::exchange(wall_origin_, origin);
    if (std::abs(step) < kSmallestStepNs) return;
    router_.count_loss(
        report::kNull,
        {"clock_step",
         fmt::format("the wall clock stepped {} by {} at {:.1f} s. Times here are monotonic and unaffected, but do not "
                     "line up with logs across the step",
                     step > 0 ? "forward" : "back", format_duration(static_cast<double>(std::abs(step))),
                     static_cast<double>(before) / kSecond),
         false},
        0);
  }

  void end_run() {
    const int64_t end = spool::now();
    collect();
    watch_wall_clock();
    processes_.check();
    const Subject::Exit exit = program_.collect();
    report::Recordings::Row& facts = router_.facts();
    facts.end_ns = end;
    if (WIFSIGNALED(exit.status)) {
      facts.signal = outcome_.signal = WTERMSIG(exit.status);
    } else if (exit.status_is_known) {
      facts.exit_code = outcome_.exit_code = WEXITSTATUS(exit.status);
    }
    processes_.close_program(exit, end - 1);

    processes_.order(false);
    const bool is_around_ranks = run_.options.job.rank < 0;
    while ((processes_.complete() < end && spool::now() - end < kOrphanPatienceNs) ||
           (is_around_ranks && processes_.has_ranks(exit.status != 0) && spool::now() - end < kRankPatienceNs)) {
      poll(nullptr, 0, kBusyWaitMs);
      processes_.drain();
      processes_.check();
    }
    processes_.close_rest(end - 1);
    windows_.close_all(end);
    if (router_.any_window_opened() && !has_ranks_elsewhere(run_.options.job)) {
      std::vector<Note> notes = explain_unused_preload(run_.options, processes_.sightings());
      if (auto note = explain_missing_data(run_.options.sources, processes_.sightings())) notes.push_back(*note);
      for (Note& note : notes) {
        if (run_.options.job.rank >= 0) note.message.insert(0, "on one rank or more, ");
        router_.note(report::kNull, note);
      }
    }
    windows_.finish_all();
  }

  void raise_alarms() {
    if (spool::now() < next_alarms_) return;
    next_alarms_ = spool::now() + kAlarmPeriodNs;
    for (const std::string& alarm : router_.alarms()) {
      if (alarms_told_.insert(alarm).second) tell("warning: " + alarm);
    }
  }

  void announce_reports(bool program_running) {
    for (const OutputFile::Result& result : windows_.take_finished()) {
      ++reports_finished_;
      if (!result.problem.empty()) {
        tell(result.problem);
        continue;
      }
      outcome_.reports.push_back(result.path);
      if (program_running && !run_.options.job.part_of_another) tell(fmt::format("wrote {}", result.path));
    }
  }

  Subject& program_;
  SignalRelay& signals_;
  Listener& listener_;
  Router& router_;
  RunContext run_;
  ProcessSet processes_;
  WindowKeeper windows_;
  Watchdog watchdog_;
  GpuSampler sampler_;
  Outcome outcome_;
  int64_t reports_finished_ = 0;
  int64_t next_check_ = 0;
  int64_t next_checkpoint_ = kCheckpointPeriodNs;
  int64_t next_alarms_ = kAlarmPeriodNs;
  std::set<std::string> alarms_told_;
  int64_t wall_origin_ = router_.facts().origin_unix_ns;
};

using Variables = std::map<std::string, std::string>;

std::string how_to_start(const Options& options) {
  const std::string session = options.session_name.empty() ? std::to_string(getpid()) : options.session_name;
  std::error_code ignored;
  const std::string program = options.is_far ? std::filesystem::read_symlink("/proc/self/exe", ignored) : "warpglass";
  return fmt::format("paused; record with `{0} start {1}` and `{0} stop {1}`{2}", program, session,
                     options.is_far ? ", in the container or on the server" : "");
}

Outcome record_subject(const Options& options, const std::function<Subject&(Variables)>& prepare,
                       const ShowProgress& show_progress) {
  fill_closed_standard_streams();
  keep_freed_memory(4 << 20, 16 << 20);
  const std::string socket = new_session_socket(options.session_name);
  spool::clock_origin = spool::clock_ns(CLOCK_MONOTONIC);
  const int64_t origin_unix_ns = spool::clock_ns(CLOCK_REALTIME);
  Subject& program = prepare(injection_variables(options, socket));
  SignalRelay signals(program.is_child() ? program.pid() : 0, options.job.front);
  Listener listener(socket);

  Router router(options, program.pid());
  const std::string run = random_id();
  const std::string host = host_name();
  const std::string command = shell_join(options.command);
  const std::string sources = sources_text(options.sources);
  router.facts() = {.run = run,
                    .host = host,
                    .command = command,
                    .origin_unix_ns = origin_unix_ns,
                    .sources = sources,
                    .version = version()};
  for (const auto& [key, value] : options.tags) router.define(report::Tags::Row{key, value});
  if (const JobOptions& job = options.job; job.job != 0 || job.rank >= 0) {
    router.define(report::JobParts::Row{run, job.job == 0 ? report::kNull : job.job,
                                        job.rank < 0 ? report::kNull : job.rank, host, monotonic_clock_identity(),
                                        spool::clock_origin});
  }

  if (const int error = program.release()) {
    tell(why_not_run(options.command.front(), error));
    return {error == ENOENT ? 127 : 126};
  }
  if (options.windows.paused) tell(how_to_start(options));
  return Session(options, program, signals, listener, router).run(show_progress);
}

}  // namespace

Outcome record(const Options& options, const ShowProgress& show_progress) {
  std::optional<Program> program;
  const auto fork_program = [&](const Variables& variables) -> Subject& {
    return program.emplace(options.program_file, options.command, variables);
  };
  return record_subject(options, fork_program, show_progress);
}

Outcome record_running(const Options& options, RunningProcess& process) {
  const auto instruct = [&](Variables variables) -> Subject& {
    process.set_variables(std::move(variables));
    return process;
  };
  return record_subject(options, instruct, [](const Progress&) {});
}

}  // namespace warpglass::record
