#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "analysis/compare/diff.h"
#include "analysis/compare/gate.h"
#include "analysis/kernel/choose.h"
#include "report/writer.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis::compare {
namespace {

using namespace report;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using warpglass::testing::error_message;
using Status = Check::Status;

const metrics::Catalog& catalog() {
  static const metrics::Catalog kCatalog;
  return kCatalog;
}

TEST(Noise, StudentsBoundsAreThoseOfTheTables) {
  EXPECT_NEAR(t_bound(0.05, 1), 12.706, 0.001);
  EXPECT_NEAR(t_bound(0.05, 2), 4.303, 0.001);
  EXPECT_NEAR(t_bound(0.01, 5), 4.032, 0.001);
  EXPECT_NEAR(t_bound(0.001, 10), 4.587, 0.001);
  EXPECT_NEAR(t_bound(0.05, 100'000), 1.96, 0.02);
}

// Runs of a program with 20 kernels, whose times vary from launch to launch and from run to run.
class Simulation {
 public:
  static constexpr int kTrials = 200;

  explicit Simulation(double run_to_run) : run_to_run_(run_to_run) {}

  // The share of trials in which anything is significant, or with a slowdown, in which just that kernel is slower.
  double rate(size_t runs_before, size_t runs_after, double slowdown = 0) {
    int hits = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Sides sides;
      for (size_t i = 0; i < runs_before; ++i) sides.before.push_back(run(0));
      for (size_t i = 0; i < runs_after; ++i) sides.after.push_back(run(slowdown));
      const Diff found = diff(sides, catalog(), {});
      const ItemRow& first = found.items[kKernels].front();
      const bool is_planted = first.matched.after.name == "a" && first.total.direction == Direction::kUp;
      hits +=
          (slowdown == 0 ? found.significant_changes() > 0 : is_planted && found.significant_changes() == 1) ? 1 : 0;
    }
    return static_cast<double>(hits) / kTrials;
  }

 private:
  // Written out, so that every standard library draws the same numbers.
  double normal() {
    const auto uniform = [&] { return (static_cast<double>(random_()) + 0.5) / 0x1p32; };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  Profile run(double slowdown) {
    constexpr double kLaunches = 400;
    constexpr double kLaunchToLaunch = 0.03;
    Profile profile;
    for (char name = 'a'; name < 'a' + 20; ++name) {
      const double mean = 50'000.0 * (name - 'a' + 1) * (1 + (name == 'a' ? slowdown : 0));
      const double spread = kLaunchToLaunch * mean * std::sqrt(kLaunches);
      double total = kLaunches * mean * (1 + run_to_run_ * normal());
      total += spread * normal();
      profile.items[kKernels][{name}].tally = {
          .count = kLaunches, .total_ns = total, .variance = spread * spread, .gpu_ns = total, .operations = kLaunches};
    }
    return profile;
  }

  double run_to_run_;
  std::mt19937 random_{7};
};

using Runs = std::pair<size_t, size_t>;

TEST(Noise, AQuietProgramRarelyRaisesAnAlarm) {
  for (const auto& [before, after] : {Runs(1, 1), Runs(2, 1), Runs(2, 2), Runs(3, 3), Runs(4, 4), Runs(9, 1)})
    EXPECT_LE(Simulation(0.004).rate(before, after), 0.05) << before << " against " << after;
}

TEST(Noise, EightRunsKeepAlarmsRareHoweverNoisyTheProgram) {
  for (const double noise : {0.02, 0.2}) {
    for (const auto& [before, after] : {Runs(4, 4), Runs(7, 1), Runs(10, 10)})
      EXPECT_LE(Simulation(noise).rate(before, after), 0.07) << noise << ": " << before << " against " << after;
  }
}

TEST(Noise, AFivePercentSlowdownIsFoundAndNothingElse) {
  for (const auto& [before, after] : {Runs(1, 1), Runs(2, 2), Runs(3, 3), Runs(4, 4), Runs(9, 1)})
    EXPECT_GE(Simulation(0.004).rate(before, after, 0.05), 0.9) << before << " against " << after;
}

TEST(Noise, MoreRunsFindWhatOneCannot) {
  EXPECT_LE(Simulation(0.003).rate(1, 1, 0.015), 0.05);
  EXPECT_GE(Simulation(0.003).rate(8, 8, 0.015), 0.9);
}

TEST(Noise, ASteadyChangeBelowTheThresholdIsNotSignificant) {
  const std::vector<Sample> before(4, {1000});
  const std::vector<Sample> after(4, {1005});
  EXPECT_FALSE(Judge(1, 0.01)(before, after).is_significant());
  EXPECT_TRUE(Judge(1, 0.001)(before, after).is_significant());
}

TEST(Matching, FollowsTemplateArgumentsAndTileSizes) {
  EXPECT_THAT(
      find_renamed({{"void f<float>(float*)", 1}, {"gemm_128x64_tn", 5}, {"old()", 9}},
                   {{"void f<__half>(__half*)", 2}, {"gemm_256x128_tn", 5}, {"fresh()", 9}}),
      ElementsAre(Pair("gemm_256x128_tn", "gemm_128x64_tn"), Pair("void f<__half>(__half*)", "void f<float>(float*)")));
}

TEST(Matching, KnowsAFunctionFromItsReturnTypeAndScope) {
  for (const char* name :
       {"f", "f(int)", "void ns::f<g<(1>2)>>(h<int>)", "std::enable_if<!(true), void>::type ns::f<int>(int)",
        "void (anonymous namespace)::f<int>(int)", "<unnamed>::f(int)", "Box<int>::f(int) [7]"}) {
    EXPECT_EQ(function_name(name), "f") << name;
  }
}

TEST(Matching, PairsEachInstanceWithTheOneMostLikeIt) {
  EXPECT_THAT(find_renamed({{"f<int, 64>", 1}, {"f<long, 128>", 1}, {"f<char, 8>", 1}},
                           {{"f<int, 128>", 1}, {"f<long, 256>", 1}, {"f<char, 8>", 1}}),
              ElementsAre(Pair("f<int, 128>", "f<int, 64>"), Pair("f<long, 256>", "f<long, 128>")));
}

TEST(Matching, LeavesUnrelatedUsesOfOneTemplateApart) {
  EXPECT_THAT(find_renamed({{"each<Add>", 10}, {"each<Fill>", 3}}, {{"each<Gelu>", 4}, {"each<Fill>", 3}}), IsEmpty());
}

TEST(Matching, TakesThePairsThatItIsGiven) {
  const Launches before = {{"naive(int)", 1}, {"nearly(int)", 1}};
  const Launches after = {{"tiled(int)", 1}};
  EXPECT_THAT(find_renamed(before, after, std::array{NamedPair{"naive", "tiled"}}),
              ElementsAre(Pair("tiled(int)", "naive(int)")));
  EXPECT_THAT(error_message([&] { find_renamed(before, after, std::array{NamedPair{"n", "tiled"}}); }),
              HasSubstr("names 2 kernels"));
}

class Compare : public ::testing::Test {
 protected:
  static constexpr int64_t kMs = 1'000'000;

  // A run of 100 ms.
  compare::Run write(const std::function<void(Writer&)>& fill, std::string_view gpu = "H100") {
    const std::string path = folder_.path(std::to_string(++files_) + ".wgr");
    FileWriter writer(path);
    writer.add(Recordings::Row{.recording = path, .start_ns = 0, .end_ns = 100 * kMs});
    writer.add(Devices::Row{.device = 0, .name = gpu});
    fill(writer);
    writer.finish();
    return {"run" + std::to_string(files_), std::make_shared<const Report>(std::span(&path, 1))};
  }

  static void kernel(Writer& writer, std::string_view name, int64_t start, int64_t end, int64_t device = 0) {
    writer.add(Kernels::Row{.start_ns = start, .end_ns = end, .name = name, .process = 0, .device = device});
  }

  // Its one kernel takes that long.
  compare::Run taking(double ms, std::string_view gpu = "H100") {
    return write([&](Writer& writer) { kernel(writer, "work", 0, std::llround(ms * kMs)); }, gpu);
  }

  static Diff diff_of(const compare::Run& before, const compare::Run& after) {
    return diff({{read_profile(before)}, {read_profile(after)}}, catalog(), {});
  }

  std::vector<Status> statuses(const compare::Run& run, const std::vector<compare::Run>& baseline,
                               const std::string& toml) {
    const Rules rules = read_rules(folder_.write("rules.toml", toml), catalog());
    std::vector<Status> found;
    for (const Check& check : gate(run, baseline, rules, catalog()).checks) found.push_back(check.status);
    return found;
  }

  std::string refusal(const compare::Run& run, const std::vector<compare::Run>& baseline,
                      const std::string& head = "") {
    return error_message([&] { statuses(run, baseline, head + "[[rule]]\nmeasure = 'wall'\nmax = '1s'"); });
  }

 private:
  warpglass::testing::ScratchFolder folder_;
  int files_ = 0;
};

TEST_F(Compare, EachCauseOfTheWallTimeIsWhatHappened) {
  const Profile profile = read_profile(write([](Writer& writer) {
    kernel(writer, "a", 10 * kMs, 30 * kMs);
    writer.add(Copies::Row{.start_ns = 25 * kMs, .end_ns = 40 * kMs, .direction = "HtoD", .process = 0, .device = 0});
    writer.add(Memsets::Row{.start_ns = 70 * kMs, .end_ns = 72 * kMs, .process = 0, .device = 0});
    for (const int64_t start : {kMs, 50 * kMs})
      writer.add(Overhead::Row{.start_ns = start, .end_ns = start + 3 * kMs, .process = 0, .thread = 1, .blocking = 1});
  }));
  std::vector<double> ms;
  for (const Sample& part : profile.parts) ms.push_back(part.value / kMs);
  EXPECT_THAT(ms, ElementsAre(100, 62, 32, 10, 20, 15, 2, -5, 27, 3, 28));
}

TEST_F(Compare, TheCausesAddUpToTheWallTimeWhateverOverlaps) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const Profile profile = read_profile(write([&](Writer& writer) {
      for (int i = 0; i < trial; ++i) {
        const auto start = static_cast<int64_t>(random() % (90 * kMs));
        const auto end = start + static_cast<int64_t>(random() % (10 * kMs));
        const auto device = static_cast<int64_t>(random() % (1 + trial % 3));
        if (i % 3 == 0) kernel(writer, "k", start, end, device);
        if (i % 3 == 1) writer.add(Copies::Row{.start_ns = start, .end_ns = end, .process = 0, .device = device});
        if (i % 3 == 2)
          writer.add(GraphLaunches::Row{.start_ns = start, .end_ns = end, .graph = 1, .process = 0, .device = device});
      }
    }));
    double sum = 0;
    for (const Sample& part : std::span(profile.parts).subspan(kStartup)) sum += part.value;
    EXPECT_NEAR(sum, 100 * kMs, 1) << trial;
    EXPECT_NEAR(profile.parts[kWall].value, 100 * kMs, 1) << trial;
    EXPECT_GE(profile.parts[kGaps].value, 0) << trial;
  }
}

TEST_F(Compare, FewerLaunchesDoNotHideThatEachIsSlower) {
  const auto launches = [&](int count, int64_t each) {
    return write([=](Writer& writer) {
      for (int i = 0; i < count; ++i) kernel(writer, "work", i * each, (i + 1) * each);
    });
  };
  const ItemRow row = diff_of(launches(20, kMs), launches(10, 2 * kMs)).items[kKernels].at(0);
  EXPECT_EQ(row.total.direction, Direction::kSame);
  EXPECT_EQ(row.mean->direction, Direction::kUp);
}

TEST_F(Compare, NumberedStepsAreOneRange) {
  const auto steps = [&](int first) {
    return write([=](Writer& writer) {
      for (int i = 0; i < 5; ++i) {
        const std::string name = "c10d step " + std::to_string(first + i);
        writer.add(Ranges::Row{.start_ns = i * kMs, .end_ns = (i + 1) * kMs, .name = name});
      }
    });
  };
  const Diff found = diff_of(steps(1), steps(100));
  ASSERT_EQ(found.items[kRanges].size(), 1);
  EXPECT_EQ(found.items[kRanges][0].matched.after.name, "c10d step #");
  EXPECT_EQ(found.significant_changes(), 0);
}

TEST_F(Compare, AnotherClockOrGpuIsNamed) {
  const auto at = [&](int64_t mhz, std::string_view gpu) {
    return write(
        [=](Writer& writer) {
          kernel(writer, "work", 10 * kMs, 20 * kMs);
          writer.add(GpuSamples::Row{.start_ns = kMs, .device = 0, .sm_clock_mhz = mhz / 5});  // while idle
          writer.add(GpuSamples::Row{.start_ns = 15 * kMs, .device = 0, .sm_clock_mhz = mhz});
        },
        gpu);
  };
  EXPECT_THAT(diff_of(at(1980, "H100"), at(1965, "H100")).warnings, IsEmpty());
  const std::vector<Warning> warnings = diff_of(at(1980, "H100"), at(1410, "A100")).warnings;
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_EQ(warnings[0].code, "gpu_differs");
  EXPECT_THAT(warnings[1].message, HasSubstr("1.41 GHz, and 1.98 GHz for the baseline"));
}

TEST_F(Compare, AnotherGpuOfTheSameModelIsNamedUnlessTheBaselineSpansSeveral) {
  const auto on = [](const std::string& uuid) { return Profile{.gpu_uuids = {uuid}}; };
  EXPECT_EQ(diff({{on("a"), on("a")}, {on("b")}}, catalog(), {}).warnings.at(0).code, "other_gpu");
  EXPECT_THAT(diff({{on("a"), on("c")}, {on("b")}}, catalog(), {}).warnings, IsEmpty());
  EXPECT_THAT(diff({{on("a")}, {on("a")}}, catalog(), {}).warnings, IsEmpty());
}

TEST_F(Compare, ALimitItselfPasses) {
  const std::string rule =
      "[[rule]]\nkernel = 'work'\nmax = '11ms'\nmin = '9ms'\nmax_increase = '10%'\nmax_decrease = '1ms'";
  const auto pass = Status::kPassed;
  const auto fail = Status::kFailed;
  EXPECT_THAT(statuses(taking(11), {taking(10)}, rule), ElementsAre(pass, pass, pass, pass));
  EXPECT_THAT(statuses(taking(9), {taking(10)}, rule), ElementsAre(pass, pass, pass, pass));
  EXPECT_THAT(statuses(taking(11.000001), {taking(10)}, rule), ElementsAre(fail, pass, fail, pass));
  EXPECT_THAT(statuses(taking(8.999999), {taking(10)}, rule), ElementsAre(pass, fail, pass, fail));
}

TEST_F(Compare, EarlierRunsSetTheNoiseOfAGate) {
  const std::string rule = "[[rule]]\nkernel = 'work'\nmax_increase = '2%'";
  std::vector<compare::Run> quiet;
  std::vector<compare::Run> noisy;
  for (const double offset : {-3, -2, -1, 0, 1, 2, 3}) {
    quiet.push_back(taking(10 + offset / 100));
    noisy.push_back(taking(10 + offset / 2));
  }
  EXPECT_THAT(statuses(taking(10.5), quiet, rule), ElementsAre(Status::kFailed));
  EXPECT_THAT(statuses(taking(10.5), noisy, rule), ElementsAre(Status::kWithinNoise));
  EXPECT_THAT(statuses(taking(15), noisy, rule), ElementsAre(Status::kFailed));
}

TEST_F(Compare, AGateRefusesLostRecordsOnEitherSide) {
  const compare::Run lossy = write([](Writer& writer) {
    kernel(writer, "work", 0, kMs);
    writer.add(Notes::Row{.code = "dropped", .message = "the buffers were full", .incomplete = 1, .lost = 12});
  });
  EXPECT_THAT(refusal(lossy, {}), HasSubstr("run1: 12 records lost"));
  EXPECT_THAT(refusal(taking(1), {taking(1), lossy}), HasSubstr("run1: 12 records lost"));
}

TEST_F(Compare, AGateRefusesABaselineFromAnotherGpuModel) {
  const compare::Run own = taking(1);
  EXPECT_THAT(refusal(own, {taking(1), taking(1, "A100")}), HasSubstr("H100 in run1, and A100 in run3"));
}

TEST_F(Compare, AGateRefusesARunThatLacksARank) {
  const auto job = [&](const std::vector<int64_t>& ranks) {
    return write([&](Writer& writer) {
      for (const int64_t rank : ranks) writer.add(Processes::Row{.process = rank, .rank = rank});
    });
  };
  EXPECT_THAT(refusal(job({0, 1, 3}), {}), HasSubstr("has 3 of 4 ranks, and lacks rank 2"));
  EXPECT_THAT(refusal(job({0, 1}), {job({0, 1, 2})}), HasSubstr("lacks rank 2"));
  EXPECT_THAT(refusal(job({0, 1}), {}, "ranks = 4\n"), HasSubstr("lacks rank 2 and 3"));
  EXPECT_EQ(refusal(job({0, 1}), {job({0, 1})}), "(no error)");
  EXPECT_EQ(refusal(job({3}), {}, "ranks = 1\n"), "(no error)");
}

}  // namespace
}  // namespace warpglass::analysis::compare
