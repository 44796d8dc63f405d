#include "report/job/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.h"
#include "base/units.h"
#include "report/job_tables.h"
#include "report/launch_tables.h"

namespace warpglass::report {
namespace {

struct Process {
  int64_t number = kNull;
  int64_t start_ns = 0;
  int64_t end_ns = std::numeric_limits<int64_t>::max();
  int64_t world_size = kNull;
  int64_t mpi_rank = kNull;
  int64_t job_name = kNull;  // as its launcher has it
  std::string command;
  std::pair<std::string, int64_t> id;  // host and pid
  int64_t parent_pid = kNull;
  const Process* parent = nullptr;
};
using Group = std::vector<const Process*>;

// Later rows replace earlier ones, since the report may not have merged them yet.
template <class T, class Visit>
void visit_rows(const Report& report, Visit visit) {
  for (const FrameInfo& info : report.frames(T::kTable)) {
    const auto frame = report.read(info);
    for (size_t row = 0; frame && row < frame->rows; ++row) visit(frame->row<T>(row));
  }
}

// By their starts.
std::vector<Process> read_processes(const Report& report) {
  std::map<int64_t, Process> by_number;
  visit_rows<Processes>(report, [&](const Processes::Row& row) {
    Process& process = by_number[row.process] = Process();
    process.world_size = row.world_size;
    process.command = row.command;
    process.id = {std::string(row.host), row.pid};
    process.parent_pid = row.parent_pid;
    if (row.start_ns != kNull) process.start_ns = row.start_ns;
    if (row.end_ns != kNull) process.end_ns = row.end_ns;
  });
  visit_rows<LaunchedProcesses>(
      report, [&](const LaunchedProcesses::Row& row) { by_number[row.process].job_name = row.launcher_job; });
  visit_rows<MpiRanks>(report, [&](const MpiRanks::Row& row) {
    if (row.rank < 0) return;
    Process& process = by_number[row.process];
    std::tie(process.job_name, process.mpi_rank, process.world_size) = std::tie(row.job, row.rank, row.world_size);
  });

  std::vector<Process> processes;
  for (auto& [number, process] : by_number) processes.emplace_back(std::move(process)).number = number;
  std::ranges::stable_sort(processes, {}, &Process::start_ns);
  std::map<std::pair<std::string, int64_t>, const Process*> latest;
  for (Process& process : processes) {
    if (const auto parent = latest.find({process.id.first, process.parent_pid}); parent != latest.end())
      process.parent = parent->second;
    if (process.id.second != kNull) latest[process.id] = &process;
  }
  return processes;
}

// A launcher may name two jobs alike, or not at all; but no job has a rank twice. Returns whether some ran at once, so
// that this is only a guess.
bool split_at_repeats(const Group& ranks, std::vector<Group>& jobs) {
  std::map<int64_t, Group> by_rank;
  bool at_once = false;
  for (const Process* process : ranks) {
    Group& same = by_rank[process->mpi_rank];
    at_once |= !same.empty() && same.back()->end_ns > process->end_ns;
    at_once |= !same.empty() && same.back()->end_ns - 200 * kMillisecond > process->start_ns;  // ends are seen late
    same.push_back(process);
  }
  const size_t first = jobs.size();
  const size_t count = by_rank.begin()->second.size();
  // Counting needs no agreement between the hosts' clocks.
  if (std::ranges::all_of(by_rank, [&](const auto& entry) { return entry.second.size() == count; })) {
    jobs.resize(first + count);
    for (const auto& [rank, same] : by_rank) {
      for (size_t turn = 0; turn < count; ++turn) jobs[first + turn].push_back(same[turn]);
    }
    return at_once;
  }
  std::set<int64_t> taken;
  for (const Process* process : ranks) {
    if (taken.contains(process->mpi_rank)) taken.clear();
    if (taken.empty()) jobs.emplace_back();
    taken.insert(process->mpi_rank);
    jobs.back().push_back(process);
  }
  return at_once;
}

// Those without MPI. What starts another job's processes, as torchrun's agents do under srun, is no job itself.
void add_launched_jobs(std::span<const Process> processes, std::vector<Group>& jobs) {
  std::set<int64_t> left_out = {kNull};
  for (const Process& process : processes) {
    if (process.mpi_rank != kNull) left_out.insert(process.job_name);
    if (process.parent != nullptr && process.job_name != kNull && process.parent->job_name != process.job_name)
      left_out.insert(process.parent->job_name);
  }
  std::map<int64_t, Group> named;
  for (const Process& process : processes) {
    if (!left_out.contains(process.job_name)) named[process.job_name].push_back(&process);
  }
  for (auto& [name, group] : named) jobs.push_back(std::move(group));
}

const Process& first_of(const Group& group) { return **std::ranges::min_element(group, {}, &Process::start_ns); }

std::string describe(const Jobs::Job& job) {
  constexpr size_t kLongest = 60;
  std::string_view command = job.command;
  const std::string_view program = command.substr(0, command.find(' '));
  command.remove_prefix(program.rfind('/') + 1);
  size_t shown = std::min(command.size(), kLongest);
  while (shown > 0 && shown < command.size() && (command[shown] & 0xc0) == 0x80) --shown;
  return fmt::format("{} rank{} of `{}{}` from {:.3f} s", job.world_size, job.world_size == 1 ? "" : "s",
                     command.substr(0, shown), shown < command.size() ? "..." : "",
                     static_cast<double>(job.start_ns) / kSecond);
}

}  // namespace

Jobs::Jobs(const Report& report) {
  if (report.frames(MpiRanks::kTable).empty() && report.frames(LaunchedProcesses::kTable).empty()) return;
  const std::vector<Process> processes = read_processes(report);
  std::map<std::pair<int64_t, int64_t>, Group> worlds;
  for (const Process& process : processes) {
    if (process.mpi_rank != kNull) worlds[{process.job_name, process.world_size}].push_back(&process);
  }
  std::vector<Group> groups;
  for (const auto& [name, ranks] : worlds) ambiguous_ |= split_at_repeats(ranks, groups);
  add_launched_jobs(processes, groups);
  std::ranges::stable_sort(groups, {}, [](const Group& group) { return first_of(group).start_ns; });

  const auto add = [&](const Process& process, int64_t index) {
    Job& job = jobs_[index];
    job.processes.push_back(process.number);
    job.start_ns = std::min(job.start_ns, process.start_ns);
    job.end_ns = std::max(job.end_ns, process.end_ns);
    by_process_[process.number] = index;
  };
  std::unordered_map<int64_t, int64_t> by_name;  // kNull where several share it
  for (const Group& group : groups) {
    const Process& first = first_of(group);
    const int64_t index = std::ssize(jobs_);
    jobs_.push_back({first.world_size, first.command, {}, first.start_ns, first.end_ns});
    for (const Process* process : group) add(*process, index);
    if (!by_name.emplace(first.job_name, index).second) by_name[first.job_name] = kNull;
  }
  for (const Process& helper : processes) {
    if (by_process_.contains(helper.number)) continue;
    const auto named = by_name.find(helper.job_name);
    int64_t index = named == by_name.end() ? kNull : named->second;
    if (index == kNull && helper.parent != nullptr) index = of(helper.parent->number);
    if (index != kNull) add(helper, index);
  }
}

int64_t Jobs::of(int64_t process) const {
  const auto found = by_process_.find(process);
  return found == by_process_.end() ? kNull : found->second;
}

std::optional<Warning> Jobs::warning() const {
  constexpr size_t kMostListed = 8;
  if (!several()) return std::nullopt;
  std::string list;
  for (size_t index = 0; index < std::min(jobs_.size(), kMostListed); ++index)
    list += fmt::format("{}{}: {}", index == 0 ? "" : "; ", index + 1, describe(jobs_[index]));
  std::string message = fmt::format(
      "this run has {} jobs ({}{}), so the tables on ranks are empty and the others add the jobs up; choose one with "
      "--job N. If they are one, set WARPGLASS_JOB for all its ranks",
      jobs_.size(), list, jobs_.size() > kMostListed ? "; and more" : "");
  if (ambiguous_) {
    message +=
        ". Some ran at once under one name, so their ranks may be mixed up: give each its own WARPGLASS_JOB instead";
  }
  return Warning{"several_jobs", std::move(message)};
}

void require_one_job(const Report& report, std::string_view what) {
  if (const Jobs jobs(report); jobs.several()) {
    throw Error("{} needs one job, and this run has {}: choose one with --job N, from the list that `stats` gives",
                what, jobs.all().size());
  }
}

}  // namespace warpglass::report
