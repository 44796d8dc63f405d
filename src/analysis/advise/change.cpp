#include "analysis/advise/change.h"

#include <array>

namespace warpglass::analysis::advise {
namespace {

constexpr size_t kMostPlaces = 32;

// Keeps the heaviest, since a program may give every range a name of its own.
template <class Key, class Other>
void merge(std::map<Key, double>& places, const std::map<Other, double>& more) {
  for (const auto& [place, ns] : more) places[Key(place)] += ns;
  if (places.size() <= kMostPlaces) return;
  std::vector<std::pair<Key, double>> all(places.begin(), places.end());
  std::ranges::stable_sort(all, std::greater(), &std::pair<Key, double>::second);
  places = {all.begin(), all.begin() + kMostPlaces};
}

}  // namespace

void Effect::add(const Effect& other) {
  saved_ns += other.saved_ns;
  count += other.count;
  ns += other.ns;
  amount += other.amount;
  if (remark.empty()) remark = other.remark;
  merge(names, other.names);
  merge(ranges, other.ranges);
  merge(stacks, other.stacks);
}

void Change::shorten_gap(uint32_t call, double ns) {
  if (ns > 0 && gap(call) > 0) lag(graph.first_edge(call)) -= std::min(ns, gap(call));
}

void Change::shorten(uint32_t node, double ns) {
  if (ns > 0) duration(node) -= std::min(ns, timing().durations[node]);
}

void Change::cut(uint32_t node, Reason reason) {
  for (const uint32_t edge : graph.edges_of(node) | std::views::drop(1)) {
    if (graph.edges[edge].reason == reason) lag(edge) = Timing::kCut;
  }
}

void Change::blame(uint32_t node, double ns) {
  if (blamed_.empty()) blamed_.resize(graph.stretch->labels.size());
  blamed_[graph.labels[node]] += ns;
  ++count_;
}

Effect Change::effect() const {
  Effect effect{.count = count_, .amount = amount, .remark = remark};
  std::map<std::string_view, double> names;
  std::map<std::string_view, double> ranges;
  std::map<int64_t, double> stacks;
  for (size_t index = 0; index < blamed_.size(); ++index) {
    if (blamed_[index] <= 0) continue;
    const Label& label = graph.stretch->labels[index];
    effect.ns += blamed_[index];
    names[label.name] += blamed_[index];
    ranges[label.range_path] += blamed_[index];
    if (label.stack != kNull) stacks[label.stack] += blamed_[index];
  }
  merge(effect.names, names);
  merge(effect.ranges, ranges);
  merge(effect.stacks, stacks);
  return effect;
}

double capacity_ns(const Graph& graph, const Timing& timing) {
  std::vector<double> by_label(graph.stretch->labels.size());
  for (const uint32_t node : graph.steady_work()) by_label[graph.labels[node]] += timing.durations[node];
  std::map<int64_t, std::array<double, 3>> loads;  // by device
  for (size_t index = 0; index < by_label.size(); ++index) {
    const Label& label = graph.stretch->labels[index];
    if (label.computes()) loads[label.device][0] += by_label[index] * label.fill;
    if (label.crosses_bus()) loads[label.device][label.to_host ? 1 : 2] += by_label[index];
  }
  double most = 0;
  for (const auto& [device, load] : loads) most = std::max(most, std::ranges::max(load));
  return most;
}

}  // namespace warpglass::analysis::advise
