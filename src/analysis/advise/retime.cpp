#include <unordered_map>

#include "analysis/advise/graph.h"

namespace warpglass::analysis::advise {
namespace {

// What tracing adds to a launch's call. It cannot be measured from within a run, so this is from docs/benchmarks.md.
constexpr double kTracedCallNs = 1400;

// Never below 0, and a lag that is below 0 stays.
void take(double& time, double part) { time -= std::clamp(part, 0.0, std::max(time, 0.0)); }

// A launch that was measured may have run instrumented, so it takes the mean of its class's others.
void restore_measured(const Graph& graph, Timing& timing) {
  std::unordered_map<int64_t, std::pair<double, double>> others;  // by class: their time and their number
  for (const Label& label : graph.stretch->labels) {
    if (label.measured) others[label.launch_class];
  }
  if (others.empty()) return;
  for (const uint32_t node : graph.work) {
    const auto found = others.find(graph.label(node).launch_class);
    if (found == others.end() || graph.label(node).measured) continue;
    found->second.first += timing.durations[node];
    ++found->second.second;
  }
  for (const uint32_t node : graph.work) {
    if (!graph.label(node).measured) continue;
    const auto [time, count] = others[graph.label(node).launch_class];
    if (count > 0) timing.durations[node] = time / count;
  }
}

}  // namespace

void retime(const Graph& graph, const Timing& timing, std::vector<double>& ends) {
  ends.resize(graph.nodes.size());
  ends[0] = 0;
  uint32_t edge = 0;
  for (size_t node = 1; node < ends.size(); ++node) {
    double start = ends[graph.edges[edge].from] + timing.lags[edge];
    for (const uint32_t last = graph.edges_end[node]; ++edge < last;)
      start = std::max(start, ends[graph.edges[edge].from] + timing.lags[edge]);
    ends[node] = start + timing.durations[node];
  }
}

Extent steady_extent(const Graph& graph, const Timing& timing, const std::vector<double>& ends) {
  Extent extent{-Timing::kCut, Timing::kCut};
  for (const uint32_t node : graph.steady_work())
    extent = {std::min(extent.start, ends[node] - timing.durations[node]), std::max(extent.end, ends[node])};
  return extent;
}

Timing without_profiler(const Graph& graph) {
  Timing timing = graph.recorded;
  const auto foreign = [&](int64_t start, int64_t end) {
    return static_cast<double>(graph.stretch->foreign(start, end));
  };
  const bool has_foreign = !graph.stretch->profiler.empty() || graph.stretch->windows != nullptr;
  for (uint32_t node = 1; node < graph.nodes.size(); ++node) {
    const Node& recorded = graph.nodes[node];
    if (!graph.label(node).on_gpu()) {
      double& duration = timing.durations[node];
      if (has_foreign) {
        const Span gap = graph.gap_before(node);
        take(timing.lags[graph.first_edge(node)], foreign(gap.start, gap.end));
        take(duration, foreign(recorded.start, recorded.end));
      }
      if (recorded.partner != 0) take(duration, std::min(kTracedCallNs, duration / 2));
      continue;
    }
    if (!has_foreign) continue;
    for (const uint32_t edge : graph.edges_of(node)) {
      double& lag = timing.lags[edge];
      if (lag > kUsualLaunchNs)
        take(lag, std::min(foreign(graph.nodes[graph.edges[edge].from].end, recorded.start), lag - kUsualLaunchNs));
    }
  }
  restore_measured(graph, timing);
  return timing;
}

double remove_waits_for_peers(const Graph& graph, Timing& timing) {
  const Communication& communication = *graph.stretch->communication;
  if (!communication.has_peers) return 0;
  double removed = 0;
  for (const uint32_t node : graph.steady()) {
    const Label& label = graph.label(node);
    if (label.on_gpu() && label.kind != Kind::kCollective) continue;
    const Span span = label.on_gpu() ? Span{graph.nodes[node].start, graph.nodes[node].end} : graph.gap_before(node);
    const int64_t waited = label.on_gpu() ? communication.wait_in_kernel(span.start)
                                          : communication.host_waits.within(span.start, span.end);
    take(label.on_gpu() ? timing.durations[node] : timing.lags[graph.first_edge(node)], static_cast<double>(waited));
    removed += static_cast<double>(waited);
  }
  return removed;
}

}  // namespace warpglass::analysis::advise
