#include "analysis/advise/time_split.h"

#include <numeric>

namespace warpglass::analysis::advise {
namespace {

TimeSplit::Part part_of(const Label& work) {
  if (work.computes()) return TimeSplit::kKernels;
  return work.kind == Kind::kCollective ? TimeSplit::kCommunication : TimeSplit::kCopies;
}

// Without a call, it cannot be told from the host's work.
int64_t called_at(const Graph& graph, uint32_t work) {
  const uint32_t call = graph.nodes[work].partner;
  return call == 0 ? graph.nodes[work].start : graph.gap_before(call).end;
}

// The GPU had nothing to do from `start` to `end`; the call for its next work began at `called`.
void add_idle(const Stretch& stretch, int64_t start, int64_t called, int64_t end, TimeSplit& split) {
  const auto add = [&](int64_t from, int64_t to, TimeSplit::Part rest) {
    int64_t left = to - from;
    const auto take = [&](TimeSplit::Part part, int64_t ns) {
      split.ns[part] += std::min(ns, left);
      left -= std::min(ns, left);
    };
    take(TimeSplit::kUnrecorded, stretch.unrecorded(from, to));
    take(TimeSplit::kProfiler, stretch.profiler.within(from, to));
    take(TimeSplit::kCommunication, stretch.communication->host_calls.within(from, to));
    take(TimeSplit::kHostWork, stretch.loading.within(from, to));
    take(rest, left);
  };
  add(start, std::clamp(called, start, end), TimeSplit::kHostWork);
  add(std::clamp(called, start, end), end, TimeSplit::kLaunchLatency);
}

}  // namespace

TimeSplit split_time(const Graph& graph) {
  std::vector<uint32_t> work(graph.steady_work().begin(), graph.steady_work().end());
  if (work.empty()) return {};
  const auto start_of = [&](uint32_t node) { return graph.nodes[node].start; };
  if (!std::ranges::is_sorted(work, {}, start_of)) std::ranges::stable_sort(work, {}, start_of);

  TimeSplit split{.span = {start_of(work.front()), start_of(work.front())},
                  .first_called = called_at(graph, work.front())};
  // For each of the three kinds of work, the union of it and the kinds that go before it.
  std::array<int64_t, 3> covered{};
  std::array<int64_t, 3> covered_until{split.span.start, split.span.start, split.span.start};
  for (const uint32_t node : work) {
    const Node& each = graph.nodes[node];
    if (each.start > covered_until.back())
      add_idle(*graph.stretch, covered_until.back(), called_at(graph, node), each.start, split);
    for (size_t kind = part_of(graph.label(node)); kind < covered.size(); ++kind) {
      covered[kind] += std::max<int64_t>(0, each.end - std::max(each.start, covered_until[kind]));
      covered_until[kind] = std::max(covered_until[kind], each.end);
    }
  }
  for (size_t kind = 0; kind < covered.size(); ++kind)
    split.ns[kind] += covered[kind] - (kind == 0 ? 0 : covered[kind - 1]);
  split.span.end = covered_until.back();
  return split;
}

void TimeSplit::append(const TimeSplit& later, int64_t unrecorded_between) {
  const int64_t between = later.span.start - span.end;
  if (between >= 0) {
    const int64_t launching =
        std::clamp<int64_t>(later.span.start - later.first_called, 0, between - unrecorded_between);
    ns[kUnrecorded] += unrecorded_between;
    ns[kLaunchLatency] += launching;
    ns[kHostWork] += between - unrecorded_between - launching;
  }
  // Where streams of two stretches overlap, each part of the later one gives up its share.
  const int64_t length = later.span.end - later.span.start;
  const int64_t added = std::clamp<int64_t>(later.span.end - span.end, 0, length);
  std::array<int64_t, kParts> parts = later.ns;
  if (added < length) {
    const double kept = static_cast<double>(added) / static_cast<double>(length);
    for (int64_t& part : parts) part = static_cast<int64_t>(static_cast<double>(part) * kept);
    *std::ranges::max_element(parts) += added - std::reduce(parts.begin(), parts.end());
  }
  for (size_t part = 0; part < kParts; ++part) ns[part] += parts[part];
  span.end = std::max(span.end, later.span.end);
}

}  // namespace warpglass::analysis::advise
