// Joins the ranks' graphs where they meet. Each graph is first reduced to *legs*, the longest paths from one of its
// stops to a later one, so that the joint graph of all ranks is small enough to time for every change.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "analysis/advise/graph.h"

namespace warpglass::analysis::advise {

// A process arrives at its stop when the later of two paths allows, each from the moment that it went on from an
// earlier leg. They differ where a collective runs beside other work.
struct Leg {
  const Stop* stop;  // null for the first leg, which is the start, and for the last, which is the end
  std::array<uint32_t, 2> from;
  std::array<double, 2> ns;
};
using Legs = std::vector<Leg>;

// Of a timing without waits for peers. `ends` are its own, and every path is `stretched` times as long as they say.
std::shared_ptr<const Legs> legs_of(const Graph& graph, const Timing& timing, const std::vector<double>& ends,
                                    double stretched);

// Of a process without a graph. `own_ns` gives the time that it takes for a span in which it does not wait.
std::shared_ptr<const Legs> host_legs(const Communication& own, const std::function<double(int64_t, int64_t)>& own_ns);

// One stretch of one process.
struct Journey {
  double after_ns = 0;                            // from the end of the stretch before
  std::vector<std::shared_ptr<const Legs>> legs;  // by question, and last with no change
};

struct Traveller {
  double start_ns;  // on a clock that all share
  std::span<const Journey> journeys;
};

// When the last process ends. None waits for the one at `not_awaited`, whose own end does not count either.
double joint_end(std::span<const Traveller> travellers, size_t meetings, size_t question, size_t not_awaited);

}  // namespace warpglass::analysis::advise
