// From a few measured launches of a class, and the durations of all, to totals with error bars.
//
// An estimate is a weighted sum of the measured values. Two sets of weights are tried, and the one with the smaller
// error is taken. By time: a measured launch stands for those nearest to it in the run. By duration: the same within
// strata of similar duration, corrected by regression for what is left. Errors come from the jackknife. Launches much
// longer or shorter than any that was measured are scaled by their duration, and all of that scaling is added to the
// error.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "survey/durations.h"

namespace warpglass::survey {

struct Sample {
  double position;      // in the run of its class, from 0 to 1
  double duration_ns;   // as the timeline would have given it
  double doubt_ns = 0;  // how far off that may be, in the same direction for all samples
};

// The counters' clock starts before a kernel and stops after it. This is what that adds on an H100. Where a run does
// not show how much it is, all of it is in doubt.
constexpr double kUsualAddedByCountersNs = 1200;

struct Estimate {
  double value;
  std::optional<double> error;  // 95% half-width; nothing from one sample
};

class Estimator {
 public:
  // There must be at least one sample. Values are then given in the order of the samples.
  Estimator(const Durations& all, std::vector<Sample> samples);

  Estimate total(std::span<const double> values) const;
  // The total of `values` times `weights`, over the total of `weights`.
  Estimate mean(std::span<const double> values, std::span<const double> weights) const;

 private:
  using Weights = std::vector<double>;
  struct Stratum {
    std::vector<size_t> members;  // by position
    double launches = 0;
  };
  struct Method {
    Weights weights;
    std::vector<Weights> without_group;
    Weights timing_doubt;  // what the weights would change by if the samples' durations were a little off
  };

  void rescale_if_unlike(const Durations& all);
  void divide(const Durations& all);
  std::vector<Stratum> strata_by_duration() const;
  Method method_for(const std::vector<Stratum>& strata, bool regress) const;
  Weights weigh(const std::vector<Stratum>& strata, std::optional<size_t> left_out, std::optional<double> time) const;
  size_t groups() const;
  Estimate apply(const Method& method, std::span<const double> values) const;

  std::vector<Sample> samples_;
  std::vector<size_t> by_position_;
  bool complete_;
  double rescaled_by_ = 1;
  double launches_;
  std::vector<Durations::Bin> like_samples_;
  Weights unlike_;        // for launches unlike any sample
  Weights unlike_doubt_;  // the part of that which comes from scaling
  std::vector<Method> methods_;
};

}  // namespace warpglass::survey
