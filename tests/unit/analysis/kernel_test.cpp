#include <gmock/gmock.h>

#include <deque>

#include "analysis/kernel/choose.h"
#include "analysis/kernel/view.h"
#include "metrics/names.h"
#include "metrics/plan.h"
#include "report/writer.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int64_t kClass = 7;
constexpr std::string_view kName = "void ns::fill<float>(float*)";
const std::string kOfPeak = ".avg.pct_of_peak_sustained_elapsed";

Devices::Row hopper() {
  return {.device = 0,
          .uuid = "GPU-0",
          .name = "H100",
          .compute_major = 9,
          .compute_minor = 0,
          .sm_count = 132,
          .peak_memory_bytes_per_s = 1'000'000'000'000,
          .warp_size = 32,
          .max_threads_per_sm = 2048,
          .max_blocks_per_sm = 32,
          .max_threads_per_block = 1024,
          .registers_per_sm = 65536,
          .registers_per_block = 65536,
          .shared_bytes_per_sm = 233472,
          .reserved_shared_bytes_per_block = 1024};
}

// One report, in which each launch takes 1 us.
class File {
 public:
  explicit File(const std::string& path) : writer(path) { writer.add(hopper()); }

  void launch(int count, std::string_view name = kName, int64_t id = kClass, int64_t blocks = 1056) {
    for (int i = 0; i < count; ++i, now_ += 2000) {
      writer.add(Kernels::Row{.start_ns = now_,
                              .end_ns = now_ + 1000,
                              .name = name,
                              .class_ = id,
                              .device = 0,
                              .grid_x = blocks,
                              .grid_y = 1,
                              .grid_z = 1,
                              .block_x = 16,
                              .block_y = 16,
                              .block_z = 1,
                              .registers = 64,
                              .shared_bytes = 0,
                              .dynamic_shared_bytes = 0,
                              .local_bytes = 24});
    }
    if (id == kClass) launches_ += count;
  }

  // `error` is that of the mean; negative for none.
  void estimate(std::string_view metric, double mean, double error = 0, int64_t measured = 2) {
    const bool adds = metrics::is_additive(metric);
    const double scale = adds ? static_cast<double>(launches_) : 1;
    writer.add(KernelMetrics::Row{kName, kClass, metric, "", from_real(mean), adds ? from_real(mean * scale) : kNull,
                                  error < 0 ? kNull : from_real(error * scale), launches_, measured, 0});
    given_.emplace(metric);
  }

  // Every other counter of the set is 0, but for its peaks.
  void complete(const std::string& set) {
    for (const metrics::Counter& counter : metrics::plan_for({set}).counters) {
      if (given_.contains(counter.name)) continue;
      const bool is_scale = counter.name.ends_with("peak_sustained") || counter.name == metrics::kDuration;
      estimate(counter.name, counter.name == metrics::kClock ? 1e9 : is_scale ? 1000 : 0);
    }
  }

  void measured_with(std::string_view cache, double disagreement = 0) {
    writer.add(Measurements::Row{.start_ns = 0,
                                 .end_ns = 1,
                                 .name = kName,
                                 .class_ = kClass,
                                 .method = "spread",
                                 .passes = 9,
                                 .cache = cache,
                                 .disagreement = from_real(disagreement)});
  }

  FileWriter writer;

 private:
  int64_t now_ = 0;
  int64_t launches_ = 0;
  std::set<std::string> given_;
};

class KernelTest : public ::testing::Test {
 protected:
  File& add_file() {
    paths_.push_back(folder_.path(std::to_string(files_.size()) + ".wgr"));
    return files_.emplace_back(paths_.back());
  }

  // Of the files that were added since the last call.
  const RunKernels& run() {
    for (size_t i = files_.size() - paths_.size(); i < files_.size(); ++i) files_[i].writer.finish();
    return runs_.emplace_back(read_kernels(reports.emplace_back(std::exchange(paths_, {}))));
  }

  Readings readings() {
    const RunKernels& kernels = run();
    return {kernels, kernels.classes.at(0), catalog};
  }

  Verdict verdict(const std::string& set, const std::map<std::string, double>& means, int64_t blocks = 1056) {
    File& file = add_file();
    file.launch(4, kName, kClass, blocks);
    for (const auto& [metric, mean] : means) file.estimate(metric, mean);
    file.complete(set);
    return judge(readings());
  }

  const metrics::Catalog catalog;
  std::deque<Report> reports;

 private:
  testing::ScratchFolder folder_;
  std::vector<std::string> paths_;
  std::deque<File> files_;
  std::deque<RunKernels> runs_;
};

TEST_F(KernelTest, ShowsLaunchAndOccupancyWithoutCounters) {
  add_file().launch(3);
  const Readings found = readings();
  EXPECT_EQ(found.of_figure("theoretical_occupancy").number(), 0.5);
  EXPECT_EQ(found.of_figure("waves").number(), 2);
  EXPECT_EQ(found.of_figure("local_memory").number(), 24);
  EXPECT_EQ(found.of_figure("waves").status(), "exact");
  EXPECT_EQ(found.of_figure("achieved_occupancy").status(), "not_collected");
  EXPECT_EQ(judge(found).word, "");
}

TEST_F(KernelTest, TellsUnavailableFromNotCollectedAndFromZero) {
  File& file = add_file();
  file.launch(2);
  file.estimate("sm__ops_path_tensor_src_bf16_dst_fp32.sum", 0);
  file.writer.add(
      RequestedMetrics::Row{.metric = "sm__ops_path_tensor_src_fp4_dst_fp32.sum", .device = 0, .unavailable = "no"});
  const Readings found = readings();
  EXPECT_EQ(found.of_figure("tensor_bf16_operations").number(), 0);
  EXPECT_EQ(found.of_figure("tensor_fp4_operations").status(), "unavailable");
  EXPECT_EQ(found.of_figure("tensor_tf32_operations").status(), "not_collected");
}

TEST_F(KernelTest, CarriesErrorsThroughFormulas) {
  File& file = add_file();
  file.launch(10);
  file.estimate(metrics::kDuration, 1000, 0, 10);
  file.estimate("dram__bytes_read.sum", 800, 30);
  file.estimate("dram__bytes_write.sum", 400, 20);
  file.estimate(metrics::kInstructions, 5, -1, 1);
  const Readings found = readings();
  EXPECT_EQ(found.of_figure("duration").status(), "exact");
  EXPECT_EQ(found.of_figure("dram_bytes_read").total, 8000);
  const Reading throughput = found.of_figure("memory_throughput");
  EXPECT_EQ(throughput.status(), "estimated");
  EXPECT_DOUBLE_EQ(throughput.value.number, 1.2e9);
  EXPECT_NEAR(throughput.error.value_or(0), 5e7, 1);
  EXPECT_EQ(throughput.total, std::nullopt);
  EXPECT_EQ(found.of_figure("instructions").error, std::nullopt);
}

TEST_F(KernelTest, TakesARatiosErrorFromItsSpreadWhereThatIsLess) {
  const auto error_with = [&](double second_bytes) {
    File& file = add_file();
    file.launch(8);
    file.estimate(metrics::kDuration, 1000, 400);
    file.estimate("dram__bytes_read.sum", 2000, 800);
    file.estimate("dram__bytes_write.sum", 0);
    const auto measure = [&](int64_t measurement, double ns, double bytes) {
      for (const auto& [metric, value] : std::map<std::string_view, double>{
               {metrics::kDuration, ns}, {"dram__bytes_read.sum", bytes}, {"dram__bytes_write.sum", 0}}) {
        file.writer.add(LaunchMetrics::Row{kNull, kName, kClass, metric, "", from_real(value), measurement});
      }
    };
    measure(1, 500, 1000);
    measure(2, 1500, second_bytes);
    return readings().of_figure("memory_throughput").error.value_or(-1) / 1e9;
  };
  EXPECT_NEAR(error_with(3000), 0, 1e-9);
  EXPECT_NEAR(error_with(3030), 12.71 * 0.01 * std::sqrt(0.75) + 0.01, 1e-6);
  EXPECT_NEAR(error_with(9000), 0.8 + (2 - 2 / 1.4), 1e-6) << "the sum of the counters' errors";
}

TEST_F(KernelTest, CombinesFilesAsOneRun) {
  const auto add = [&](int launches, double duration, double bytes, double error, double percent) {
    File& file = add_file();
    file.launch(launches);
    file.estimate(metrics::kDuration, duration);
    file.estimate("dram__bytes_read.sum", bytes, error);
    file.estimate("lts__t_sectors" + kOfPeak, percent);
  };
  add(10, 300, 100, 3, 10);
  add(10, 100, 300, 4, 50);
  add_file().launch(20);
  const RunKernels& kernels = run();
  const LaunchClass& group = kernels.classes.at(0);
  const Estimate& bytes = group.metrics.at("dram__bytes_read.sum");
  EXPECT_EQ(std::tuple(bytes.mean, bytes.total, bytes.error, bytes.measured), std::tuple(200, 4000, 2.5, 4));
  EXPECT_EQ(group.metrics.at("lts__t_sectors" + kOfPeak).mean, 20) << "a rate weighs by time";
  EXPECT_EQ(kernels.coverage(), 0.5);
  EXPECT_THAT(view_kernel({&kernels, &group}, {}, catalog, {}).caveats,
              ElementsAre(Field(&Warning::code, "partly_measured")));
}

TEST_F(KernelTest, NamesTheUnitThatLimits) {
  const std::string issue = "smsp__inst_executed" + kOfPeak;
  const auto both = [](const Verdict& found) { return found.word + ": " + found.busiest; };
  EXPECT_EQ(both(verdict("basic", {{"dram__bytes_read.sum", 9e5}})), "memory-bound: DRAM");
  EXPECT_EQ(both(verdict("sol", {{issue, 65}})), "compute-bound: instruction issue");
  EXPECT_EQ(both(verdict("sol", {{issue, 65}, {"l1tex__lsuin_requests" + kOfPeak, 90}})),
            "memory-bound: L1 and shared memory");
  EXPECT_EQ(verdict("basic", {{issue, 65}}).word, "undetermined") << "L1 or L2 may be busier";
  EXPECT_EQ(verdict("sol", {{issue, 20}}).word, "latency-bound");
  EXPECT_EQ(verdict("sol", {{issue, 20}}, 8).word, "small grid");
  EXPECT_EQ(verdict("sol", {{issue, 20}}, 128).word, "latency-bound") << "nearly every SM has a block";
}

TEST_F(KernelTest, ASectionIsCollectedOnlyIfItAddsToTheBasicSet) {
  File& file = add_file();
  file.launch(4);
  file.complete("basic");
  const RunKernels& kernels = run();
  const KernelView view =
      view_kernel({&kernels, kernels.classes.data()}, {}, catalog,
                  {.sections = catalog.select(std::vector<std::string>{"."}), .recorded_metrics = true});
  for (const SectionView& shown : view.sections) {
    EXPECT_EQ(shown.collected, shown.section->set == metrics::Set::kBasic) << shown.section->name;
  }
  EXPECT_THAT(view.metrics, IsEmpty());
}

TEST_F(KernelTest, WarnsOfUnlikeConditions) {
  const auto subject = [&](double clock, std::string_view cache, double disagreement) {
    File& file = add_file();
    file.launch(2);
    file.estimate(metrics::kClock, clock);
    file.measured_with(cache, disagreement);
    const RunKernels& kernels = run();
    return Subject{&kernels, kernels.classes.data()};
  };
  const Subject baseline = subject(1.98e9, "warm", 0);
  EXPECT_THAT(view_kernel(subject(1.97e9, "warm", 0.02), baseline, catalog, {}).caveats, IsEmpty());
  EXPECT_THAT(view_kernel(subject(1.5e9, "cold", 0.5), baseline, catalog, {}).caveats,
              ElementsAre(Field(&Warning::code, "passes_disagree"), Field(&Warning::code, "clock_differs"),
                          Field(&Warning::code, "cache_differs")));
}

TEST_F(KernelTest, OccupancyCurvesGiveTheMostThatEachStepAllows) {
  add_file().launch(1);
  const std::vector<OccupancyCurve> curves = occupancy_curves(hopper(), run().classes.at(0).shape);
  using Points = std::map<int64_t, double>;
  std::map<std::string_view, Points> found;
  for (const OccupancyCurve& curve : curves) {
    for (const auto& point : curve.points) found[curve.varied][point.value] = point.occupancy;
  }
  EXPECT_EQ(found["registers"],
            (Points{{32, 1}, {40, .75}, {48, .625}, {64, .5}, {80, .375}, {128, .25}, {255, .125}}));
  EXPECT_EQ(found["shared_bytes"], (Points{{0, .5}, {57344, .5}, {76800, .375}, {115712, .25}, {232448, .125}}));
  EXPECT_EQ(found["block_threads"].at(768), .375);
}

TEST_F(KernelTest, PrefersAWholeFunctionNameToAPartOrAPattern) {
  File& file = add_file();
  file.launch(3);
  file.launch(2, "(anonymous namespace)::fill_rows(int)", 8);
  const RunKernels& kernels = run();
  for (const auto& [name, count] :
       std::map<std::string, size_t>{{"fill", 1}, {"fill_rows", 1}, {"fil", 2}, {"(float*", 1}, {"f.ll", 2}, {"", 2}}) {
    EXPECT_EQ(classes_named(kernels, name).size(), count) << name;
  }
  EXPECT_THAT(testing::error_message([&] { classes_named(kernels, "fill_rowz"); }),
              HasSubstr("did you mean fill_rows?"));
}

TEST_F(KernelTest, FindsOneLaunchAndSaysWhichHaveCounters) {
  File& file = add_file();
  file.launch(2, "other", 8);
  file.launch(3);
  file.estimate(metrics::kInstructions, 50);
  file.writer.add(LaunchMetrics::Row{4, kName, kClass, metrics::kInstructions, "inst", from_real(42), 1});
  const auto classes = classes_named(run(), "fill");
  EXPECT_EQ(one_launch(reports[0], classes, 2).launch.metrics.at("smsp__inst_executed.sum").mean, 42);
  EXPECT_THAT(one_launch(reports[0], classes, 1).launch.metrics, IsEmpty());
  EXPECT_THAT(one_launch(reports[0], classes, 1).measured_numbers, ElementsAre(2));
  EXPECT_THAT(testing::error_message([&] { one_launch(reports[0], classes, 4); }), HasSubstr("the report has 3"));
}

TEST_F(KernelTest, AWholeGraphHasCountsButNoRates) {
  FileWriter& writer = add_file().writer;
  writer.add(GraphLaunches::Row{.start_ns = 0, .end_ns = 2000, .graph = 3, .device = 0});
  for (const char* metric : {"dram__bytes_read.sum", "dram__bytes_write.sum"}) {
    writer.add(
        KernelMetrics::Row{"graph 3", 9, metric, "byte", from_real(1000), from_real(1000), from_real(0), 1, 1, 0});
    writer.add(LaunchMetrics::Row{kNull, "graph 3", 9, metric, "byte", from_real(1000), 1});
  }
  const RunKernels& kernels = run();
  EXPECT_EQ(kernels.coverage(), 1);
  const Readings found(kernels, kernels.classes.at(0), catalog);
  EXPECT_EQ(found.of_figure("dram_bytes_read").number(), 1000);
  EXPECT_EQ(found.of_figure("memory_throughput").status(), "unavailable");
  EXPECT_EQ(one_launch(reports[0], classes_named(kernels, "graph 3"), 1).launch.metrics.size(), 2);
}

TEST_F(KernelTest, CopesWithImportedCountersAndNoTimeline) {
  FileWriter& writer = add_file().writer;
  for (const std::string& metric : {"sm__throughput" + kOfPeak, std::string("launch__grid_size")}) {
    writer.add(KernelMetrics::Row{.name = "k", .metric = metric, .mean = from_real(80)});
  }
  const Readings found = readings();
  EXPECT_EQ(found.of_figure("compute_busy").number(), 0.8);
  EXPECT_EQ(found.of_figure("blocks").number(), 80);
  EXPECT_EQ(judge(found).word, "compute-bound");
}

}  // namespace
}  // namespace warpglass::analysis
