// The dependency graph of a stretch, and what it gives when its times are changed.
#pragma once

#include <limits>
#include <ranges>
#include <vector>

#include "analysis/advise/stretch.h"

namespace warpglass::analysis::advise {

// From the end of one piece of work to the start of the next in a full stream, and from the end of a call to the start
// of its work on an idle GPU. They are taken for the edges whose own delay was hidden by a later one.
constexpr int64_t kUsualGapNs = 1000;
constexpr int64_t kUsualLaunchNs = 2500;

enum class Reason : uint8_t {
  kOrder,            // of a thread's calls, or of a stream's work
  kLaunch,           // work follows its call
  kEvent,            // a stream waits for an event
  kWait,             // the host waits for work
  kFullQueue,        // a call waits for room in the GPU's queue
  kDefaultWaits,     // work in the legacy default stream waits for the other streams
  kWaitsForDefault,  // and they for it
  kInferred,         // work began just as other work ended, and nothing else held it back
};

struct Edge {
  uint32_t from;
  Reason reason;
};

// A call, less any time that it waited; or a piece of GPU work. A blocking copy's call is two, around the copy.
struct Node {
  int64_t start;  // as recorded
  int64_t end;
  uint32_t partner;  // work's call, or a call's first work; 0 without one
};

// A node starts when the last of its edges allows: the end of `from`, plus the edge's lag.
struct Timing {
  static constexpr double kCut = -std::numeric_limits<double>::infinity();

  std::vector<double> durations;  // by node
  std::vector<double> lags;       // by edge
};

// Edges lead from earlier nodes to later ones, and node 0 is the origin. A node's first edge is never cut: a call's
// comes from the call before, and its lag is the host's work in between.
struct Graph {
  explicit Graph(const Stretch& of);

  const Label& label(uint32_t node) const { return stretch->labels[labels[node]]; }
  uint32_t first_edge(uint32_t node) const { return edges_end[node - 1]; }
  auto edges_of(uint32_t node) const { return std::views::iota(first_edge(node), edges_end[node]); }
  // The nodes that are analysed.
  auto steady() const { return std::views::iota(first, static_cast<uint32_t>(nodes.size())); }
  std::span<const uint32_t> steady_work() const { return {std::ranges::lower_bound(work, first), work.end()}; }
  std::span<const uint32_t> steady_calls() const { return {std::ranges::lower_bound(calls, first), calls.end()}; }
  // The host's work before a call, as recorded.
  Span gap_before(uint32_t call) const {
    const int64_t start = nodes[edges[first_edge(call)].from].end;
    return {start, start + static_cast<int64_t>(recorded.lags[first_edge(call)])};
  }

  const Stretch* stretch;
  std::vector<Node> nodes;
  // By node. Most passes read only one of these, and are bound by the memory that they read.
  std::vector<uint32_t> labels;
  std::vector<uint32_t> edges_end;
  std::vector<Edge> edges;
  std::vector<uint32_t> work;   // the nodes that are on a GPU
  std::vector<uint32_t> calls;  // and those on the host, up to the last work
  Timing recorded;
  uint32_t first = 0;  // the first work after the warm-up
};

// Gives each node's end, from the origin.
void retime(const Graph& graph, const Timing& timing, std::vector<double>& ends);

// When the first steady work starts, and the last ends.
struct Extent {
  double start;
  double end;

  double ns() const { return end - start; }
};
Extent steady_extent(const Graph& graph, const Timing& timing, const std::vector<double>& ends);

// Calls `visit(node, edge)` for each steady node on the critical path, last first, with the edge that it waited for.
template <class Visit>
void walk_critical_path(const Graph& graph, const Timing& timing, const std::vector<double>& ends, Visit visit) {
  uint32_t node = graph.first;
  for (const uint32_t other : graph.steady_work()) {
    if (ends[other] >= ends[node]) node = other;
  }
  while (node >= graph.first) {
    const uint32_t edge = std::ranges::max(
        graph.edges_of(node), {}, [&](uint32_t each) { return ends[graph.edges[each].from] + timing.lags[each]; });
    visit(node, edge);
    node = graph.edges[edge].from;
  }
}

// The recorded timing less what the profiler is known or estimated to have added.
Timing without_profiler(const Graph& graph);

// Takes out the time that collectives waited for other ranks, and returns it.
double remove_waits_for_peers(const Graph& graph, Timing& timing);

}  // namespace warpglass::analysis::advise
