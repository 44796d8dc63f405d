#include "analysis/timeline/critical_path.h"

#include <fmt/core.h>

#include "analysis/advise/advise.h"
#include "analysis/advise/graph.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;

constexpr size_t kStepBytes = size_t{96} << 20;
constexpr int kMostStretchesOfADenseFrame = 2;

std::string_view kind_of(const advise::Label& label) {
  switch (label.kind) {
    case advise::Kind::kKernel:
      return "kernel";
    case advise::Kind::kCollective:
      return "collective";
    case advise::Kind::kWholeGraph:
      return "graph";
    case advise::Kind::kCopy:
      return label.to_device ? "upload" : label.to_host ? "download" : "copy";
    case advise::Kind::kMemset:
      return "memset";
    default:
      return label.kind == advise::Kind::kSync ? "wait" : "call";
  }
}

TrackKey home_of(int64_t process, const advise::Label& label) {
  if (label.on_gpu()) return {process, Owner::kDevice, label.device, Topic::kStream, label.stream};
  return {process, Owner::kThread, label.thread, Topic::kCalls};
}

}  // namespace

CriticalPath::CriticalPath(const Report& report) : report_(report), steps_(kStepBytes) {}
CriticalPath::~CriticalPath() = default;

void CriticalPath::plan() {
  reader_ = std::make_unique<advise::StretchReader>(report_, advise::Request().events_in_a_stretch);
  for (const advise::StretchPlan& plan : reader_->plans()) stretches_[plan.process].push_back({&plan});
  for (const Table* table :
       {&Kernels::kTable, &Copies::kTable, &Memsets::kTable, &GraphLaunches::kTable, &ApiCalls::kTable}) {
    for (const FrameInfo& info : report_.frames(*table)) {
      const auto found = stretches_.find(info.bounds[table->find("process")].min);
      if (found == stretches_.end()) continue;
      std::vector<Stretch>& own = found->second;
      const Bounds keys = info.bounds[table->find(own.front().plan->by_time ? "start_ns" : "correlation")];
      const auto first =
          std::ranges::upper_bound(own, keys.min, {}, [](const Stretch& each) { return each.plan->keys.end; });
      const auto end =
          std::ranges::upper_bound(own, keys.max, {}, [](const Stretch& each) { return each.plan->keys.start; });
      // A frame of rare events reaches over many stretches, and says little about any one's time.
      for (auto stretch = first; stretch < end; ++stretch) {
        Span& span = end - first <= kMostStretchesOfADenseFrame ? stretch->span : stretch->rough_span;
        span = span.joined(span_of(info));
      }
    }
  }
}

CriticalPath::Steps CriticalPath::follow(const advise::StretchPlan& plan) {
  const advise::Stretch stretch = reader_->read(plan);
  const advise::Graph graph(stretch);
  if (graph.work.empty()) return {};
  advise::Timing timing = advise::without_profiler(graph);
  advise::remove_waits_for_peers(graph, timing);
  std::vector<double> ends;
  advise::retime(graph, timing, ends);

  std::vector<const Label*> labels(stretch.labels.size());
  const Label* const host = pool_.keep(Label{"Work between calls", "host"});
  const Label* const latency = pool_.keep(Label{"Launch latency", "latency"});
  Steps steps;
  // Going back in time, each instant is given away once.
  int64_t now = INT64_MAX;
  const auto add = [&](int64_t start, int64_t end, const Label* label) {
    end = std::min(end, now);
    if (start >= end) return;
    steps.marks.push_back(Mark::of(start, end, label));
    now = start;
  };
  advise::walk_critical_path(graph, timing, ends, [&](uint32_t index, uint32_t edge) {
    const advise::Node& node = graph.nodes[index];
    const advise::Label& own = graph.label(index);
    const Label*& label = labels[graph.labels[index]];
    if (label == nullptr) {
      const std::string name =
          own.kind == advise::Kind::kCopy ? fmt::format("Copy {}", own.name) : std::string(own.name);
      label = pool_.keep(Label{name, kind_of(own), kNull, track_id(home_of(plan.process, own))});
    }
    add(node.start, node.end, label);
    if (const uint32_t from = graph.edges[edge].from; from >= graph.first)
      add(graph.nodes[from].end, node.start, !own.on_gpu() || node.partner == 0 ? host : latency);
  });
  std::ranges::reverse(steps.marks);
  return steps;
}

Drawn CriticalPath::draw(int64_t process, const View& view, int64_t& budget) {
  std::call_once(planned_, [&] { plan(); });
  const auto found = stretches_.find(process);
  if (found == stretches_.end()) return {};
  std::vector<const advise::StretchPlan*> plans;
  int64_t rows = 0;
  for (const Stretch& stretch : found->second) {
    const Span span = stretch.span.start <= stretch.span.end ? stretch.span : stretch.rough_span;
    if (!view.touches(span.start, span.end)) continue;
    plans.push_back(stretch.plan);
    rows += static_cast<int64_t>(stretch.plan->rows);
  }
  if (rows > budget) return {.too_wide = true};
  budget -= rows;

  std::vector<std::shared_ptr<const Steps>> steps(plans.size());
  in_parallel(plans.size(), [&](size_t turn) {
    steps[turn] = steps_.get(plans[turn], [&] { return std::make_shared<const Steps>(follow(*plans[turn])); });
  });
  Merger<Mark> merger(view.shift);
  int64_t covered = INT64_MIN;  // the end of one stretch overlaps the beginning of the next
  for (const auto& each : steps) {
    for (const Mark& mark : each->marks) {
      if (mark.start < covered) continue;
      covered = mark.end;
      if (view.touches(mark.start, mark.end)) merger.add(mark);
    }
  }
  return {std::move(merger).take()};
}

}  // namespace warpglass::analysis::timeline
