#include "analysis/compare/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace warpglass::analysis::compare {
namespace {

constexpr double kFalseAlarmChance = 0.05;
constexpr size_t kMostFreedom = 200;  // where t is as good as normal

// The chance that |t| is below sqrt(freedom) * tan(angle): a finite series for whole degrees of freedom.
double chance_within(double angle, size_t freedom) {
  const double cosine = std::cos(angle);
  const bool odd = freedom % 2 == 1;
  double term = odd ? cosine : 1;
  double sum = 0;
  for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

struct Side {
  explicit Side(std::span<const Sample> samples) : runs(static_cast<double>(samples.size())) {
    for (const Sample& sample : samples) {
      mean += sample.value;
      event_variance += sample.spread * sample.spread / runs;
      allowance += sample.allowance / runs;
      floor = std::max(floor, sample.floor);
    }
    mean /= runs;
    for (const Sample& sample : samples) squared_deviations += (sample.value - mean) * (sample.value - mean);
  }

  double runs;
  double mean = 0;
  double squared_deviations = 0;
  double event_variance = 0;
  double allowance = 0;
  double floor = 0;
};

}  // namespace

std::string_view Change::verdict(bool is_time) const {
  switch (direction) {
    case Direction::kSame:
      return "same";
    case Direction::kUp:
      return is_time ? "slower" : "higher";
    case Direction::kDown:
      return is_time ? "faster" : "lower";
    case Direction::kNew:
      return "new";
    case Direction::kGone:
      return "gone";
    default:
      return "unknown";
  }
}

double t_bound(double chance, size_t freedom) {
  constexpr int kHalvings = 60;
  freedom = std::min(freedom, kMostFreedom);
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    (chance_within(middle, freedom) < 1 - chance ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

Judge::Judge(size_t comparisons, double threshold)
    : chance_(kFalseAlarmChance / static_cast<double>(std::max<size_t>(comparisons, 1))), threshold_(threshold) {}

double Judge::bound(double chance, size_t freedom) const {
  const auto [found, added] = bounds_.try_emplace({chance, freedom});
  if (added) found->second = t_bound(chance, freedom);
  return found->second;
}

Change Judge::operator()(std::span<const Sample> before, std::span<const Sample> after) const {
  const Side a(before);
  const Side b(after);
  const double of_events =
      bound(chance_, kMostFreedom) * std::sqrt(a.event_variance / a.runs + b.event_variance / b.runs);
  Change change{a.mean, b.mean, std::hypot(std::max(a.allowance, b.allowance), of_events), true};

  if (const size_t runs = before.size() + after.size(); runs > 2) {
    const size_t freedom = runs - 2;
    const double error = std::sqrt((a.squared_deviations + b.squared_deviations) / static_cast<double>(freedom) *
                                   (1 / a.runs + 1 / b.runs));
    // A few runs bound the noise so loosely that they would show less than one run a side does. So the assumed noise
    // stands in, as far as the runs do not speak against it.
    const double measured = bound(chance_, freedom) * error;
    const double stand_in = std::max(change.noise, bound(kFalseAlarmChance, freedom) * error);
    change.assumed = runs < kRunsThatMeasureNoise && stand_in < measured;
    change.noise = change.assumed ? stand_in : measured;
  }
  change.noise = std::max({change.noise, a.floor, b.floor});

  if (std::isnan(change.difference())) change.noise = NAN;
  if (!std::isfinite(change.noise)) {
    change.direction = Direction::kUnknown;
  } else if (std::abs(change.difference()) > std::max(change.noise, threshold_ * std::abs(change.before))) {
    change.direction = change.difference() > 0 ? Direction::kUp : Direction::kDown;
  }
  return change;
}

}  // namespace warpglass::analysis::compare
