#include "analysis/advise/study.h"

#include <set>
#include <unordered_map>
#include <utility>

#include "analysis/advise/run_rules.h"

namespace warpglass::analysis::advise {
namespace {

// No fix makes a kernel shorter than this.
constexpr double kShortestKernelNs = 2000;
constexpr double kLeastHostShare = 0.005;
constexpr double kOutlierAbove = 1.5;  // times a long step
constexpr size_t kMostOutliers = 5;
constexpr size_t kMostPathNames = 4096;

void keep_slowest(std::vector<Step>& steps) {
  std::ranges::stable_sort(steps, std::greater(), &Step::ns);
  steps.resize(std::min(steps.size(), kMostOutliers));
}

std::string_view kind_on_path(const Label& label) {
  constexpr auto kKinds = std::to_array<std::string_view>({"kernel", "communication", "graph", "copy", "memset"});
  return label.on_gpu() ? kKinds.at(static_cast<size_t>(label.kind)) : "call";
}

class Student {
 public:
  Student(const StretchReader& reader, const StretchPlan& plan, const Questions& questions)
      : reader_(reader), plan_(plan), questions_(questions), stretch_(reader.read(plan)), graph_(stretch_) {}

  Study study(const StepPattern* pattern) {
    if (graph_.work.empty()) return {};
    base_ = without_profiler(graph_);
    retime(graph_, base_, ends_);
    count_steps(pattern);
    result_.operations = std::ssize(graph_.steady_work());
    result_.split = split_time(graph_);
    Extent extent = steady_extent(graph_, base_, ends_);
    result_.expected_ns = extent.ns();
    result_.has_peers = stretch_.communication->has_peers;
    result_.waited_ns = remove_waits_for_peers(graph_, base_);
    if (result_.waited_ns > 0) extent = extent_of(base_);
    result_.alone_ns = extent.ns();
    if (result_.has_peers) base_legs_ = legs_of(graph_, base_, ends_, 1);
    follow_critical_path(extent);
    result_.retimed_ns = time_of(graph_.recorded);
    try_run_rules();
    try_kernel_fixes();
    try_what_ifs();
    if (result_.has_peers) {
      journey_.legs.push_back(base_legs_);
      result_.journeys.push_back(std::move(journey_));
    }
    return std::move(result_);
  }

 private:
  Extent extent_of(const Timing& timing) {
    retime(graph_, timing, ends_);
    return steady_extent(graph_, timing, ends_);
  }
  double time_of(const Timing& timing) { return extent_of(timing).ns(); }

  void count_steps(const StepPattern* pattern) {
    std::vector<uint32_t> beginnings;
    if (pattern != nullptr) {
      result_.pattern = *pattern;
      beginnings = step_beginnings(graph_, *pattern);
    } else if (auto found = plan_.is_first() ? find_steps(graph_, base_, ends_) : std::nullopt) {
      result_.pattern = found->pattern;
      beginnings = std::move(found->beginnings);
      graph_.first = beginnings.front();
    } else {
      return;
    }
    const auto start_of = [&](uint32_t node) { return ends_[node] - base_.durations[node]; };
    const int64_t before = pattern == nullptr ? result_.pattern->warm_up_steps : 0;
    result_.steps = std::ssize(beginnings);
    for (size_t index = 1; index < beginnings.size(); ++index) {
      const uint32_t first = beginnings[index - 1];
      const double ns = start_of(beginnings[index]) - start_of(first);
      if (ns > kOutlierAbove * result_.pattern->long_ns)
        result_.outliers.push_back({before + static_cast<int64_t>(index), graph_.nodes[first].start, ns});
    }
    keep_slowest(result_.outliers);
  }

  void follow_critical_path(const Extent& extent) {
    std::vector<PathShare> by_label(stretch_.labels.size());
    for (const uint32_t node : graph_.steady_work()) by_label[graph_.labels[node]].all_ns += base_.durations[node];
    // Going back in time, each instant is given away once, also where a lag below 0 lets two nodes overlap.
    const double origin = extent.start;
    double now = extent.end;
    const auto back_to = [&](double time) {
      const double later = std::exchange(now, std::min(std::max(time, origin), now));
      return later - now;
    };
    double host_ns = 0;
    double launch_ns = 0;
    walk_critical_path(graph_, base_, ends_, [&](uint32_t node, uint32_t edge) {
      by_label[graph_.labels[node]].on_path_ns += back_to(ends_[node] - base_.durations[node]);
      const bool on_host = !graph_.label(node).on_gpu() || graph_.nodes[node].partner == 0;
      (on_host ? host_ns : launch_ns) += back_to(ends_[graph_.edges[edge].from]);
    });
    host_on_path_ns_ = host_ns;
    result_.path[{"host", "work between calls"}].on_path_ns = host_ns;
    result_.path[{"launch", "latency"}].on_path_ns = launch_ns;
    result_.path[{"warm-up", "work still queued"}].on_path_ns = back_to(origin);

    std::map<std::pair<std::string_view, std::string_view>, PathShare> by_name;
    for (size_t index = 0; index < by_label.size(); ++index) {
      const Label& label = stretch_.labels[index];
      if (by_label[index].on_path_ns <= 0 && by_label[index].all_ns <= 0) continue;
      if (!label.on_gpu()) host_on_path_ns_ += by_label[index].on_path_ns;
      PathShare& share = by_name[{kind_on_path(label), label.name}];
      share.on_path_ns += by_label[index].on_path_ns;
      share.all_ns += by_label[index].all_ns;
      if (label.kind == Kind::kKernel && by_label[index].on_path_ns > 0)
        result_.path_by_class[label.launch_class] += by_label[index].on_path_ns;
    }
    for (const auto& [key, share] : by_name) result_.path[{key.first, std::string(key.second)}] = share;
  }

  // The time that the stretch takes with the change, given that it took `before_ns`.
  double time_with(const Change& change, double before_ns) {
    if (change.is_empty()) return before_ns;
    const double ns = time_of(change.timing());
    if (!change.adds_overlap) return ns;
    if (!capacity_ns_) capacity_ns_ = capacity_ns(graph_, base_);
    return std::min(std::max(ns, *capacity_ns_) + change.ramp_ns, before_ns);
  }

  // It follows time_with(), whose times it takes.
  void answer(const Change& change, double before_ns, double after_ns) {
    if (result_.has_peers) {
      const size_t baseline = questions_.baseline_of(result_.effects.size());
      auto legs = baseline < journey_.legs.size() ? journey_.legs[baseline] : base_legs_;
      if (!change.is_empty()) {
        const double timed_ns = steady_extent(graph_, change.timing(), ends_).ns();
        legs = legs_of(graph_, change.timing(), ends_, timed_ns > 0 ? after_ns / timed_ns : 1);
      }
      journey_.legs.push_back(std::move(legs));
    }
    result_.effects.push_back(change.effect());
    result_.effects.back().saved_ns = before_ns - after_ns;
  }

  void try_run_rules() {
    struct Outcome {
      Timing timing;
      double ns;
    };
    std::map<std::string_view, Outcome> outcomes;
    for (const RunRule& rule : run_rules()) {
      const auto earlier = outcomes.find(rule.after);
      const double before_ns = earlier == outcomes.end() ? result_.alone_ns : earlier->second.ns;
      Change change(graph_, earlier == outcomes.end() ? base_ : earlier->second.timing);
      change.adds_overlap = earlier != outcomes.end();
      if (!rule.speeds_host_only || host_on_path_ns_ > kLeastHostShare * result_.alone_ns) rule.try_fix(change);
      const double ns = time_with(change, before_ns);
      answer(change, before_ns, ns);
      if (!change.is_empty() && std::ranges::count(run_rules(), rule.id, &RunRule::after) > 0)
        outcomes[rule.id] = {change.take_timing(), ns};
    }
  }

  void try_kernel_fixes() {
    if (questions_.faults.empty()) return;
    std::unordered_map<int64_t, std::vector<uint32_t>> launches;  // of the classes for which a fix could pay
    const auto key_of = [](const KernelFault& fault) { return class_key(fault.group->id, fault.group->name); };
    for (const KernelFault& fault : questions_.faults) launches[key_of(fault)];
    std::vector<std::vector<uint32_t>*> by_label(stretch_.labels.size());
    for (size_t index = 0; index < by_label.size(); ++index) {
      const auto found = launches.find(stretch_.labels[index].launch_class);
      if (found != launches.end() && stretch_.labels[index].kind == Kind::kKernel) by_label[index] = &found->second;
    }
    for (const uint32_t node : graph_.steady_work()) {
      if (by_label[graph_.labels[node]] != nullptr) by_label[graph_.labels[node]]->push_back(node);
    }
    for (const KernelFault& fault : questions_.faults) {
      Change change(graph_, base_);
      const std::vector<uint32_t>& nodes = launches[key_of(fault)];
      const double factor = fault.id == "small_grid" ? shared_among_streams(fault.factor, nodes) : fault.factor;
      const bool may_pay = factor < 1 && result_.path_by_class.contains(key_of(fault));
      change.adds_overlap = fault.id == "small_grid";  // its blocks would take the SMs that other streams use now
      for (const uint32_t node : nodes) {
        const double ns = base_.durations[node];
        change.blame(node, ns);
        if (may_pay) change.shorten(node, ns - std::max(ns * factor, kShortestKernelNs));
      }
      answer(change, result_.alone_ns, time_with(change, result_.alone_ns));
    }
  }

  // A small grid in each of several streams is meant to fill the GPU together with the others.
  double shared_among_streams(double factor, std::span<const uint32_t> launches) const {
    std::set<int64_t> streams;
    for (const uint32_t node : launches) streams.insert(graph_.label(node).stream);
    return factor * static_cast<double>(streams.size());
  }

  void speed_up(Change& change, const WhatIf& what_if) const {
    std::unordered_map<const char*, bool> known;
    const auto matches = [&](std::string_view text) {
      if (text.empty()) return false;
      const auto [entry, is_new] = known.try_emplace(text.data());
      if (is_new) entry->second = what_if.pattern.matches(text);
      return entry->second;
    };
    std::vector<bool> chosen;
    for (const Label& label : stretch_.labels)
      chosen.push_back(matches(label.range_path) || (label.on_gpu() && matches(label.name)));
    const std::map<int64_t, Intervals> ranges =
        reader_.ranges(plan_.process, {graph_.nodes.front().start, result_.split.span.end}, what_if.pattern);
    const std::vector<const Intervals*> lent = lent_ranges(ranges);
    for (const uint32_t node : graph_.steady()) {
      double matched = 0;
      const bool on_gpu = graph_.label(node).on_gpu();
      if (chosen[graph_.labels[node]] || lent[on_gpu ? graph_.nodes[node].partner : node] != nullptr) {
        matched = change.timing().durations[node];
        change.duration(node) /= what_if.speedup;
      }
      if (!ranges.empty() && !on_gpu) {
        const Span gap = graph_.gap_before(node);
        const double in_ranges = lent[node] == nullptr ? gap_inside(ranges, node)
                                                       : static_cast<double>(lent[node]->within(gap.start, gap.end));
        const double inside = std::min(in_ranges, std::max(change.gap(node), 0.0));
        if (inside > 0) change.lag(graph_.first_edge(node)) -= inside - inside / what_if.speedup;
        matched += inside;
      }
      if (matched > 0) change.blame(node, matched);
    }
  }

  // For each call of a thread that has none of these ranges: those of the thread that handed over to it, if it is made
  // inside one. PyTorch's backward pass runs so.
  std::vector<const Intervals*> lent_ranges(const std::map<int64_t, Intervals>& ranges) const {
    std::vector<const Intervals*> lent(graph_.nodes.size());
    if (ranges.empty()) return lent;
    for (const uint32_t call : graph_.steady_calls()) {
      const uint32_t from = graph_.edges[graph_.first_edge(call)].from;
      if (ranges.contains(graph_.label(call).thread) || graph_.label(from).on_gpu()) continue;
      const auto own = ranges.find(graph_.label(from).thread);
      const Intervals* lender = own == ranges.end() ? lent[from] : &own->second;
      const int64_t start = graph_.nodes[call].start;
      if (lender != nullptr && lender->within(start, start + 1) > 0) lent[call] = lender;
    }
    return lent;
  }

  // The host's work before a call is on its thread, or on the one that handed over to it.
  double gap_inside(const std::map<int64_t, Intervals>& ranges, uint32_t call) const {
    const Span gap = graph_.gap_before(call);
    int64_t inside = 0;
    for (const uint32_t node : {call, graph_.edges[graph_.first_edge(call)].from}) {
      const auto own = ranges.find(graph_.label(node).thread);
      if (own != ranges.end()) inside = std::max(inside, own->second.within(gap.start, gap.end));
    }
    return static_cast<double>(inside);
  }

  void try_what_ifs() {
    Change together(graph_, base_);
    for (const WhatIf& what_if : questions_.what_ifs) {
      Change change(graph_, base_);
      speed_up(change, what_if);
      answer(change, result_.alone_ns, time_with(change, result_.alone_ns));
      if (questions_.what_ifs.size() > 1) speed_up(together, what_if);
    }
    if (questions_.what_ifs.size() > 1) answer(together, result_.alone_ns, time_with(together, result_.alone_ns));
  }

  const StretchReader& reader_;
  const StretchPlan& plan_;
  const Questions& questions_;
  const Stretch stretch_;
  Graph graph_;
  Timing base_;
  std::vector<double> ends_;  // of the last re-timing
  double host_on_path_ns_ = 0;
  std::optional<double> capacity_ns_;
  std::shared_ptr<const Legs> base_legs_;
  Journey journey_;
  Study result_;
};

}  // namespace

size_t Questions::of_fault(size_t index) const { return run_rules().size() + index; }

size_t Questions::baseline_of(size_t question) const {
  const std::span<const RunRule> rules = run_rules();
  if (question >= rules.size() || rules[question].after.empty()) return size();
  return std::ranges::find(rules, rules[question].after, &RunRule::id) - rules.begin();
}

void Study::append(const Study& later, const RecordedTime& time) {
  if (later.empty()) return;
  if (empty()) {
    *this = later;
    return;
  }
  // Each stretch is timed from its own first work, so what lies between two is taken as it was recorded.
  const Span between{split.span.end, later.split.span.start};
  const int64_t unrecorded =
      between.end > between.start ? between.end - between.start - time.part_of(between.start, between.end) : 0;
  const auto gap = static_cast<double>(std::max(between.end - between.start, between.end - later.split.span.end));
  split.append(later.split, unrecorded);
  retimed_ns += gap + later.retimed_ns;
  expected_ns += gap - static_cast<double>(unrecorded) + later.expected_ns;
  alone_ns += gap - static_cast<double>(unrecorded) + later.alone_ns;
  waited_ns += later.waited_ns;
  operations += later.operations;
  for (const Journey& journey : later.journeys)
    journeys.emplace_back(journey).after_ns = gap - static_cast<double>(unrecorded);

  for (Step step : later.outliers) {
    step.number += steps + (pattern ? pattern->warm_up_steps : 0);
    outliers.push_back(step);
  }
  keep_slowest(outliers);
  steps += later.steps;

  for (const auto& [key, share] : later.path) {
    if (path.size() >= kMostPathNames && !path.contains(key)) continue;
    path[key].on_path_ns += share.on_path_ns;
    path[key].all_ns += share.all_ns;
  }
  for (const auto& [key, ns] : later.path_by_class) {
    if (path_by_class.size() < kMostPathNames || path_by_class.contains(key)) path_by_class[key] += ns;
  }
  for (size_t index = 0; index < effects.size(); ++index) effects[index].add(later.effects[index]);
}

Study study_stretch(const StretchReader& reader, const StretchPlan& plan, const Questions& questions,
                    const StepPattern* pattern) {
  return Student(reader, plan, questions).study(pattern);
}

Study study_host(const StretchReader& reader, int64_t process, const Questions& questions) {
  const Communication& own = reader.communication().by_process.at(process);
  const Span span = own.active;
  if (span.end <= span.start) return {};
  const auto recorded = [&](int64_t start, int64_t end) { return reader.time().part_of(start, end); };
  Study study{.has_peers = true, .is_host_only = true};
  study.split.span = span;
  auto& parts = study.split.ns;
  parts[TimeSplit::kUnrecorded] = span.end - span.start - recorded(span.start, span.end);
  parts[TimeSplit::kCommunication] =
      std::min(own.host_calls.within(span.start, span.end), recorded(span.start, span.end));
  parts[TimeSplit::kHostWork] = recorded(span.start, span.end) - parts[TimeSplit::kCommunication];
  study.retimed_ns = static_cast<double>(span.end - span.start);
  study.expected_ns = static_cast<double>(recorded(span.start, span.end));
  study.waited_ns = std::min(static_cast<double>(own.host_waits.within(span.start, span.end)), study.expected_ns);
  study.alone_ns = study.expected_ns - study.waited_ns;
  const auto host_ns = static_cast<double>(parts[TimeSplit::kHostWork]);
  study.path[{"host", "work between calls"}].on_path_ns = host_ns;
  study.path[{"communication", "MPI calls, less waiting"}].on_path_ns = study.alone_ns - host_ns;

  const auto own_ns = [&](int64_t start, int64_t end) { return static_cast<double>(recorded(start, end)); };
  study.effects.resize(questions.size());
  Journey& journey = study.journeys.emplace_back();
  journey.legs.assign(questions.size() + 1, host_legs(own, own_ns));

  std::vector<std::map<int64_t, Intervals>> ranges;  // for each what-if
  for (const WhatIf& what_if : questions.what_ifs) ranges.push_back(reader.ranges(process, span, what_if.pattern));
  for (size_t question = questions.of_what_if(0); question < questions.size(); ++question) {
    const size_t asked = question - questions.of_what_if(0);
    Effect& effect = study.effects[question];
    journey.legs[question] = host_legs(own, [&](int64_t start, int64_t end) {
      const double before_ns = own_ns(start, end);
      double ns = before_ns;
      for (size_t index = 0; index < ranges.size(); ++index) {
        if (index != asked && asked < ranges.size()) continue;
        int64_t most = 0;  // of any thread
        for (const auto& [thread, intervals] : ranges[index]) most = std::max(most, intervals.within(start, end));
        const double inside = std::min(static_cast<double>(most), ns);
        ns -= inside - inside / questions.what_ifs[index].speedup;
        effect.ns += inside;
        effect.count += inside > 0 ? 1 : 0;
      }
      effect.saved_ns += before_ns - ns;
      return ns;
    });
  }
  return study;
}

}  // namespace warpglass::analysis::advise
