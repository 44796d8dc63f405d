#include <gtest/gtest.h>

#include <cmath>

#include "unit/survey/simulation.h"

namespace warpglass::survey {
namespace {

// Steps of a loop in which kernel k runs k % 4 + 1 times, and takes longer the lower k is.
std::vector<Launch> loop_of(int kernels, int steps) {
  std::vector<Launch> launches;
  for (int step = 0; step < steps; ++step) {
    for (int kernel = 0; kernel < kernels; ++kernel) {
      for (int i = 0; i <= kernel % 4; ++i) launches.push_back({kernel, 1000 + 2e5 / (1 + kernel * kernel), 1});
    }
  }
  return launches;
}

TEST(Schedule, MeasuresEveryClassAndThoseThatMatterThreeTimes) {
  for (int seed = 0; seed < 20; ++seed) {
    std::vector<Launch> launches = loop_of(55, 200);
    launches.insert(launches.begin() + 3000, {99, 1000, 1});
    const Simulation run(launches, seed);
    EXPECT_EQ(run.kernels.at(99).probabilities, std::vector{1.0});
    for (const auto& [number, kernel] : run.kernels) EXPECT_GE(kernel.values.size(), number < 10 ? 3 : 1) << number;
    EXPECT_LE(run.schedule.spent(), kOnePass.budget_ns + kPassNs + kBurstNs);
  }
}

TEST(Schedule, KeepsSomeBudgetForALateKernelThatMatters) {
  std::vector<Launch> launches;
  for (int kernel = 1; kernel < 1000; ++kernel) launches.push_back({kernel, 2000, 1});
  launches.insert(launches.end(), 5000, {0, 100'000, 1});
  Schedule schedule(kOnePass, 1);
  std::map<int, Tally> tallies;
  Moments traced;
  traced.add(100'000);
  for (const Launch& launch : launches) {
    Tally& tally = tallies[launch.kernel];
    if (launch.kernel == 0) schedule.set_traced(tally, traced);
    if (!schedule.launch(tally, 0)) continue;
    schedule.spend(kPassNs);
    schedule.settle(tally, Schedule::Result{launch.duration_ns, 1, true}, 0);
  }
  EXPECT_GE(tallies[0].samples(), 3);
  EXPECT_EQ(tallies[999].samples(), 0);
}

TEST(Schedule, WaitsOutEarlyWavesOfNewClassesBeforeSpreadingAMinorOne) {
  Schedule schedule(kOnePass, 1);
  std::map<int, Tally> tallies;
  const auto run = [&](int kernel, double duration_ns, uint64_t count) {
    Moments traced;
    traced.add(duration_ns);
    schedule.set_traced(tallies[kernel], traced);
    for (uint64_t i = 0; i < count; ++i) schedule.launch(tallies[kernel], 0);
    return schedule.repeats_steadily(tallies[kernel]);
  };
  run(0, 1000, 200);
  EXPECT_FALSE(run(1, 10, 100));
  EXPECT_TRUE(run(1, 10, 150)) << "most of the run has had no new class";
  EXPECT_TRUE(run(2, 100'000, 5)) << "it takes most of the GPU's time";
  run(0, 1000, 2000);
  EXPECT_TRUE(run(3, 10, 5)) << "the run is no longer young";
}

// The whole measurements of each kernel, where each takes `passes` successive launches.
std::map<int, uint32_t> spread_over(const std::vector<Launch>& launches, size_t passes, uint64_t seed) {
  Schedule schedule({.budget_ns = 1000 * kOnePass.budget_ns, .least_samples = 1, .most_per_doubling = 1}, seed);
  std::map<int, Surveyed> kernels;
  Tally* spreading = nullptr;
  size_t taken = 0;
  const auto conclude = [&] {
    if (spreading != nullptr) schedule.settle(*spreading, Schedule::Result{NAN, 1, taken == passes}, 0);
    spreading = nullptr;
    taken = 0;
  };
  for (const Launch& launch : launches) {
    Surveyed& kernel = kernels[launch.kernel];
    const bool first = kernel.tally.launches() == 0;
    kernel.traced.add(launch.duration_ns);
    schedule.set_traced(kernel.tally, kernel.traced);
    if (spreading == &kernel.tally) {
      schedule.pass_by(kernel.tally, 1);
    } else if (schedule.launch(kernel.tally, 0) && (first || schedule.may_begin(kernel.tally, passes, spreading))) {
      conclude();
      spreading = &kernel.tally;
    }
    if (spreading == &kernel.tally && (++taken == passes || first)) conclude();
  }
  std::map<int, uint32_t> samples;
  for (const auto& [number, kernel] : kernels) samples[number] = kernel.tally.samples();
  return samples;
}

// Ten kernels that come once in a step, each longer than the last, and ten that come ten times.
std::vector<Launch> training_of(int steps) {
  std::vector<Launch> launches;
  for (int step = 0; step < steps; ++step) {
    for (int kernel = 0; kernel < 10; ++kernel) launches.push_back({kernel, 1000.0 * (kernel + 1), 1});
    for (int i = 0; i < 100; ++i) launches.push_back({10 + i % 10, 2000, 1});
  }
  return launches;
}

TEST(Schedule, SpreadsPassesOverTheClassesThatTakeMostTimeWhereTheRunIsTooShortForAll) {
  for (int seed = 0; seed < 20; ++seed) {
    for (const auto& [kernel, samples] : spread_over(training_of(120), 20, seed))
      EXPECT_TRUE(samples > 0 || kernel < 7) << kernel << " with seed " << seed;
  }
}

TEST(Schedule, SpreadsPassesOverEveryClassInTheEnd) {
  for (const auto& [kernel, samples] : spread_over(training_of(300), 20, 1)) EXPECT_GT(samples, 0) << kernel;
}

TEST(Schedule, DoesNotWaitForAClassThatHasStoppedComing) {
  std::vector<Launch> launches = training_of(6);
  for (int i = 0; i < 4000; ++i) launches.push_back({i % 100 == 0 ? 0 : 10, 1000, 1});
  EXPECT_GT(spread_over(launches, 20, 1).at(0), 0);
}

TEST(Schedule, LooksAtALongRunInAFewBurstsToItsEnd) {
  std::vector<Launch> launches;
  for (int i = 0; i < 200'000; ++i) launches.push_back({0, 5e6, 1e6 + 1e3 * i});
  for (int seed = 0; seed < 5; ++seed) {
    const Simulation run(launches, seed, {.budget_ns = kOnePass.budget_ns, .growth = 0.01});
    EXPECT_GT(run.kernels.at(0).ordinals.back(), 100'000);
    EXPECT_LT(run.bursts, 30);
  }
}

TEST(Schedule, RecordsProbabilitiesThatWeighBackToTheLaunches) {
  std::vector<Launch> launches;
  for (int i = 0; i < 3000; ++i) launches.push_back({0, 5000, 1e6 + 100 * i});
  double weighed = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const Simulation run(launches, seed);
    for (const double probability : run.kernels.at(0).probabilities) weighed += 1 / probability / 200;
  }
  EXPECT_NEAR(weighed, 3000, 100);
}

}  // namespace
}  // namespace warpglass::survey
