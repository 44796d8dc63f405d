#include <gtest/gtest.h>

#include <fstream>
#include <functional>

#include "unit/survey/simulation.h"

namespace warpglass::survey {
namespace {

// `work` gives each launch's instructions; its duration follows from them, with noise.
std::vector<Launch> run_of(int count, double ns_each, const std::function<double(int, std::mt19937&)>& work) {
  std::mt19937 random(1);
  std::vector<Launch> launches;
  for (int i = 0; i < count; ++i) {
    const double instructions = work(i, random);
    launches.push_back(
        {0, (2000 + instructions * ns_each) * std::normal_distribution(1.0, 0.02)(random), instructions});
  }
  return launches;
}

Durations durations_of(std::initializer_list<std::pair<int, double>> runs) {
  Durations durations;
  for (const auto& [count, ns] : runs) {
    for (int i = 0; i < count; ++i) durations.add(ns);
  }
  return durations;
}

TEST(Estimator, FollowsADriftThatDurationsDoNotShow) {
  const Calibration search(run_of(511, 0, [](int i, auto&) { return 24'000 + 60 * std::min(i, 510 - i); }));
  EXPECT_GE(search.coverage, 0.9);
  EXPECT_LT(search.worst_miss, 0.05);
}

TEST(Estimator, FindsRareHeavyLaunchesByTheirDurations) {
  for (const double heavy_share : {0.01, 0.1, 0.5}) {
    const Calibration skewed(run_of(2000, 1, [&](int, auto& random) {
      return (std::bernoulli_distribution(heavy_share)(random) ? 200'000 : 20'000) *
             std::uniform_real_distribution(0.8, 1.2)(random);
    }));
    EXPECT_GE(skewed.coverage, 0.9) << heavy_share;
    EXPECT_LT(skewed.median_width, 0.2) << heavy_share;
  }
}

// `scenarios skewed=600` on an H100, once traced and once with --every-launch: a fifth do ten times the work.
TEST(Estimator, IsCalibratedOnARecordedSkewedKernel) {
  std::ifstream file(WARPGLASS_SOURCE_DIR "/tests/unit/survey/skewed_launches.csv");
  file.ignore(100, '\n');
  std::vector<Launch> launches;
  char comma = 0;
  for (double traced = 0, measured = 0, work = 0; file >> traced >> comma >> measured >> comma >> work;)
    launches.push_back({0, traced, work, measured});
  ASSERT_EQ(launches.size(), 600);
  const Calibration recorded(launches);
  std::cout << "coverage " << recorded.coverage << ", median width " << recorded.median_width << '\n';
  EXPECT_GE(recorded.coverage, 0.9);
  EXPECT_LT(recorded.median_width, 0.1);
}

TEST(Estimator, CoversWorkThatVariesWithNoSign) {
  const Calibration noisy(
      run_of(2000, 0, [](int, auto& random) { return std::uniform_real_distribution(1e4, 3e4)(random); }));
  EXPECT_GE(noisy.coverage, 0.9);
}

TEST(Estimator, SamplesThatWereSlowedByMeasuringAreNotScaledUpAgain) {
  const Estimator estimator(durations_of({{2, 15'900}, {18, 10'900}}), {{0.025, 15'900}, {0.075, 15'900}});
  EXPECT_EQ(estimator.total(std::vector{5.0, 5.0}).value, 100);
}

TEST(Estimator, IsExactWhereEveryLaunchWasMeasured) {
  const Estimator estimator(durations_of({{2, 5000}}), {{0.25, 1000}, {0.75, 9000}});
  EXPECT_EQ(estimator.total(std::vector{3.0, 4.0}).value, 7);
  EXPECT_EQ(estimator.total(std::vector{3.0, 4.0}).error, 0);
  EXPECT_EQ(estimator.mean(std::vector{10.0, 20.0}, std::vector{1000.0, 9000.0}).value, 19);
}

TEST(Estimator, GivesNoErrorBarFromOneSample) {
  const Estimate estimate = Estimator(durations_of({{30, 5000}}), {{0.1, 5000}}).total(std::vector{137438953472.0});
  EXPECT_EQ(estimate.value, 30 * 137438953472.0);
  EXPECT_FALSE(estimate.error);
}

TEST(Estimator, DoesNotTakeSharingTheGpuForMoreWork) {
  const Estimator estimator(durations_of({{80, 100'000}}), {{0.1, 40'000}, {0.4, 40'100}, {0.7, 39'900}});
  EXPECT_EQ(estimator.total(std::vector{5.0, 5.0, 5.0}).value, 400);
}

TEST(Estimator, AdmitsToLaunchesUnlikeAnyThatWasMeasured) {
  const Estimator estimator(durations_of({{90, 10'000}, {10, 100'000}}), {{0.1, 10'000}, {0.4, 10'000}, {0.7, 10'000}});
  const Estimate estimate = estimator.total(std::vector{1.0, 1.0, 1.0});
  EXPECT_NEAR(estimate.value, 190, 1e-6);
  EXPECT_NEAR(estimate.error.value_or(0), 90, 1e-6);
}

}  // namespace
}  // namespace warpglass::survey
