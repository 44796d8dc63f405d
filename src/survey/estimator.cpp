#include "survey/estimator.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/student.h"

namespace warpglass::survey {
namespace {

constexpr size_t kMostGroups = 40;
constexpr size_t kLeastForRegression = 4;

// How far a launch's duration may be from a sample's, for that sample to describe it.
double longest_like(double ns) { return 1.25 * ns + 1000; }
double shortest_like(double ns) { return ns / 1.25 - 1000; }
// How far a duration taken with the counters on may be from the timeline's.
double timing_doubt(double ns) { return 200 + 0.01 * ns; }

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

template <class Key>
std::vector<size_t> sorted_by(const std::vector<Sample>& samples, Key key) {
  std::vector<size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return samples[index].*key; });
  return order;
}

}  // namespace

Estimator::Estimator(const Durations& all, std::vector<Sample> samples)
    : samples_(std::move(samples)),
      by_position_(sorted_by(samples_, &Sample::position)),
      complete_(static_cast<double>(samples_.size()) >= all.count()),
      launches_(all.count()) {
  if (complete_) return;
  rescale_if_unlike(all);
  divide(all);
  Stratum whole{by_position_};
  for (const Durations::Bin& bin : like_samples_) whole.launches += bin.count;
  methods_.push_back(method_for({whole}, false));
  if (samples_.size() >= kLeastForRegression) methods_.push_back(method_for(strata_by_duration(), true));
}

// A launch is measured alone. If the typical launch is unlike all samples, then more likely it shared the GPU than that
// every draw missed it.
void Estimator::rescale_if_unlike(const Durations& all) {
  const std::vector<size_t> order = sorted_by(samples_, &Sample::duration_ns);
  const double typical = all.median();
  if (typical >= shortest_like(samples_[order.front()].duration_ns) &&
      typical <= longest_like(samples_[order.back()].duration_ns)) {
    return;
  }
  rescaled_by_ = typical / std::max(samples_[order[order.size() / 2]].duration_ns, 1.0);
  for (Sample& sample : samples_) sample.duration_ns *= rescaled_by_;
}

void Estimator::divide(const Durations& all) {
  const std::vector<size_t> order = sorted_by(samples_, &Sample::duration_ns);
  unlike_.resize(samples_.size());
  unlike_doubt_.resize(samples_.size());
  // Rescaled samples still describe launches that took as long as they did.
  const double longest = longest_like(samples_[order.back()].duration_ns / std::min(rescaled_by_, 1.0));
  const double shortest = shortest_like(samples_[order.front()].duration_ns / std::max(rescaled_by_, 1.0));
  for (const auto& [index, bin] : all.bins()) {
    const bool longer = bin.mean() > longest;
    if (!longer && bin.mean() >= shortest) {
      like_samples_.push_back(bin);
      continue;
    }
    const size_t nearest = longer ? order.back() : order.front();
    const double scaled = bin.sum / std::max(samples_[nearest].duration_ns, 1.0);
    unlike_[nearest] += scaled;
    unlike_doubt_[nearest] += std::abs(scaled - bin.count);
  }
}

// Cut at gaps between the samples' durations, and at each doubling, keeping two samples a stratum.
std::vector<Estimator::Stratum> Estimator::strata_by_duration() const {
  const std::vector<size_t> order = sorted_by(samples_, &Sample::duration_ns);
  const auto duration = [&](size_t rank) { return samples_[order[rank]].duration_ns; };
  std::vector<double> cuts;
  for (size_t rank = 2, first = 0; rank + 2 <= order.size(); ++rank) {
    const bool apart = duration(rank) > longest_like(duration(rank - 1)) || duration(rank) > 2 * duration(first);
    if (!apart || rank - first < 2) continue;
    cuts.push_back((duration(rank) + duration(rank - 1)) / 2);
    first = rank;
  }
  std::vector<Stratum> strata(cuts.size() + 1);
  const auto stratum_of = [&](double ns) -> Stratum& {
    return strata[std::ranges::upper_bound(cuts, ns) - cuts.begin()];
  };
  for (const size_t index : by_position_) stratum_of(samples_[index].duration_ns).members.push_back(index);
  for (const Durations::Bin& bin : like_samples_) stratum_of(bin.mean()).launches += bin.count;
  return strata;
}

size_t Estimator::groups() const { return std::min(samples_.size(), kMostGroups); }

// With `time`, the weights are corrected so that they give that as the total duration.
Estimator::Weights Estimator::weigh(const std::vector<Stratum>& strata, std::optional<size_t> left_out,
                                    std::optional<double> time) const {
  Weights weights(samples_.size());
  for (const Stratum& stratum : strata) {
    std::vector<size_t> kept = stratum.members;
    std::erase_if(kept, [&](size_t index) { return index % groups() == left_out; });
    if (kept.empty()) kept = stratum.members;
    double from = 0;
    for (size_t i = 0; i < kept.size(); ++i) {
      const double to = i + 1 < kept.size() ? (samples_[kept[i]].position + samples_[kept[i + 1]].position) / 2 : 1;
      weights[kept[i]] = stratum.launches * (to - from);
      from = to;
    }
  }
  double launches = 0;
  double weighed_time = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    launches += weights[i];
    weighed_time += weights[i] * samples_[i].duration_ns;
  }
  if (!time || launches <= 0) return weights;
  const auto offset = [&](size_t i) { return samples_[i].duration_ns - weighed_time / launches; };
  double squares = 0;
  for (size_t i = 0; i < weights.size(); ++i) squares += weights[i] * offset(i) * offset(i);
  if (squares < launches) return weights;
  for (size_t i = 0; i < weights.size(); ++i) weights[i] *= 1 + (*time - weighed_time) * offset(i) / squares;
  return weights;
}

Estimator::Method Estimator::method_for(const std::vector<Stratum>& strata, bool regress) const {
  double time = 0;
  double doubt = 0;
  double own_doubt = 0;
  for (const Sample& sample : samples_) own_doubt += sample.doubt_ns / static_cast<double>(samples_.size());
  for (const Durations::Bin& bin : like_samples_) {
    time += bin.sum;
    doubt += bin.count * (timing_doubt(bin.mean()) + own_doubt);
  }
  const auto target = [&](double ns) { return regress ? std::optional(ns) : std::nullopt; };
  Method method{weigh(strata, std::nullopt, target(time)), {}, weigh(strata, std::nullopt, target(time + doubt))};
  for (size_t i = 0; i < samples_.size(); ++i) method.timing_doubt[i] -= method.weights[i];
  for (size_t group = 0; group < groups(); ++group) method.without_group.push_back(weigh(strata, group, target(time)));
  return method;
}

Estimate Estimator::apply(const Method& method, std::span<const double> values) const {
  const double like = dot(method.weights, values);
  const double value = like + dot(unlike_, values);
  if (samples_.size() < 2) return {value, std::nullopt};

  double squares = 0;
  double fourths = 0;
  for (const Weights& weights : method.without_group) {
    const double change = dot(weights, values) - like;
    squares += change * change;
    fourths += std::pow(change, 4);
  }
  // Few degrees of freedom where a few samples carry the estimate (Satterthwaite).
  const auto count = static_cast<double>(groups());
  const double freedom = fourths > 0 ? std::min(3 * squares * squares / fourths, count - 1) : 1;
  const double unmeasured = 1 - static_cast<double>(samples_.size()) / launches_;
  const double sampling = t_quantile(freedom) * std::sqrt(squares * unmeasured);

  const auto [least, most] = std::ranges::minmax(values);
  const bool constant = values.size() >= 3 && most - least <= 0.01 * std::abs(most);
  const double rescaling = constant ? 0 : value * (rescaled_by_ - 1);
  return {value,
          std::hypot(sampling, dot(method.timing_doubt, values), rescaling) + std::abs(dot(unlike_doubt_, values))};
}

Estimate Estimator::total(std::span<const double> values) const {
  if (complete_) return {std::accumulate(values.begin(), values.end(), 0.0), 0};
  Estimate best = apply(methods_.front(), values);
  // A regression can overshoot to a total that no count could have.
  if (const Estimate other = apply(methods_.back(), values); other.error < best.error && other.value >= 0) best = other;
  // The weights' rounding must not blur an exact count.
  const bool exact = std::ranges::count(values, values.front()) == std::ssize(values) &&
                     std::abs(best.value - launches_ * values.front()) <= 1e-9 * std::abs(best.value);
  if (exact) return {launches_ * values.front(), best.error ? std::optional(0.0) : std::nullopt};
  return best;
}

// The error is that of the total of the weighted deviations from the mean, as for any ratio of two estimates.
Estimate Estimator::mean(std::span<const double> values, std::span<const double> weights) const {
  Weights standing(weights.begin(), weights.end());
  for (size_t i = 0; !complete_ && i < standing.size(); ++i) {
    standing[i] *= std::max(methods_.back().weights[i], 0.0) + unlike_[i];
  }
  const double whole = std::accumulate(standing.begin(), standing.end(), 0.0);
  if (whole <= 0) return {values.front(), std::nullopt};
  const double value = dot(standing, values) / whole;
  if (complete_) return {value, 0};
  std::vector<double> deviations(values.size());
  for (size_t i = 0; i < values.size(); ++i) deviations[i] = (values[i] - value) * weights[i] / whole;
  return {value, apply(methods_.back(), deviations).error};
}

}  // namespace warpglass::survey
