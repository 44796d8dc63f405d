#include "survey/schedule.h"

#include <algorithm>
#include <array>
#include <utility>

namespace warpglass::survey {
namespace {

// First launches may not take the whole budget.
constexpr double kFirstLaunchShare = 0.85;
constexpr double kSharePerDoubling = 0.2;   // of what is left of the budget
constexpr double kShareThatMatters = 0.96;  // of GPU time
constexpr double kAgreeingPerDoubling = 0.25;
constexpr auto kFirstBlocks = std::to_array<uint64_t>({1, 4, 16});
constexpr uint64_t kLeastBlock = 16;
constexpr uint64_t kDrawAfterPause = 8;
constexpr int64_t kLongestWaitForPassNs = 20'000'000'000;
// Early in a run new classes come in waves, as in a model's first step, and each would cut a spread measurement short.
constexpr uint64_t kEarlyLaunches = 2048;
constexpr double kShareThatCannotWait = 0.15;  // of GPU time
// Waiting for a worthier class leaves the counters idle, so only a measurement that is this much longer gives way.
constexpr double kGapsWorthAWait = 1.5;
// Short kernels that do the same work differ by this much in time.
constexpr double kTimingNoise = 0.1;

double time_of(const Tally& tally) { return static_cast<double>(tally.launches()) * tally.duration(); }

}  // namespace

bool Tally::agrees() const {
  if (instructions_.count() >= 2) return instructions_.variation() < 1e-4 && traced_.variation() < 2 * kTimingNoise;
  return traced_.count() >= kLeastBlock && traced_.variation() < kTimingNoise / 2;
}

// The program's own time. Launches run ahead of the GPU, so the work that they have queued counts too.
int64_t Schedule::clock(int64_t now) const {
  return std::max<int64_t>(now - began_.value_or(now) - spent_, 0) + static_cast<int64_t>(gpu_time_);
}

int64_t Schedule::allowance(int64_t now) const {
  return policy_.budget_ns + static_cast<int64_t>(policy_.growth * static_cast<double>(now - began_.value_or(now)));
}

// The samples that each class which matters is owed come before any further ones.
bool Schedule::may_repeat(const Tally& tally, int64_t now) const {
  if (!in_burst_ && clock(now) < next_burst_) return false;
  if (tally.samples_ < policy_.least_samples) return remaining(now) > 0;
  return static_cast<double>(spent_) + owed_ * mean_cost() <
         policy_.optional_share * static_cast<double>(allowance(now));
}

double Schedule::share(const Tally& tally) const { return gpu_time_ > 0 ? time_of(tally) / gpu_time_ : 0; }

// Sorting is slow with many classes, so it is repeated only as the run grows.
void Schedule::rank_classes() {
  if (launches_ < next_ranking_ || gpu_time_ <= 0) return;
  next_ranking_ = launches_ + launches_ / 8;
  std::vector<double> shares;
  for (const Tally* tally : classes_) shares.push_back(share(*tally));
  std::ranges::sort(shares, std::greater());
  double above = 0;
  for (const double next : shares) {
    if (above >= kShareThatMatters) break;
    least_share_ = next;
    above += next;
  }
  owed_ = 0;
  for (const Tally* tally : classes_) {
    if (share(*tally) >= least_share_)
      owed_ += policy_.least_samples - std::min(tally->samples_, policy_.least_samples);
  }
}

bool Schedule::matters(const Tally& tally, int64_t now) const {
  const double for_any_class = std::min(0.5, policy_.optional_share) * static_cast<double>(allowance(now));
  if (tally.samples_ == 0 && static_cast<double>(spent_) < for_any_class) return true;
  return share(tally) >= 0.9 * least_share_;  // shares drift between rankings
}

double Schedule::samples_per_doubling(const Tally& tally, int64_t now) const {
  const double variation = std::max(tally.instructions_.variation(), tally.traced_.variation() - kTimingNoise);
  const double wanted = policy_.most_per_doubling * std::clamp(4 * variation, 1.0, 4.0);
  const double cost = mean_cost() + tally.duration();
  const double affordable = share(tally) * kSharePerDoubling * static_cast<double>(remaining(now)) / cost;
  return std::min(affordable, tally.agrees() ? kAgreeingPerDoubling : wanted);
}

void Schedule::plan_block(Tally& tally, uint64_t start, int64_t now) {
  rank_classes();
  uint64_t size = start;
  double chance = 0;
  if (matters(tally, now) && tally.samples_ < policy_.least_samples) {
    size = kFirstBlocks[std::min<size_t>(tally.samples_, kFirstBlocks.size() - 1)];
    chance = 1;
  } else if (matters(tally, now)) {
    const double rate = samples_per_doubling(tally, now);
    size = std::max(kLeastBlock, static_cast<uint64_t>(static_cast<double>(start) / std::max(rate, 1.0)));
    chance = std::clamp(rate, 0.0, 1.0);
  }
  const bool sampled = std::bernoulli_distribution(chance)(random_);
  tally.block_start_ = start;
  tally.block_end_ = start + size;
  tally.chance_ = sampled ? chance : 0;
  tally.due_ = sampled ? start + draw(size) : tally.block_end_;
}

void Schedule::pass_by(Tally& tally, uint64_t count) {
  if (tally.launches_ == 0) classes_.push_back(&tally);
  if (tally.launches_ > 0) tally.longest_gap_ = std::max(tally.longest_gap_, launches_ - tally.last_seen_);
  tally.launches_ += count;
  tally.last_seen_ = launches_ += count;
  gpu_time_ += static_cast<double>(count) * tally.duration();
}

bool Schedule::could_be_due(const Tally& tally, uint64_t count, int64_t now) const {
  if (tally.launches_ == 0) return true;
  return tally.launches_ + count > tally.due_ && may_repeat(tally, now);
}

std::optional<double> Schedule::launch(Tally& tally, int64_t now) {
  if (!began_) began_ = now;
  const uint64_t ordinal = tally.launches_;
  pass_by(tally, 1);
  if (ordinal == 0) {
    newest_class_at_ = launches_;
    tally.block_end_ = tally.due_ = 1;
    const double on_first_launches = static_cast<double>(classes_.size()) * mean_cost();
    if (remaining(now) > 0 &&
        (measurements_ < kLeastBlock || on_first_launches < kFirstLaunchShare * static_cast<double>(allowance(now)))) {
      return 1;
    }
  }
  if (ordinal >= tally.due_ && tally.chance_ == 0) plan_block(tally, ordinal, now);
  if (ordinal < tally.due_) return std::nullopt;
  if (!may_repeat(tally, now)) {
    tally.put_off_ = true;
    return std::nullopt;
  }
  // Drawn again, or it would always be the first of its class in a step of the program's loop.
  if (std::exchange(tally.put_off_, false)) tally.due_ = ordinal + draw(kDrawAfterPause);
  tally.block_end_ = std::max({tally.block_end_, tally.due_ + 1, ordinal + 1});
  if (ordinal < tally.due_) return std::nullopt;
  return tally.chance_ / static_cast<double>(tally.block_end_ - tally.block_start_);
}

void Schedule::settle(Tally& tally, const std::optional<Result>& result, int64_t now) {
  tally.chance_ = 0;
  tally.due_ = std::max(tally.block_end_, tally.launches_);
  if (!result) return;
  ++measurements_;
  tally.samples_ += result->whole ? 1 : 0;
  gpu_time_ -= time_of(tally);
  if (!std::isnan(result->duration_ns)) tally.measured_.add(result->duration_ns);
  if (!std::isnan(result->instructions)) tally.instructions_.add(result->instructions);
  gpu_time_ += time_of(tally);
  keep_burst(now);
}

void Schedule::set_traced(Tally& tally, const Moments& durations) {
  gpu_time_ -= time_of(tally);
  tally.traced_ = durations;
  gpu_time_ += time_of(tally);
}

bool Schedule::burst_is_idle(int64_t now, bool awaited) const {
  if (!in_burst_ || awaited) return in_burst_ && clock(now) - last_active_ > kLongestWaitForPassNs;
  return clock(now) - last_active_ > policy_.burst_idle_ns ||
         gpu_time_ - gpu_time_when_active_ > static_cast<double>(policy_.burst_idle_gpu_ns);
}

void Schedule::keep_burst(int64_t now) {
  in_burst_ = true;
  gpu_time_when_active_ = gpu_time_;
  last_active_ = clock(now);
}

void Schedule::end_burst(int64_t now) {
  in_burst_ = false;
  const double pause = std::uniform_real_distribution(0.25, 0.75)(random_) * static_cast<double>(clock(now));
  next_burst_ = clock(now) + std::max(policy_.least_pause_ns, static_cast<int64_t>(pause));
}

bool Schedule::repeats_steadily(const Tally& tally) const {
  const bool patient = launches_ <= kEarlyLaunches && share(tally) < kShareThatCannotWait;
  const uint64_t calm = patient ? launches_ / 2 : std::min(tally.longest_gap_, launches_ / 2);
  return tally.launches_ >= 2 && launches_ - newest_class_at_ > calm;
}

bool Schedule::has_stopped(const Tally& tally) const {
  return launches_ - tally.last_seen_ > 4 * tally.longest_gap_ + kLeastBlock;
}

// The GPU time that a spread measurement would newly describe, for the part of the run that it takes.
double Schedule::worth(const Tally& tally) const {
  return tally.samples_ < policy_.least_samples ? time_of(tally) * static_cast<double>(tally.launches_) : 0;
}

// A class that comes once in a step holds the counters for as many steps as there are passes, and the run may end
// first.
bool Schedule::gives_way(const Tally& tally, size_t launches) const {
  if (next_in_line_ == nullptr || has_stopped(*next_in_line_) || worth(*next_in_line_) <= worth(tally)) return false;
  const double mean_gap = static_cast<double>(launches_) / static_cast<double>(tally.launches_);
  return static_cast<double>(launches) * mean_gap > kGapsWorthAWait * static_cast<double>(next_in_line_->longest_gap_);
}

bool Schedule::may_begin(const Tally& tally, size_t launches, const Tally* spreading) {
  if (spreading != nullptr && !has_stopped(*spreading)) {
    if (next_in_line_ == nullptr || has_stopped(*next_in_line_) || worth(tally) > worth(*next_in_line_))
      next_in_line_ = &tally;
    return false;
  }
  if (next_in_line_ == &tally) next_in_line_ = nullptr;
  return launches == 1 || (repeats_steadily(tally) && !gives_way(tally, launches));
}

}  // namespace warpglass::survey
