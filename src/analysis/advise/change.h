// A change to the program, tried out on the graph.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/advise/graph.h"

namespace warpglass::analysis::advise {

// What a change touched and would save. It adds up over stretches.
struct Effect {
  double saved_ns = 0;
  int64_t count = 0;  // of the events that it touched
  double ns = 0;      // their time, or the part of it that is at fault
  double amount = 0;  // what else its rule counts, such as bytes
  std::string remark;
  // The places that have most of `ns`.
  std::map<std::string, double> names;
  std::map<std::string, double> ranges;
  std::map<int64_t, double> stacks;

  void add(const Effect& other);
};

class Change {
 public:
  Change(const Graph& of, const Timing& before) : graph(of), before_(before) {}

  const Timing& timing() const { return changed_ ? *changed_ : before_; }
  // Of a change that is not empty, which is of no use afterwards.
  Timing take_timing() { return std::move(changed()); }
  bool is_empty() const { return !changed_; }
  double& duration(uint32_t node) { return changed().durations[node]; }
  double& lag(uint32_t edge) { return changed().lags[edge]; }
  // The host's work before a call.
  double gap(uint32_t call) const { return timing().lags[graph.first_edge(call)]; }
  void shorten_gap(uint32_t call, double ns);
  void shorten(uint32_t node, double ns);
  void cut(uint32_t node, Reason reason);

  // Counts the node as evidence, and its place as the place of so much of the fault.
  void blame(uint32_t node, double ns);
  Effect effect() const;

  const Graph& graph;
  double amount = 0;
  std::string remark;
  // It lets more run at once, so the GPU's capacity may be what limits the result.
  bool adds_overlap = false;
  double ramp_ns = 0;  // then, the time to fill and drain a pipeline

 private:
  Timing& changed() { return changed_ ? *changed_ : changed_.emplace(before_); }

  const Timing& before_;
  std::optional<Timing> changed_;
  int64_t count_ = 0;
  std::vector<double> blamed_;  // by label
};

// The least time in which the SMs, and the bus in each direction, could do the steady work.
double capacity_ns(const Graph& graph, const Timing& timing);

}  // namespace warpglass::analysis::advise
