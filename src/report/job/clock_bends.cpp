// Each cause and effect is a difference constraint between two points on two clocks, and so is a limit on the slope
// between neighbouring points of one clock. The least solution is found for only the tightest constraints of each
// stretch of time; whichever others it breaks are added, and it is found again.
#include "report/job/clock_bends.h"

#include <map>
#include <tuple>

#include "base/units.h"

namespace warpglass::report {
namespace {

constexpr int64_t kMostSlack = 1000 * kSecond;
constexpr double kRoundingNs = 3;
constexpr double kLeastSlope = 1e-6;
constexpr double kMostSlope = 0.1;

// In times that the lines have corrected.
struct Constraint {
  Reading cause;
  Reading effect;
};

class Solver {
 public:
  Solver(std::span<const Constraint> constraints, size_t clocks) : clocks_(clocks) {
    for (const Constraint& each : constraints) {
      points_.emplace_back(each.cause.clock, each.cause.time);
      points_.emplace_back(each.effect.clock, each.effect.time);
    }
    std::ranges::sort(points_);
    points_.erase(std::ranges::unique(points_).begin(), points_.end());
    const auto index = [&](const Reading& reading) -> size_t {
      return std::ranges::lower_bound(points_, Point(reading.clock, reading.time)) - points_.begin();
    };
    for (const Constraint& each : constraints) {
      const int64_t slack = std::clamp(wrapping_subtract(each.effect.time, each.cause.time), -kMostSlack, kMostSlack);
      edges_.push_back({index(each.cause), index(each.effect), static_cast<double>(slack) - kRoundingNs});
    }
  }

  // Bellman and Ford. If the clocks really drift apart by less than `slope`, no path needs many more edges than there
  // are clocks.
  bool solve(double slope) {
    constexpr size_t kMostClocksInPath = 64;
    raised_.assign(points_.size(), 0);
    for (size_t round = 0; round < std::min(clocks_, kMostClocksInPath) + 4; ++round) {
      bool changed = false;
      for (const Edge& edge : edges_) {
        const double least = raised_[edge.cause] - edge.slack;
        changed |= raised_[edge.effect] < least - 0.01;
        raised_[edge.effect] = std::max(raised_[edge.effect], least);
      }
      if (!changed) return true;
      for (size_t i = 1; i < points_.size(); ++i) spread(i - 1, i, slope);
      for (size_t i = points_.size() - 1; i > 0; --i) spread(i, i - 1, slope);
    }
    return false;
  }

  std::vector<Bends> bends() const {
    std::vector<Bends> result(clocks_);
    for (size_t i = 0; i < points_.size(); ++i) {
      std::vector<Bends::Point>& points = result[points_[i].first].points;
      const int64_t added = std::llround(raised_[i]);
      if (points.size() >= 2 && points.back().added == added && points[points.size() - 2].added == added)
        points.pop_back();
      points.push_back({points_[i].second, added});
    }
    return result;
  }

 private:
  using Point = std::pair<size_t, int64_t>;
  struct Edge {
    size_t cause;
    size_t effect;
    double slack;
  };

  void spread(size_t from, size_t to, double slope) {
    if (points_[from].first != points_[to].first) return;
    const double apart = std::abs(static_cast<double>(wrapping_subtract(points_[from].second, points_[to].second)));
    raised_[to] = std::max(raised_[to], raised_[from] - slope * apart);
  }

  size_t clocks_;
  std::vector<Point> points_;
  std::vector<Edge> edges_;
  std::vector<double> raised_;
};

// For each two clocks and each `step` of time, the constraint with the least slack once it is bent.
using Tightest = std::map<std::tuple<size_t, size_t, int64_t>, std::pair<int64_t, Constraint>>;

Tightest find_tightest(std::span<const FittedClock> clocks, std::span<const Bends> bends, int64_t step, int64_t below,
                       const Evidence& evidence) {
  Tightest tightest;
  evidence([&](Reading cause, Reading effect) {
    if (cause.clock == effect.clock) return;
    for (Reading* reading : {&cause, &effect}) reading->time = clocks[reading->clock].correction(reading->time);
    const int64_t slack = wrapping_subtract(bends[effect.clock](effect.time), bends[cause.clock](cause.time));
    if (slack >= below) return;
    const std::pair found(slack, Constraint{cause, effect});
    auto& kept = tightest.try_emplace({cause.clock, effect.clock, cause.time / step}, found).first->second;
    if (slack < kept.first) kept = found;
  });
  return tightest;
}

}  // namespace

void bend_until_causal(std::span<FittedClock> clocks, size_t links, int64_t end, const Evidence& evidence) {
  constexpr int64_t kMostInRound = 200'000;
  constexpr int kMostRounds = 24;
  if (links == 0) return;
  const int64_t step = end / std::max<int64_t>(kMostInRound / static_cast<int64_t>(2 * links), 4) + 1;
  std::vector<Bends> bends(clocks.size());
  std::vector<Constraint> constraints;
  double slope = kLeastSlope;
  int64_t worst = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    // Those that the next bends may well break are taken along.
    const Tightest tightest = find_tightest(clocks, bends, step, -worst, evidence);
    worst = 0;
    for (const auto& [place, found] : tightest) {
      worst = std::min(worst, std::max(found.first, -kMostSlack));
      constraints.push_back(found.second);
    }
    if (worst == 0) break;
    Solver solver(constraints, clocks.size());
    while (!solver.solve(slope)) {
      slope *= 3;
      if (slope > kMostSlope) return;
    }
    bends = solver.bends();
  }
  for (size_t i = 0; i < clocks.size(); ++i) clocks[i].correction.bends = std::move(bends[i]);
}

}  // namespace warpglass::report
