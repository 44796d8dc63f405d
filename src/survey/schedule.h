// Which launches to measure, when neither the run's length nor its kernels are known in advance.
//
// A class's first launch is measured, since it may be its only one. The rest are cut into blocks of successive
// launches, and one launch of each block is drawn at random. Blocks grow with the run, so every part of it is looked at
// and the cost grows with the logarithm of its length. They are shorter for classes that take more time and that vary
// more.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "survey/moments.h"

namespace warpglass::survey {

struct Policy {
  int64_t budget_ns;
  double growth = 0;             // the share of the program's own time that is added to the budget
  double optional_share = 0.7;   // of the budget: past it, only first launches and samples that are owed are taken
  uint32_t least_samples = 3;    // for each class that matters
  double most_per_doubling = 4;  // samples each time that the launches of a varying class double
  int64_t burst_idle_ns = 1'000'000'000;  // a burst ends when nothing has been measured for this long
  int64_t burst_idle_gpu_ns = INT64_MAX;  // or for this much GPU work
  int64_t least_pause_ns = 1'000'000'000;
};

// A launch class, as the schedule sees it. It must stay where it is for as long as the schedule is used.
class Tally {
 public:
  uint64_t launches() const { return launches_; }
  uint32_t samples() const { return samples_; }
  // From the timeline, or until that has any from the measurements. 0 if unknown.
  double duration() const { return traced_.count() > 0 ? traced_.mean() : measured_.mean(); }
  double duration_variation() const { return traced_.variation(); }
  // Whether its launches are known to do the same work.
  bool agrees() const;

 private:
  friend class Schedule;

  uint64_t launches_ = 0;
  uint32_t samples_ = 0;
  Moments traced_, measured_, instructions_;
  uint64_t last_seen_ = 0;  // among the launches of all classes
  uint64_t longest_gap_ = 0;

  uint64_t block_start_ = 0;
  uint64_t block_end_ = 0;
  uint64_t due_ = 0;      // the launch to measure, or else at which to plan the next block
  double chance_ = 0;     // that this block had of a sample; 0 if it has none
  bool put_off_ = false;  // until the next burst
};

class Schedule {
 public:
  Schedule(const Policy& policy, uint64_t seed) : policy_(policy), random_(seed) {}

  void set_policy(const Policy& policy) { policy_ = policy; }

  // Counts a launch. If it should be measured, gives the probability that it had; it stays due until that is settled.
  std::optional<double> launch(Tally& tally, int64_t now);
  // Whether one of the next `count` launches could be due. If none can, they may be counted with pass_by().
  bool could_be_due(const Tally& tally, uint64_t count, int64_t now) const;
  void pass_by(Tally& tally, uint64_t count);

  struct Result {
    double duration_ns;   // NaN where unknown
    double instructions;  // likewise
    bool whole;           // all of its passes were taken
  };
  // Settles the launch that was due, with or without a measurement.
  void settle(Tally& tally, const std::optional<Result>& result, int64_t now);
  void set_traced(Tally& tally, const Moments& durations);

  void spend(int64_t ns) { spent_ += ns; }
  int64_t spent() const { return spent_; }
  int64_t allowance(int64_t now) const;
  int64_t remaining(int64_t now) const { return allowance(now) - spent_; }

  int64_t gpu_time() const { return static_cast<int64_t>(gpu_time_); }

  bool in_burst() const { return in_burst_; }
  // It lasts longer while the next pass of a measurement is `awaited`.
  bool burst_is_idle(int64_t now, bool awaited = false) const;
  void keep_burst(int64_t now);
  void end_burst(int64_t now);

  // Passes spread over launches hold the counters until the last of them. That is worth beginning once the class
  // repeats with no new ones in between, and worth giving up when it has stopped coming.
  bool repeats_steadily(const Tally& tally) const;
  bool has_stopped(const Tally& tally) const;
  // Whether a launch that is due may begin a measurement, while `spreading`, if any, holds the counters. It will
  // take `launches` of its class. If not, it stays due.
  bool may_begin(const Tally& tally, size_t launches, const Tally* spreading);

 private:
  int64_t clock(int64_t now) const;
  bool may_repeat(const Tally& tally, int64_t now) const;
  double mean_cost() const { return static_cast<double>(spent_ + 1) / static_cast<double>(measurements_ + 1); }
  double share(const Tally& tally) const;
  void rank_classes();
  double worth(const Tally& tally) const;
  bool gives_way(const Tally& tally, size_t launches) const;
  bool matters(const Tally& tally, int64_t now) const;
  double samples_per_doubling(const Tally& tally, int64_t now) const;
  void plan_block(Tally& tally, uint64_t start, int64_t now);
  uint64_t draw(uint64_t below) { return std::uniform_int_distribution<uint64_t>(0, below - 1)(random_); }

  Policy policy_;
  std::mt19937_64 random_;
  std::optional<int64_t> began_;
  int64_t spent_ = 0;
  uint64_t measurements_ = 0;
  uint64_t launches_ = 0;
  std::vector<const Tally*> classes_;
  double least_share_ = 0;  // of a class that matters
  double owed_ = 0;         // samples, to those classes
  uint64_t next_ranking_ = 0;
  uint64_t newest_class_at_ = 0;
  const Tally* next_in_line_ = nullptr;  // the worthiest class that found the counters held
  double gpu_time_ = 0;                  // the sum of each class's launches times its duration

  bool in_burst_ = false;
  int64_t last_active_ = 0;
  double gpu_time_when_active_ = 0;
  int64_t next_burst_ = 0;
};

}  // namespace warpglass::survey
