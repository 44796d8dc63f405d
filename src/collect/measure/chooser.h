#pragma once

#include <mutex>
#include <span>
#include <unordered_map>

#include "collect/cuda/kernel_times.h"
#include "collect/measure/selection.h"
#include "collect/measure/work.h"
#include "survey/schedule.h"

namespace warpglass::collect::measure {

struct LaunchClass {
  bool allowed = false;
  survey::Tally tally;
  uint64_t launches = 0;  // also those that the user's selection leaves out
  bool seen_alone = false;
  uint32_t times_counted = 0;  // by instruction
  int64_t counting_ns = 0;     // that the last of those took
};

struct Choice {
  LaunchClass* of;
  uint64_t ordinal;
  double probability;
};

// Decides at each launch whether to measure it, from the user's selection and the schedule. Any thread may call it.
class Chooser {
 public:
  Chooser(const Api& api, const spool::Measuring& wanted, bool takes_turns);

  // Counts the launch.
  std::optional<Choice> choose(const Work& work);
  // Counts launches by class key, unless one of them might be chosen.
  bool pass_by(std::span<const std::pair<uint64_t, uint64_t>> launches);

  // What became of a choice.
  void settle(LaunchClass& chosen, const std::optional<survey::Schedule::Result>& result);
  // The class whose launches are taking the passes of one measurement, or null. All of its launches are chosen.
  void set_spreading(LaunchClass* spreading);
  // Whether new measurements are likely to be spread, and so should wait until their class repeats steadily.
  void expect_spreading(bool expected);
  bool suits_spreading(const LaunchClass& chosen);

  void set_passes(size_t passes);
  void learn(cuda::KernelTimes& times);
  void spend(int64_t ns);
  int64_t remaining();
  // If not, the user is told.
  bool can_afford(double ns);
  // Chooses nothing for a while, which is longer each time; or for good.
  void back_off();
  void stop();
  // For a new report.
  void start_again();

  void keep_burst();
  void end_burst();
  enum class Burst { kOff, kOn, kIdle };
  Burst burst();
  // The GPU time that has been launched so far, as far as durations are known.
  int64_t gpu_time();

 private:
  survey::Policy policy() const;
  LaunchClass* class_of(const Work& work);
  std::optional<double> draw(LaunchClass& launched, const Work& work, int64_t now);

  const Api& api_;
  const spool::Measuring& wanted_;
  const bool takes_turns_;
  std::mutex mutex_;
  Selection selection_;
  size_t passes_ = 1;
  survey::Schedule schedule_;
  std::unordered_map<uint64_t, LaunchClass> classes_;  // never erased: choices point into it
  LaunchClass* spreading_ = nullptr;
  bool expect_spreading_ = false;
  bool told_of_budget_ = false;
  int64_t resume_at_ = 0;
  int64_t next_pause_ns_;
};

}  // namespace warpglass::collect::measure
