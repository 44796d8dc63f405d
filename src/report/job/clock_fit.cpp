#include "report/job/clock_fit.h"

#include <limits>
#include <queue>
#include <unordered_map>
#include <utility>

#include "report/job/clock_bends.h"

namespace warpglass::report {
namespace {

// It holds any time to the nanosecond, even that of a host which believes itself in 1970.
using Real = long double;
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kMostDrift = 0.01;

// The lowest that `y - slope * x` gets over some points, for any slope. Only their lower convex hull is kept.
class Ceiling {
 public:
  void add(int64_t x, int64_t y) {
    points_.emplace_back(x, y);
    if (points_.size() >= compact_at_) compact();
  }

  void compact() {
    std::ranges::sort(points_);
    size_t kept = 0;
    for (const Point& point : points_) {
      while (kept >= 2 && !turns_up(points_[kept - 2], points_[kept - 1], point)) --kept;
      points_[kept++] = point;
    }
    points_.resize(kept);
    compact_at_ = 2 * kept + kSlack;
  }

  Real lowest(Real slope, int64_t origin) const {
    Real low = kInfinity;
    for (const auto& [x, y] : points_) low = std::min(low, y - slope * (Real(x) - origin));
    return low;
  }

 private:
  using Point = std::pair<int64_t, int64_t>;
  static constexpr size_t kSlack = 24;

  static bool turns_up(const Point& a, const Point& b, const Point& c) {
    return (Real(b.first) - a.first) * (Real(c.second) - a.second) >
           (Real(b.second) - a.second) * (Real(c.first) - a.first);
  }

  std::vector<Point> points_;
  size_t compact_at_ = kSlack;
};

// Takes `from` to `to`, and runs at `rate`.
struct Line {
  Real from = 0;
  Real to = 0;
  Real rate = 1;

  Real operator()(Real time) const { return to + rate * (time - from); }
  Line inverse() const { return {to, from, 1 / rate}; }
  Line after(const Line& first) const { return {first.from, (*this)(first.to), rate * first.rate}; }
};

// What is known of two clocks: bounds on what must be added to the second's readings to give the first's.
struct Link {
  Ceiling above;
  Ceiling below;  // negated

  Line line;
  Real error = kInfinity;

  void fit(int64_t origin);
};

void Link::fit(int64_t origin) {
  above.compact();
  below.compact();
  const auto highest = [&](Real slope) { return above.lowest(slope, origin); };
  const auto lowest = [&](Real slope) { return -below.lowest(-slope, origin); };
  const auto margin = [&](Real slope) { return (highest(slope) - lowest(slope)) / 2; };
  if (margin(0) == kInfinity) {
    line = {Real(origin), origin + std::clamp<Real>(0, lowest(0), highest(0))};
    return;
  }

  // The margin is concave in the slope.
  constexpr int kSteps = 60;
  Real low = -kMostDrift;
  Real high = kMostDrift;
  for (int i = 0; i < kSteps; ++i) {
    const Real third = (high - low) / 3;
    margin(low + third) < margin(high - third) ? low += third : high -= third;
  }
  Real slope = low;
  // If all bounds from one side come before all from the other, a steeper line always has more room.
  const bool determined = std::abs(slope) < 0.99 * kMostDrift;
  if (!determined) {
    Real too_little = 0;
    for (int i = 0; i < kSteps; ++i) {
      const Real middle = (too_little + slope) / 2;
      (margin(middle) >= 0 ? slope : too_little) = middle;
    }
    if (margin(0) >= 0 || margin(slope) < 0) slope = 0;
  }
  error = std::abs(margin(slope));
  if (margin(0) >= 0) slope = 0;
  const bool agree = slope == 0 && lowest(0) <= 0 && highest(0) >= 0;
  line = {Real(origin), origin + (agree ? 0 : (lowest(slope) + highest(slope)) / 2), 1 + slope};
}

using Pair = std::pair<size_t, size_t>;
struct PairHash {
  size_t operator()(const Pair& pair) const { return pair.first * 0x9e3779b97f4a7c15 + pair.second; }
};
using Links = std::unordered_map<Pair, Link, PairHash>;

Links gather_links(const Evidence& evidence) {
  Links links;
  evidence([&](const Reading& cause, const Reading& effect) {
    const int64_t slack = wrapping_subtract(effect.time, cause.time);
    if (cause.clock < effect.clock) links[{cause.clock, effect.clock}].below.add(effect.time, slack);
    if (cause.clock > effect.clock) links[{effect.clock, cause.clock}].above.add(cause.time, slack);
  });
  return links;
}

struct Placed {
  Line line;
  Real error = kInfinity;
};

// Each clock is reached from the first of its group by the way with the least error.
std::vector<Placed> follow_links(const Links& links, size_t clocks) {
  std::vector<std::vector<const Links::value_type*>> links_of(clocks);
  for (const auto& link : links) {
    links_of[link.first.first].push_back(&link);
    links_of[link.first.second].push_back(&link);
  }
  std::vector<Placed> placed(clocks);
  std::vector<bool> reached(clocks);
  using Step = std::tuple<Real, size_t, size_t>;  // error, to, from
  for (size_t first = 0; first < clocks; ++first) {
    std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
    for (steps.emplace(links_of[first].empty() ? kInfinity : 0, first, first); !steps.empty();) {
      const auto [error, to, from] = steps.top();
      steps.pop();
      if (reached[to]) continue;
      reached[to] = true;
      placed[to].error = error;
      if (to != from) {
        const Line& line = links.at(std::minmax(to, from)).line;
        placed[to].line = placed[from].line.after(from < to ? line : line.inverse());
      }
      for (const Links::value_type* link : links_of[to]) {
        const size_t other = link->first.first + link->first.second - to;
        if (!reached[other]) steps.emplace(error + link->second.error, other, to);
      }
    }
  }
  return placed;
}

int64_t to_time(Real time) { return std::llround(std::clamp<Real>(time, -kMaxTime, kMaxTime)); }

}  // namespace

std::vector<FittedClock> fit_clocks(std::span<const int64_t> starts, std::span<const int64_t> ends,
                                    const Evidence& evidence) {
  Links links = gather_links(evidence);
  for (auto& [pair, link] : links) link.fit(starts[pair.second]);
  const std::vector<Placed> placed = follow_links(links, starts.size());

  Real earliest = kInfinity;
  for (size_t i = 0; i < placed.size(); ++i) earliest = std::min(earliest, placed[i].line(starts[i]));
  std::vector<FittedClock> clocks;
  int64_t end = 0;
  for (size_t i = 0; i < placed.size(); ++i) {
    const Line& line = placed[i].line;
    const auto drift = static_cast<double>(std::clamp<Real>(line.rate - 1, -0.5, 0.5));
    FittedClock& clock = clocks.emplace_back();
    clock.correction = {starts[i], to_time(line(starts[i]) - earliest), drift};
    clock.offset_ns = to_time(line(starts[i]) - starts[i]);
    if (placed[i].error != kInfinity) clock.error_ns = to_time(placed[i].error);
    end = std::clamp(clock.correction(ends[i]), end, kMaxTime);
  }
  const size_t link_count = std::exchange(links, {}).size();
  bend_until_causal(clocks, link_count, end, evidence);
  return clocks;
}

}  // namespace warpglass::report
