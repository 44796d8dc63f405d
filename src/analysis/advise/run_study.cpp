#include "analysis/advise/run_study.h"

#include <deque>
#include <future>
#include <set>

#include "base/cores.h"

namespace warpglass::analysis::advise {
namespace {

// Each holds a stretch and its graph, some tens of megabytes.
constexpr size_t kMostThreads = 4;

// The first stretch of each process, then the second of each, and so on.
std::vector<const StretchPlan*> in_turns(std::span<const StretchPlan> plans) {
  std::vector<std::pair<size_t, const StretchPlan*>> numbered;
  for (const StretchPlan& plan : plans) numbered.emplace_back(plan.is_first() ? 0 : numbered.back().first + 1, &plan);
  std::ranges::stable_sort(numbered, {}, [](const auto& entry) { return entry.first; });
  const auto ordered = numbered | std::views::values;
  return {ordered.begin(), ordered.end()};
}

// When the process would end on its own, with no profiler. Ranks end together, whatever their clocks say, unless
// MPI_Finalize shows otherwise.
void set_slack(Job& job, const RunCommunication& communication) {
  int64_t last_end = Span().start;
  for (const ProcessStudy& each : job) last_end = std::max(last_end, each.study.split.span.end);
  for (ProcessStudy& each : job) {
    each.done_early_ns = static_cast<double>(last_end - each.study.split.span.end);
    if (each.study.has_peers)
      each.done_early_ns = std::min(each.done_early_ns, communication.by_process.at(each.process).done_early_ns);
  }
  const auto ends_early_by = [](const ProcessStudy& each) {
    return each.done_early_ns + each.study.retimed_ns - each.study.alone_ns;
  };
  std::ranges::stable_sort(job, {}, ends_early_by);
  for (ProcessStudy& each : job) each.slack_ns = ends_early_by(each) - ends_early_by(job.front());
}

std::vector<Job> group_into_jobs(std::map<int64_t, Study> studies, const RunCommunication& communication) {
  std::vector<ProcessStudy> processes;
  for (auto& [process, study] : studies) {
    if (!study.empty()) processes.push_back({process, std::move(study)});
  }
  std::ranges::stable_sort(processes, {}, [](const ProcessStudy& each) { return each.study.split.span.start; });
  std::vector<Job> jobs;
  int64_t busy_until = Span().start;
  for (ProcessStudy& each : processes) {
    const bool is_peer = !jobs.empty() && each.study.has_peers && jobs.back().back().study.has_peers;
    if (jobs.empty() || (each.study.split.span.start >= busy_until && !is_peer)) jobs.emplace_back();
    busy_until = std::max(busy_until, each.study.split.span.end);
    jobs.back().push_back(std::move(each));
  }
  for (Job& job : jobs) set_slack(job, communication);
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) { return job.front().study.expected_ns; });
  return jobs;
}

// Times the ranks of a job together, for each question.
void join_ranks(Job& job, const RunCommunication& communication, const Questions& questions, RunStudy& run) {
  std::vector<Traveller> travellers;
  std::vector<ProcessStudy*> peers;
  for (ProcessStudy& each : job) {
    if (!each.study.has_peers) continue;
    const Communication& own = communication.by_process.at(each.process);
    travellers.push_back({static_cast<double>(each.study.split.span.start) - own.clock_offset_ns, each.study.journeys});
    peers.push_back(&each);
  }
  if (peers.empty()) return;
  const auto end_with = [&](size_t question, size_t not_awaited = SIZE_MAX) {
    return joint_end(travellers, communication.meetings, question, not_awaited);
  };
  const size_t unchanged = questions.size();
  std::vector<double> ends(unchanged + 1, end_with(unchanged));
  std::vector<double> saved_ns;
  for (size_t question = 0; question < unchanged; ++question) {
    const size_t baseline = questions.baseline_of(question);
    const auto differs = [&](const Journey& journey) { return journey.legs[question] != journey.legs[baseline]; };
    const bool changes = std::ranges::any_of(
        travellers, [&](const Traveller& each) { return std::ranges::any_of(each.journeys, differs); });
    ends[question] = changes ? end_with(question) : ends[baseline];
    saved_ns.push_back(ends[baseline] - ends[question]);
  }
  double alone_end = Timing::kCut;
  for (size_t index = 0; index < peers.size(); ++index) {
    peers[index]->joint_saved_ns = saved_ns;
    alone_end = std::max(alone_end, travellers[index].start_ns + peers[index]->study.alone_ns);
  }
  run.waiting[peers.front()->process] = {ends[unchanged] - alone_end, ends[unchanged] - end_with(unchanged, 0)};
}

}  // namespace

double RunStudy::expected_ns() const {
  double ns = 0;
  for (const Job& job : jobs) ns += job.front().study.expected_ns;
  return ns;
}

double RunStudy::saved_ns(size_t question) const {
  double ns = 0;
  for (const Job& job : jobs) {
    const auto gain = [&](const ProcessStudy& each) {
      return each.slack_ns +
             (each.study.has_peers ? each.joint_saved_ns[question] : each.study.effects[question].saved_ns);
    };
    ns += std::ranges::min(job | std::views::transform(gain));
  }
  return ns;
}

const ProcessStudy& RunStudy::most_affected(size_t question) const {
  const auto effect_on = [&](const ProcessStudy& each) {
    return std::pair(each.study.effects[question].saved_ns, each.study.effects[question].ns);
  };
  const ProcessStudy* most = &lead();
  for (const ProcessStudy& each : jobs | std::views::join) {
    if (effect_on(each) > effect_on(*most)) most = &each;
  }
  return *most;
}

RunStudy study_run(const StretchReader& reader, const Questions& questions, size_t most_rows,
                   const Progress& progress) {
  std::vector<const StretchPlan*> plans = in_turns(reader.plans());
  RunStudy run;
  size_t rows = 0;
  size_t chosen = 0;
  while (chosen < plans.size() && (most_rows == 0 || rows < most_rows)) rows += plans[chosen++]->rows;
  run.is_partial = chosen < plans.size();
  plans.resize(chosen);

  std::map<int64_t, Study> studies;
  std::deque<std::pair<const StretchPlan*, std::future<Study>>> running;
  size_t done = 0;
  const auto finish_oldest = [&] {
    studies[running.front().first->process].append(running.front().second.get(), reader.time());
    done += running.front().first->rows;
    running.pop_front();
    if (progress) progress(done, rows);
  };
  const size_t threads = std::min(usable_cores(), kMostThreads);  // one more runs, since they are waited for in order
  for (const StretchPlan* plan : plans) {
    while (running.size() > threads || (!plan->is_first() && !studies.contains(plan->process))) finish_oldest();
    const std::optional<StepPattern> pattern = plan->is_first() ? std::nullopt : studies[plan->process].pattern;
    running.emplace_back(plan, std::async(std::launch::async | std::launch::deferred, [&, plan, pattern] {
                           return study_stretch(reader, *plan, questions, pattern ? &*pattern : nullptr);
                         }));
  }
  while (!running.empty()) finish_oldest();
  std::set<int64_t> launching;
  for (const StretchPlan& plan : reader.plans()) launching.insert(plan.process);
  for (const auto& [process, own] : reader.communication().by_process) {
    if (own.has_peers && !launching.contains(process)) studies[process] = study_host(reader, process, questions);
  }
  run.jobs = group_into_jobs(std::move(studies), reader.communication());
  for (Job& job : run.jobs) join_ranks(job, reader.communication(), questions, run);
  return run;
}

}  // namespace warpglass::analysis::advise
