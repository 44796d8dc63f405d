// Known answers.
#include <cmath>

#include "stats_fixture.h"
#include "support/error_message.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_F(StatsTest, KernelsHaveEveryStatistic) {
  for (const int64_t duration : {10, 20, 40, 130}) kernel("big", 1000, 1000 + duration);
  kernel("small", 0, 50);
  const Stats result = stats();
  EXPECT_THAT(result.texts("kernels", "name"), ElementsAre("big", "small"));
  EXPECT_EQ(result.integer("kernels", "count"), 4);
  EXPECT_EQ(result.integer("kernels", "total_ns"), 200);
  EXPECT_EQ(result.real("kernels", "share"), 0.8);
  EXPECT_EQ(result.real("kernels", "mean_ns"), 50);
  EXPECT_EQ(result.real("kernels", "median_ns"), 30);
  EXPECT_EQ(result.integer("kernels", "min_ns"), 10);
  EXPECT_EQ(result.integer("kernels", "max_ns"), 130);
  EXPECT_DOUBLE_EQ(result.real("kernels", "stddev_ns"), std::sqrt(9000.0 / 3));
  EXPECT_EQ(result.real("kernels", "stddev_ns", 1), 0);

  const Stats top = stats({.top = 1});
  EXPECT_THAT(top.texts("kernels", "name"), ElementsAre("big"));
  EXPECT_EQ(top.real("kernels", "share"), 0.8);
  EXPECT_THAT(top.texts("launches", "name"), ElementsAre("small"));
}

TEST_F(StatsTest, CopiesAreToldApartByHostMemory) {
  for (const auto& [memory, duration] : {std::pair("pinned", 100), {"pageable", 400}, {"pinned", 100}}) {
    writer.add(
        Copies::Row{.start_ns = 0, .end_ns = duration, .direction = "HtoD", .bytes = 1000, .source_memory = memory});
  }
  const Stats result = stats();
  EXPECT_THAT(result.texts("copies", "source_memory"), ElementsAre("pageable", "pinned"));
  EXPECT_EQ(result.real("copies", "bytes_per_s", 1), 1e10);
  EXPECT_THAT(result.texts("copy_sizes", "source_memory"), ElementsAre("pinned", "pageable"));
  EXPECT_EQ(result.integer("copy_sizes", "total_bytes"), 2000);
}

TEST_F(StatsTest, NestedCallsAreNotCountedTwice) {
  writer.add(ApiCalls::Row{.start_ns = 0, .end_ns = 75, .name = "cudaLaunchKernel", .nested = 0});
  writer.add(ApiCalls::Row{.start_ns = 5, .end_ns = 65, .name = "cuLaunchKernel", .nested = 1});
  writer.add(ApiCalls::Row{.start_ns = 100, .end_ns = 125, .name = "cuLaunchKernel", .nested = 0});
  const Stats result = stats();
  EXPECT_EQ(result.real("api_calls", "share", 0), 0.75);
  EXPECT_TRUE(result.is_null("api_calls", "share", 1));
  EXPECT_EQ(result.real("api_calls", "share", 2), 0.25);
}

TEST_F(StatsTest, IdleTimeThatTheProfilerCausedIsSetApart) {
  run_lasts(1000);
  kernel("k", 200, 300);
  const auto overhead = [&](int64_t start, int64_t end, int64_t process, int64_t thread, int64_t blocking) {
    writer.add(Overhead::Row{start, end, "setup", process, thread, blocking});
  };
  overhead(100, 250, 0, 1, 1);
  overhead(120, 130, 0, 1, 1);  // nested
  overhead(150, 160, 0, 2, 1);  // on another thread
  overhead(400, 500, 0, 3, 0);  // beside the program
  overhead(600, 605, 1, 1, 1);  // in a process without a GPU
  const Stats result = stats();
  EXPECT_EQ(result.integer("overview", "profiler_ns"), 165);
  EXPECT_EQ(result.integer("overview", "profiler_idle_ns"), 100);
  EXPECT_EQ(result.integer("overview", "gpu_idle_ns"), 800);
}

TEST_F(StatsTest, TimeOutsideWindowsIsNotIdle) {
  run_lasts(1000);
  writer.add(Windows::Row{100, 200});
  writer.add(Windows::Row{500, 600});
  kernel("k", 150, 220);
  const Stats result = stats();
  EXPECT_EQ(result.integer("overview", "wall_ns"), 1000);
  EXPECT_EQ(result.integer("overview", "recorded_ns"), 200);
  EXPECT_EQ(result.integer("overview", "gpu_busy_ns"), 70);
  EXPECT_EQ(result.integer("overview", "gpu_idle_ns"), 150);
}

TEST_F(StatsTest, AGpuStillBusyWithEarlierLaunchesIsNotIdle) {
  run_lasts(1000);
  writer.add(Windows::Row{.start_ns = 100, .end_ns = 200, .gpu_start_ns = 180, .gpu_end_ns = 300});
  kernel("k", 180, 240);
  kernel("k", 250, 300);
  const Stats result = stats();
  EXPECT_EQ(result.integer("overview", "recorded_ns"), 100);
  EXPECT_EQ(result.integer("overview", "gpu_busy_ns"), 110);
  EXPECT_EQ(result.integer("overview", "gpu_idle_ns"), 10);
}

TEST_F(StatsTest, AFileWithoutAnEndLastsFromItsStartToItsLastEvent) {
  writer.add(Recordings::Row{.recording = "r", .start_ns = 100});
  writer.add(Ranges::Row{.start_ns = 10, .end_ns = 400, .name = "begun before"});
  kernel("k", 500, 600);
  EXPECT_EQ(stats().integer("overview", "wall_ns"), 500);
  EXPECT_EQ(stats().integer("overview", "recorded_ns"), 500);
}

TEST_F(StatsTest, TheWindowOpenAtACutLastsAsLongAsItsEvents) {
  writer.add(Recordings::Row{.recording = "r", .start_ns = 100});
  writer.add(Windows::Row{100, 200});
  for (const int64_t start : {150, 500, 530}) kernel("k", start, start + 10);
  writer.flush();
  const Stats result = stats_of(path, {});
  EXPECT_EQ(result.integer("overview", "wall_ns"), 440);
  EXPECT_EQ(result.integer("overview", "recorded_ns"), 140);
}

TEST_F(StatsTest, ARangesShareCountsOnlyItsRecordedPart) {
  run_lasts(1000);
  writer.add(Windows::Row{.start_ns = 100, .end_ns = 200, .gpu_start_ns = 180, .gpu_end_ns = 380});
  writer.add(Windows::Row{500, 600});
  writer.add(Ranges::Row{.start_ns = 0, .end_ns = 550, .name = "epoch"});
  writer.add(GpuRanges::Row{.start_ns = 230, .end_ns = 380, .name = "epoch"});
  EXPECT_EQ(stats().integer("ranges", "total_ns"), 550);
  EXPECT_EQ(stats().real("ranges", "share"), 0.75);
  EXPECT_EQ(stats().real("gpu_ranges", "share"), 0.5);
  EXPECT_EQ(stats({.filter = {.time = {540, 580}}}).real("ranges", "share"), 0.25);
  EXPECT_EQ(stats({.filter = {.time = {300, 310}}}).real("gpu_ranges", "share"), 1);
}

TEST_F(StatsTest, WorkThatAFilterHidesIsNotIdleTime) {
  run_lasts(1000);
  kernel("wanted", 0, 100);
  kernel("other", 100, 900);
  const Stats filtered = stats({.filter = {.name = {"wanted", "--name"}}});
  EXPECT_TRUE(filtered.is_null("overview", "gpu_idle_ns"));
  EXPECT_TRUE(filtered.is_null("overview", "gpu_idle_share"));
  EXPECT_EQ(filtered.integer("overview", "gpu_unmatched_ns"), 900);
  EXPECT_TRUE(stats().is_null("overview", "gpu_unmatched_ns"));
}

TEST_F(StatsTest, MemorySharesAreWithinAnOperation) {
  const auto add = [&](std::string_view operation, int64_t device, int64_t bytes) {
    writer.add(Allocations::Row{.start_ns = 0, .operation = operation, .bytes = bytes, .device = device});
  };
  add("allocate", 0, 300);
  add("free", 0, 200);
  add("allocate", 1, 100);
  const Stats result = stats({.top = 2});
  EXPECT_THAT(result.texts("memory", "operation"), ElementsAre("allocate", "free"));
  EXPECT_EQ(result.real("memory", "share", 0), 0.75);
  EXPECT_EQ(result.real("memory", "share", 1), 1);
}

TEST_F(StatsTest, MarksAreCounted) {
  for (const char* name : {"a", "b", "b", "b"}) writer.add(Marks::Row{.start_ns = 5, .name = name});
  const Stats result = stats();
  EXPECT_THAT(result.texts("marks", "name"), ElementsAre("b", "a"));
  EXPECT_EQ(result.integer("marks", "count"), 3);
  EXPECT_EQ(result.real("marks", "share"), 0.75);
}

TEST_F(StatsTest, OnlyWholeGraphsAddBusyTime) {
  kernel("node", 0, 10);
  writer.add(GraphLaunches::Row{.start_ns = 0, .end_ns = 50, .graph = 1, .process = 0, .device = 0, .nodes = 1});
  writer.add(GraphLaunches::Row{.start_ns = 100, .end_ns = 200, .graph = 2, .process = 0, .device = 0});
  const Stats result = stats();
  EXPECT_EQ(result.integer("overview", "gpu_busy_ns"), 110);
  EXPECT_EQ(result.table("graphs").size(), 2);
  EXPECT_THAT(result.codes(), ElementsAre("whole_graphs"));
  EXPECT_THAT(stats({.reports = {"kernels"}}).codes(), ElementsAre("whole_graphs"));
}

TEST_F(StatsTest, PeakMemoryAddsUpProcessesThatLiveAtOnce) {
  run_lasts(1000);
  const auto holds = [&](int64_t time, int64_t process, int64_t bytes) {
    writer.add(Allocations::Row{.start_ns = time, .process = process, .device = 0, .live_bytes = bytes});
  };
  holds(10, 0, 500);
  holds(20, 1, 300);
  holds(30, 0, 100);
  holds(200, 2, 650);
  writer.add(Processes::Row{.process = 1, .end_ns = 100, .ending = "exit"});
  EXPECT_EQ(stats().integer("overview", "peak_memory_bytes"), 800);
  EXPECT_EQ(stats({.filter = {.time = {50, 60}}}).integer("overview", "peak_memory_bytes"), 400);
  EXPECT_EQ(stats({.filter = {.time = {50, 900}}}).integer("overview", "peak_memory_bytes"), 750);
  EXPECT_EQ(stats({.filter = {.processes = {1}}}).integer("overview", "peak_memory_bytes"), 300);
}

TEST_F(StatsTest, RangeFilterTestsEachEnclosingName) {
  kernel("inside", 0, 1, 0, "step/a\\/b");
  kernel("outside", 0, 1, 0, "step/a/b");
  writer.add(Ranges::Row{.start_ns = 0, .end_ns = 9, .name = "step", .range_path = ""});
  writer.add(Ranges::Row{.start_ns = 0, .end_ns = 8, .name = "a/b", .range_path = "step"});
  writer.add(Ranges::Row{.start_ns = 0, .end_ns = 7, .name = "child", .range_path = "step/a\\/b"});
  const Stats result = stats({.filter = {.range = {"^a/b$", "--range"}}});
  EXPECT_THAT(result.texts("kernels", "name"), ElementsAre("inside"));
  EXPECT_THAT(result.texts("ranges", "name"), ElementsAre("a/b", "child"));
}

TEST_F(StatsTest, FiltersSayWhenTheyMatchNothingOrDoNotApply) {
  kernel("k", 0, 10);
  writer.add(ApiCalls::Row{.start_ns = 0, .end_ns = 5, .name = "cudaMalloc", .process = 0});
  const auto codes = [&](Filter filter) {
    return stats({{"overview", "kernels", "api_calls"}, std::move(filter)}).codes();
  };
  EXPECT_THAT(codes({.name = {"K", "--name"}}), ElementsAre("no_match"));
  EXPECT_THAT(codes({.name = {"Malloc", "--name"}}), IsEmpty());
  EXPECT_THAT(codes({.devices = {3}}), ElementsAre("no_match", "filter_not_applied"));
  EXPECT_THAT(stats({{"ranks"}, {.range = {"step", "--range"}}}).codes(), ElementsAre("filter_not_applied"));
}

TEST_F(StatsTest, DevicesSummariseTheirSamples) {
  writer.add(Devices::Row{.device = 0, .name = "H100"});
  writer.add(GpuSamples::Row{.start_ns = 0, .device = 0, .sm_clock_mhz = 1900});
  writer.add(GpuSamples::Row{.start_ns = 1, .device = 0, .sm_clock_mhz = 1500, .throttle = "power"});
  const Stats result = stats();
  EXPECT_EQ(result.real("devices", "mean_sm_clock_mhz"), 1700);
  EXPECT_EQ(result.integer("devices", "throttled_samples"), 1);
  EXPECT_THAT(result.texts("devices", "throttle_reasons"), ElementsAre("power"));
  EXPECT_TRUE(result.is_null("devices", "max_power_mw"));
}

TEST_F(StatsTest, LostRecordsAreCounted) {
  writer.add(Notes::Row{0, "dropped", {}, "the buffer was full", 1, 42});
  const Stats result = stats();
  EXPECT_EQ(result.integer("overview", "lost_records"), 42);
  EXPECT_EQ(result.integer("overview", "incomplete"), 1);
}

TEST_F(StatsTest, EmptyTablesAreKeptUnlessSkipped) {
  EXPECT_EQ(stats().tables.size(), stats_reports().size());
  EXPECT_EQ(stats({.skip_empty = true}).tables.size(), 1);
}

TEST_F(StatsTest, UnknownReportListsTheValidOnes) {
  EXPECT_THAT(testing::error_message([&] { stats({.reports = {"kernel"}}); }), HasSubstr("overview, kernels, "));
}

}  // namespace
}  // namespace warpglass::analysis
