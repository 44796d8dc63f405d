#include "record/process_set.h"

#include <sys/wait.h>

#include <algorithm>

namespace warpglass::record {

using End = WatchedProcess::End;

ProcessSet::ProcessSet(RunContext& run, int32_t program_pid, const std::string& command)
    : run_(run), program_pid_(program_pid) {
  processes_.emplace_back(run, count_++, program_pid, command).describe();
}

ProcessSet::Iterator ProcessSet::find(int32_t pid) {
  return std::find_if(processes_.begin(), processes_.end(),
                      [&](const WatchedProcess& process) { return process.pid() == pid; });
}

ProcessSet::Iterator ProcessSet::close(Iterator process, const End& end, int64_t time) {
  process->close(end, time);
  sightings_.cuda |= process->events().facts().cuda.has_value();
  sightings_.tracing |= process->events().facts().traces_cuda();
  sightings_.gpu_work |= process->events().saw_gpu_work();
  sightings_.operators |= process->events().saw_operators();
  sightings_.silent_openmp_runtime |= process->events().facts().silent_openmp_runtime;
  for (size_t i = 0; i < spool::kParadigms; ++i) sightings_.paradigms[i] |= process->events().facts().paradigms[i];
  return processes_.erase(process);
}

void ProcessSet::attach(const Arrival& arrival) {
  std::unique_ptr<SpoolReader> spool = arrival.request.kind == spool::Request::kAttachFile
                                           ? SpoolReader::map_file(arrival.spool_file)
                                           : SpoolReader::map_segment(arrival.request.segment, arrival.pid);
  if (!spool) {
    return run_.router.note(report::kNull, {"attach_failed",
                                            "a process went unrecorded: its collector is from another build of "
                                            "Warpglass, or its shared memory could not be mapped"});
  }
  sightings_.collector = true;
  auto process = find(arrival.pid);
  if (process != processes_.end() && process->attached()) {
    close(process, {End::kExec}, 0);
    process = processes_.end();
  }
  if (process == processes_.end()) process = processes_.emplace(processes_.end(), run_, count_++, arrival.pid, "");
  process->attach(std::move(spool));
  process->order(ordered_open_);
  process->check();
}

bool ProcessSet::drain() {
  bool caught_up = true;
  for (WatchedProcess& process : processes_) caught_up &= process.drain();
  return caught_up;
}

void ProcessSet::check() {
  for (auto process = processes_.begin(); process != processes_.end();) {
    const End::How how = process->check();
    const bool stays = how == End::kStillRunning || (how == End::kEnded && process->pid() == program_pid_);
    process = stays ? std::next(process) : close(process, {how}, spool::now());
  }
  if (!sightings_.collector && !sightings_.environment_cleared)
    sightings_.environment_cleared = lacks_injection(program_pid_);
}

void ProcessSet::order(bool open) {
  ordered_open_ = open;
  for (WatchedProcess& process : processes_) process.order(open);
}

bool ProcessSet::have_obeyed() const {
  return std::all_of(processes_.begin(), processes_.end(),
                     [](const WatchedProcess& process) { return process.has_obeyed(); });
}

int64_t ProcessSet::complete(int64_t only) const {
  int64_t complete = spool::now();
  for (const WatchedProcess& process : processes_) {
    if (only == report::kNull || only == process.number()) complete = std::min(complete, process.complete());
  }
  return complete;
}

bool ProcessSet::has_ranks(bool of_any_launcher) const {
  return std::ranges::any_of(processes_, [&](const WatchedProcess& process) {
    return process.uses_mpi() || (of_any_launcher && process.is_in_job());
  });
}

void ProcessSet::close_program(const Program::Exit& exit, int64_t time) {
  End end;
  // The signals that ask a program to stop leave nothing half done.
  const int signal = WIFSIGNALED(exit.status) ? WTERMSIG(exit.status) : 0;
  end.killed = signal != 0 && signal != SIGINT && signal != SIGTERM && signal != SIGHUP;
  if (count_ == 1) end.usage = exit.usage;  // or it would count its children's twice
  if (const auto program = find(program_pid_); program != processes_.end()) close(program, end, time);
}

void ProcessSet::close_rest(int64_t time) {
  check();
  while (!processes_.empty()) close(processes_.begin(), {End::kStillRunning}, time);
}

}  // namespace warpglass::record
