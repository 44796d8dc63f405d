#include "analysis/advise/advise.h"

#include <set>

#include "analysis/advise/places.h"
#include "analysis/advise/rank_rules.h"
#include "analysis/advise/run_rules.h"
#include "analysis/advise/tables.h"
#include "base/error.h"
#include "base/units.h"
#include "metrics/names.h"
#include "report/import_tables.h"
#include "report/job/jobs.h"
#include "report/job_tables.h"
#include "report/rank_list.h"
#include "report/source_tables.h"

namespace warpglass::analysis::advise {
namespace {

using namespace report;

// Of the steady time: what a fix must save to be listed, and what a kernel must take to be worth a word or counters.
constexpr double kLeastShare = 0.01;
constexpr double kNotableShare = 0.05;
// Of a straggler's saving. Starvation that costs more is that of the other ranks too.
constexpr double kMostAbsorbed = 1.5;
// Each fault costs a re-timing of the run.
constexpr size_t kMostClasses = 200;
constexpr size_t kMostFaults = 24;

template <class Key>
Key heaviest(const std::map<Key, double>& places, const Key& none) {
  const auto found = std::ranges::max_element(places, {}, [](const auto& place) { return place.second; });
  return found == places.end() ? none : found->first;
}

// A class of an imported list of counters has no timeline, and perhaps no duration either.
std::optional<double> time_of(const LaunchClass& group) {
  const auto duration = group.metrics.find(metrics::kDuration);
  return group.time_ns || duration == group.metrics.end() ? group.time_ns : duration->second.total;
}

// `options` end in a space.
std::string command_to_record_again(const Report& report, std::string_view options) {
  const std::vector<Recordings::Row> recordings = report.rows<Recordings>();
  const bool is_ours = report.frames(Imports::kTable).empty() && !recordings.empty() && !recordings[0].command.empty();
  const bool keeps_mpi = !report.frames(MpiRanks::kTable).empty() && !options.starts_with("--trace");
  std::set<int64_t> launched;  // ranks that each had a `record` of their own
  for (const JobParts::Row& part : report.rows<JobParts>()) {
    if (is_rank(part.rank)) launched.insert(part.rank);
  }
  return fmt::format("{}warpglass record {}{}-- {}",
                     launched.size() > 1 ? fmt::format("mpirun -n {} ", *launched.rbegin() + 1) : "",
                     keeps_mpi ? "--trace mpi,cuda,nvtx " : "", options, is_ours ? recordings[0].command : "PROGRAM");
}

class Adviser {
 public:
  Adviser(const Report& report, const Request& request)
      : report_(report), request_(request), places_(report), questions_{.what_ifs = request.what_ifs} {}

  Advice advise() {
    kernels_ = read_kernels(report_, request_.progress);
    find_faults();
    const StretchReader reader(report_, request_.events_in_a_stretch);
    run_ = study_run(reader, questions_, request_.most_events, request_.progress);
    check_what_ifs();
    add_tables(run_, questions_, reader.time(), advice_);
    if (run_.jobs.empty()) {
      add_faults_without_timeline();
    } else {
      add_run_findings();
      add_rank_findings(reader);
      add_kernel_findings();
    }
    std::ranges::stable_sort(advice_.findings, std::greater(), &Finding::saving_ns);
    add_ranks(reader.members());
    add_gaps();
    std::ranges::copy(reader.communication().doubts, std::back_inserter(advice_.warnings));
    add_warnings();
    return std::move(advice_);
  }

 private:
  void find_faults() {
    std::vector<KernelFault>& faults = questions_.faults;
    for (const LaunchClass& group : kernels_.classes | std::views::take(kMostClasses)) {
      if (group.is_graph || is_collective_kernel(group.name)) continue;
      std::ranges::move(kernel_faults(kernels_, Readings(kernels_, group, catalog_)), std::back_inserter(faults));
    }
    const auto most_gain = [](const KernelFault& fault) {
      return time_of(*fault.group).value_or(0) * (fault.factor < 1 ? 1 - fault.factor : kLeastShare / kNotableShare);
    };
    // The timeline's own durations may be of a start-up that is left out, so this only drops the hopeless.
    std::erase_if(faults,
                  [&](const KernelFault& fault) { return most_gain(fault) < kLeastShare / 4 * kernels_.gpu_time_ns; });
    std::ranges::stable_sort(faults, std::greater(), most_gain);
    if (faults.size() > kMostFaults) faults.erase(faults.begin() + kMostFaults, faults.end());
  }

  void check_what_ifs() const {
    for (size_t index = 0; index < questions_.what_ifs.size(); ++index) {
      const size_t question = questions_.of_what_if(index);
      const auto is_touched = [&](const ProcessStudy& each) { return each.study.effects[question].count > 0; };
      if (std::ranges::any_of(run_.jobs | std::views::join, is_touched)) continue;
      throw Error("--what-if: '{}' matches no kernel, copy or range after the warm-up; `warpglass stats` lists them",
                  questions_.what_ifs[index].text);
    }
  }

  bool has_several_processes() const { return run_.jobs.size() > 1 || run_.jobs.front().size() > 1; }

  Finding& add(std::string_view id, std::string_view title, double saving_ns, const ProcessStudy& where) {
    return advice_.findings.emplace_back(Finding{.id = id,
                                                 .title = title,
                                                 .saving_ns = saving_ns,
                                                 .share = saving_ns / run_.expected_ns(),
                                                 .process = has_several_processes() ? where.process : kNull});
  }

  bool is_worth_listing(double saving_ns, double least_share = kLeastShare) const {
    return saving_ns > 0 && saving_ns >= least_share * run_.expected_ns();
  }

  void add_run_findings() {
    for (size_t question = 0; question < run_rules().size(); ++question) {
      const RunRule& rule = run_rules()[question];
      const ProcessStudy& where = run_.most_affected(question);
      const Effect& effect = where.study.effects[question];
      if (effect.ns <= 0 || !is_worth_listing(run_.saved_ns(question), std::max(rule.least_share, kLeastShare)))
        continue;
      Finding& finding = add(rule.id, rule.title, run_.saved_ns(question), where);
      finding.evidence = rule.evidence(effect);
      finding.change = rule.advice;
      finding.range = heaviest<std::string>(effect.ranges, "");
      finding.name = heaviest<std::string>(effect.names, "");
      if (!effect.stacks.empty()) finding.source = places_.of_stack(heaviest(effect.stacks, kNull));
      lacks_stacks_ |= effect.stacks.empty() && rule.id != "throttling";
    }
  }

  // A rank that is late through its host's work also starves its GPU, and one fix mends both.
  void absorb_starvation(Finding& straggler) {
    const auto starved = std::ranges::find(advice_.findings, "starved", &Finding::id);
    if (starved == advice_.findings.end() || starved->process != straggler.process ||
        *starved->saving_ns > kMostAbsorbed * *straggler.saving_ns)
      return;
    straggler.evidence += " Its GPU is starved meanwhile. " + starved->evidence;
    if (straggler.name.empty()) std::tie(straggler.name, straggler.range) = std::tie(starved->name, starved->range);
    straggler.source = starved->source;
    is_starved_ = true;
    advice_.findings.erase(starved);
  }

  void add_rank_findings(const StretchReader& reader) {
    for (Finding& finding : rank_findings(run_, reader, kLeastShare * run_.expected_ns())) {
      finding.share = *finding.saving_ns / run_.expected_ns();
      if (finding.id == "straggler") absorb_starvation(finding);
      advice_.findings.push_back(std::move(finding));
    }
    if (reader.communication().is_abridged) {
      advice_.warnings.push_back(
          {"ranks_not_joined",
           "the ranks meet too often to follow, so they are joined only at their ends: waits that "
           "move from rank to rank are not seen"});
    }
  }

  void add_ranks(const ranks::Members& members) {
    for (Finding& finding : advice_.findings) {
      const int32_t member = members.have_ranks() ? members.of_process(finding.process) : ranks::Members::kNone;
      if (member != ranks::Members::kNone && members[member].rank != finding.process)
        finding.rank = members[member].rank;
    }
  }

  // Of the steady time, on the critical path.
  double share_of(const LaunchClass& group) const {
    double ns = 0;
    for (const Job& job : run_.jobs) {
      const auto found = job.front().study.path_by_class.find(class_key(group.id, group.name));
      if (found != job.front().study.path_by_class.end()) ns += found->second;
    }
    return ns / run_.expected_ns();
  }

  void describe(const KernelFault& fault, Finding& finding) {
    finding.evidence = fault.evidence;
    finding.change = fault.advice;
    finding.name = fault.group->name;
    finding.source = places_.of_fault(fault);
  }

  void add_kernel_findings() {
    for (size_t index = 0; index < questions_.faults.size(); ++index) {
      const KernelFault& fault = questions_.faults[index];
      const size_t question = questions_.of_fault(index);
      const double saving_ns = run_.saved_ns(question);
      if (fault.factor < 1 ? !is_worth_listing(saving_ns) : !(share_of(*fault.group) >= kNotableShare)) continue;
      const ProcessStudy& where = run_.most_affected(question);
      const Effect& effect = where.study.effects[question];
      Finding& finding = add(fault.id, fault.title, saving_ns, where);
      describe(fault, finding);
      finding.evidence +=
          fmt::format(" It takes {} in {}.", format_duration(effect.ns), counted(effect.count, "launch", "launches"));
      finding.range = heaviest<std::string>(effect.ranges, "");
      lacks_lines_ |=
          fault.factor < 1 && fault.id != "small_grid" && fault.id != "tail_wave" && fault.id != "occupancy";
    }
  }

  // There is no graph, so a kernel's saving is taken to be the run's.
  void add_faults_without_timeline() {
    for (const KernelFault& fault : questions_.faults) {
      Finding& finding = advice_.findings.emplace_back(Finding{.id = fault.id, .title = fault.title});
      if (const std::optional<double> ns = time_of(*fault.group)) finding.saving_ns = *ns * (1 - fault.factor);
      describe(fault, finding);
    }
  }

  void add_gap(std::string what, std::string_view options, bool needs_counters) {
    for (const Notes::Row& note : report_.rows<Notes>()) {
      if (!needs_counters || (note.code != "counters_forbidden" && note.code != "counters_failed")) continue;
      advice_.gaps.push_back(
          {what + " The machine that made this report refused them: `warpglass doctor` there says why."});
      return;
    }
    advice_.gaps.push_back({std::move(what), command_to_record_again(report_, options)});
  }

  void add_gaps() {
    if (run_.jobs.empty()) {
      add_gap("There is no timeline of GPU work.", "", false);
      return;
    }
    if (run_.lead().study.is_host_only && kernels_.classes.empty()) {
      if (std::ranges::any_of(advice_.findings,
                              [](const Finding& each) { return each.id == "straggler" && each.name.empty(); }))
        add_gap("What the slow rank does takes ranges in the program, or CPU samples.",
                "--trace mpi,openmp,nvtx --cpu ", false);
      return;
    }
    double unmeasured = 0;
    for (const LaunchClass& group : kernels_.classes | std::views::take(kMostClasses)) {
      if (!group.is_graph && !is_fully_measured(Readings(kernels_, group, catalog_))) unmeasured += share_of(group);
    }
    if (unmeasured >= 2 * kNotableShare) {
      add_gap(
          fmt::format("Kernels that are {:.0f}% of the critical path lack the counters that show faults inside them.",
                      100 * std::min(unmeasured, 1.0)),
          "--counters=full --source ", true);
    } else if (lacks_lines_ && report_.frames(GpuFunctions::kTable).empty()) {
      add_gap("Source lines in kernels take PC samples, and code compiled with -lineinfo.", "--counters=full --source ",
              true);
    }
    if ((is_starved_ || std::ranges::count(advice_.findings, "starved", &Finding::id) > 0) &&
        report_.frames(CpuSamples::kTable).empty()) {
      add_gap("What the host does while the GPU idles takes CPU samples.", "--cpu --stacks ", false);
    } else if (lacks_stacks_) {
      add_gap("Source lines of calls take their stacks.", "--stacks ", false);
    }
    if (report_.frames(ApiCalls::kTable).empty())
      add_gap("There are no CUDA calls, so every gap between GPU work counts as the host's.", "", false);
  }

  void add_warnings() {
    if (run_.is_partial) {
      advice_.warnings.push_back({"advice_partial", "the advice is from the beginning of the run only", true});
    }
    if (!run_.jobs.empty() && !report_.frames(Imports::kTable).empty() && !report_.frames(ApiCalls::kTable).empty()) {
      advice_.warnings.push_back(
          {"foreign_overhead",
           "the cost of the profiler that wrote this trace is not known, and counts as the host's "
           "work; savings on the host may be too high"});
    }
  }

  const Report& report_;
  const Request& request_;
  const metrics::Catalog catalog_;
  Places places_;
  RunKernels kernels_;
  Questions questions_;
  RunStudy run_;
  Advice advice_;
  bool is_starved_ = false;  // as part of another finding
  bool lacks_stacks_ = false;
  bool lacks_lines_ = false;
};

}  // namespace

Advice advise(const Report& report, const Request& request) {
  require_one_job(report, "advice");
  return Adviser(report, request).advise();
}

}  // namespace warpglass::analysis::advise
