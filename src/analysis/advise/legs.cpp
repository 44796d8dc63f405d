#include "analysis/advise/legs.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace warpglass::analysis::advise {
namespace {

// Which legs a moment depends on.
struct Origins {
  uint32_t critical = 0;  // the last on its critical path
  uint32_t latest = 0;    // the last on any path,
  double slack = 0;       // and how much longer that path could be

  // For a moment that several others lead to. `spare` is how much sooner than it this one allows.
  void merge(const Origins& other, double spare) {
    const double through = other.slack + spare;
    if (other.latest > latest || (other.latest == latest && through < slack))
      std::tie(latest, slack) = std::tie(other.latest, through);
  }
};

class Reducer {
 public:
  Reducer(const Graph& graph, const Timing& timing, const std::vector<double>& ends, double stretched)
      : graph_(graph),
        timing_(timing),
        ends_(ends),
        stretched_(stretched),
        own_(*graph.stretch->communication),
        origins_(graph.nodes.size()) {}

  Legs reduce() {
    const Extent extent = steady_extent(graph_, timing_, ends_);
    legs_.push_back({});
    times_.push_back(extent.start);
    for (const uint32_t node : graph_.steady()) add(node);
    Origins end;
    for (const uint32_t node : graph_.steady_work()) {
      end.merge(origins_[node], extent.end - ends_[node]);
      if (ends_[node] == extent.end) end.critical = origins_[node].critical;
    }
    arrive(nullptr, extent.end, end);
    return std::move(legs_);
  }

 private:
  void arrive(const Stop* stop, double time, Origins& origins) {
    legs_.push_back({stop,
                     {origins.critical, origins.latest},
                     {stretched_ * (time - times_[origins.critical]),
                      stretched_ * (time - times_[origins.latest] - origins.slack)}});
    times_.push_back(time);
    const auto leg = static_cast<uint32_t>(legs_.size() - 1);
    if (stop != nullptr && stop->takes) origins = {leg, leg, 0};
  }

  // The host's stops lie in the gap before a call. A change to that gap is spread evenly over it.
  Origins cross_gap(uint32_t call) {
    const uint32_t edge = graph_.first_edge(call);
    const uint32_t from = graph_.edges[edge].from;
    Origins origins = origins_[from];
    const Span gap = graph_.gap_before(call);
    const std::vector<Stop>& stops = own_.host_stops;
    if (!next_stop_) next_stop_ = std::ranges::lower_bound(stops, gap.start, {}, &Stop::arrival) - stops.begin();
    const auto own_until = [&](int64_t time) {
      return static_cast<double>(time - gap.start - own_.host_waits.within(gap.start, time));
    };
    for (size_t& next = *next_stop_; next < stops.size() && stops[next].arrival < gap.end; ++next) {
      const double part = stops[next].arrival > gap.start ? own_until(stops[next].arrival) : 0;
      arrive(&stops[next], ends_[from] + (part > 0 ? timing_.lags[edge] * part / own_until(gap.end) : 0), origins);
    }
    return origins;
  }

  void add(uint32_t node) {
    const Label& label = graph_.label(node);
    const double start = ends_[node] - timing_.durations[node];
    Origins& own = origins_[node];
    double least_spare = -Timing::kCut;
    for (const uint32_t edge : graph_.edges_of(node)) {
      if (timing_.lags[edge] == Timing::kCut) continue;
      const uint32_t from = graph_.edges[edge].from;
      const Origins before = edge == graph_.first_edge(node) && !label.on_gpu() ? cross_gap(node) : origins_[from];
      const double spare = start - ends_[from] - timing_.lags[edge];
      own.merge(before, spare);
      if (spare < least_spare) std::tie(least_spare, own.critical) = std::tie(spare, before.critical);
    }
    if (label.kind != Kind::kCollective) return;
    if (const Stop* stop = own_.stop_in_kernel(graph_.nodes[node].start)) arrive(stop, start, own);
  }

  const Graph& graph_;
  const Timing& timing_;
  const std::vector<double>& ends_;
  double stretched_;
  const Communication& own_;
  std::vector<Origins> origins_;  // by node
  std::optional<size_t> next_stop_;
  Legs legs_;
  std::vector<double> times_;  // by leg
};

// The legs of all processes, and then the meetings, as the nodes of one graph.
class JointGraph {
 public:
  JointGraph(std::span<const Traveller> travellers, size_t meetings, size_t question, size_t not_awaited)
      : givers_end_(meetings + 1) {
    for (size_t index = 0; index < travellers.size(); ++index) {
      const Traveller& traveller = travellers[index];
      for (const Journey& journey : traveller.journeys) {
        const auto first = static_cast<uint32_t>(nodes_.size());
        for (const Leg& leg : *journey.legs[question]) {
          Node node{{first + leg.from[0], first + leg.from[1]}, leg.ns};
          if (leg.stop != nullptr && leg.stop->meeting < meetings) {
            if (leg.stop->takes) node.takes = leg.stop->meeting;
            if (leg.stop->gives && index != not_awaited) node.gives = leg.stop->meeting;
          }
          nodes_.push_back(node);
        }
        const bool is_first = &journey == traveller.journeys.data();
        nodes_[first] = {{is_first ? kNone : first - 1, kNone}, {is_first ? traveller.start_ns : journey.after_ns, 0}};
      }
      if (index != not_awaited && !traveller.journeys.empty()) last_legs_.push_back(nodes_.size() - 1);
    }
    list_givers();
    times_.assign(nodes_.size() + meetings, Timing::kCut);
    is_reached_.resize(times_.size());
  }

  double end() {
    double end = Timing::kCut;
    for (uint32_t leg = 0; leg < nodes_.size(); ++leg) settle(leg);
    for (const size_t leg : last_legs_) end = std::max(end, times_[leg]);
    return std::isfinite(end) ? end : 0;
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Node {
    std::array<uint32_t, 2> from;
    std::array<double, 2> ns;
    uint32_t gives = kNone;
    uint32_t takes = kNone;
  };

  void list_givers() {
    for (const Node& node : nodes_) {
      if (node.gives != kNone) ++givers_end_[node.gives + 1];
    }
    std::partial_sum(givers_end_.begin(), givers_end_.end(), givers_end_.begin());
    givers_.resize(givers_end_.back());
    for (uint32_t leg = 0; leg < nodes_.size(); ++leg) {
      if (nodes_[leg].gives != kNone) givers_[givers_end_[nodes_[leg].gives]++] = leg;
    }
  }

  // Calls `visit` with each node that `node` follows, and by how much.
  template <class Visit>
  void for_each_cause(uint32_t node, Visit visit) const {
    const auto legs = static_cast<uint32_t>(nodes_.size());
    if (node >= legs) {
      for (uint32_t i = node == legs ? 0 : givers_end_[node - legs - 1]; i < givers_end_[node - legs]; ++i)
        visit(givers_[i], 0.0);
      return;
    }
    for (const size_t side : {0, 1}) {
      const uint32_t from = nodes_[node].from[side];
      if (from == kNone) continue;
      visit(from, nodes_[node].ns[side]);
      if (nodes_[from].takes != kNone) visit(legs + nodes_[from].takes, nodes_[node].ns[side]);
    }
  }

  // Depth first. Only clocks that disagree can make a cycle, and the edge that closes it is passed over.
  void settle(uint32_t root) {
    stack_.emplace_back(root, false);
    while (!stack_.empty()) {
      const auto [node, has_causes] = stack_.back();
      stack_.pop_back();
      if (has_causes) {
        if (node < nodes_.size() && nodes_[node].from[0] == kNone) times_[node] = nodes_[node].ns[0];
        double& time = times_[node];
        for_each_cause(node, [&](uint32_t cause, double ns) { time = std::max(time, times_[cause] + ns); });
      } else if (!is_reached_[node]) {
        is_reached_[node] = true;
        stack_.emplace_back(node, true);
        for_each_cause(node, [&](uint32_t cause, double /*ns*/) {
          if (!is_reached_[cause]) stack_.emplace_back(cause, false);
        });
      }
    }
  }

  std::vector<Node> nodes_;
  std::vector<size_t> last_legs_;
  std::vector<uint32_t> givers_;
  std::vector<uint32_t> givers_end_;  // by meeting
  std::vector<double> times_;
  std::vector<bool> is_reached_;
  std::vector<std::pair<uint32_t, bool>> stack_;
};

}  // namespace

std::shared_ptr<const Legs> legs_of(const Graph& graph, const Timing& timing, const std::vector<double>& ends,
                                    double stretched) {
  return std::make_shared<const Legs>(Reducer(graph, timing, ends, stretched).reduce());
}

std::shared_ptr<const Legs> host_legs(const Communication& own, const std::function<double(int64_t, int64_t)>& own_ns) {
  Legs legs(1);
  int64_t now = own.active.start;
  const auto go = [&](int64_t until, const Stop* stop) {
    double ns = 0;
    own.host_waits.for_each_gap({now, until}, [&](Span span) { ns += own_ns(span.start, span.end); });
    const auto from = static_cast<uint32_t>(legs.size() - 1);
    legs.push_back({stop, {from, from}, {ns, ns}});
    now = until;
  };
  for (const Stop& stop : own.host_stops) {
    if (stop.arrival >= own.active.start && stop.arrival <= own.active.end) go(stop.arrival, &stop);
  }
  go(own.active.end, nullptr);
  return std::make_shared<const Legs>(std::move(legs));
}

double joint_end(std::span<const Traveller> travellers, size_t meetings, size_t question, size_t not_awaited) {
  return JointGraph(travellers, meetings, question, not_awaited).end();
}

}  // namespace warpglass::analysis::advise
