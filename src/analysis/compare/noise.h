// Telling change from noise. docs/compare.md gives the reasoning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>

namespace warpglass::analysis::compare {

// One run's value of something, and what that run alone can say of its noise.
struct Sample {
  double value = 0;      // NaN if the run does not tell
  double spread = 0;     // its standard error, from how its events vary
  double allowance = 0;  // how far another run is assumed to stray besides; infinite if nothing can be assumed
  double floor = 0;      // a difference that is too small to mean anything

  Sample scaled(double factor) const { return {value * factor, spread * factor, allowance * factor, floor * factor}; }
};

enum class Direction : uint8_t { kSame, kUp, kDown, kNew, kGone, kUnknown };

struct Change {
  double before = 0;  // the means of the two sides' runs
  double after = 0;
  double noise = 0;      // a difference up to this may be chance
  bool assumed = false;  // the noise is not measured from run to run
  Direction direction = Direction::kSame;

  double difference() const { return after - before; }
  bool is_significant() const { return direction != Direction::kSame && direction != Direction::kUnknown; }
  // "slower" and "faster" for a time, and otherwise "higher" and "lower"; or "same", "new", "gone" or "unknown".
  std::string_view verdict(bool is_time) const;
};

// From this many runs, on both sides together, nothing is assumed.
constexpr size_t kRunsThatMeasureNoise = 8;

// The value that Student's t exceeds, in either direction, with that chance.
double t_bound(double chance, size_t freedom);

// Judges a number of comparisons so that noise alone makes any of them significant one time in twenty.
class Judge {
 public:
  // A change must also pass `threshold`, a share of the baseline.
  Judge(size_t comparisons, double threshold);

  // Neither side may be empty.
  Change operator()(std::span<const Sample> before, std::span<const Sample> after) const;

 private:
  double bound(double chance, size_t freedom) const;

  double chance_;  // for each comparison
  double threshold_;
  mutable std::map<std::pair<double, size_t>, double> bounds_;
};

}  // namespace warpglass::analysis::compare
