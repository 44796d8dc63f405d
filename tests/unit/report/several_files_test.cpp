#include "report/writer.h"
#include "support/hostile_report.h"
#include "unit/report/report_fixture.h"

namespace warpglass::report {
namespace {

constexpr int64_t kOrigin = 1'798'200'000'000'000'000;

class SeveralFiles : public ReportTest {
 protected:
  // Process 0, with a range inside another, and in it a kernel at time 100 on each GPU.
  std::string write(const std::string& name, std::string_view run, int64_t origin,
                    const std::vector<std::string_view>& uuids) {
    FileWriter writer(folder_.path(name));
    writer.add(Recordings::Row{.recording = name, .run = run, .origin_unix_ns = origin, .start_ns = 0, .end_ns = 900});
    writer.add(Processes::Row{.process = 0, .pid = 77, .command = name});
    writer.add(Ranges::Row{.id = 1, .start_ns = 0, .end_ns = 500, .process = 0});
    writer.add(Ranges::Row{.id = 2, .parent = 1, .start_ns = 10, .end_ns = 400, .process = 0});
    for (int64_t device = 0; device < std::ssize(uuids); ++device) {
      writer.add(Devices::Row{.device = device, .uuid = uuids[device]});
      writer.add(Kernels::Row{.start_ns = 100, .end_ns = 150, .process = 0, .device = device, .stream = 7, .range = 2});
    }
    writer.finish();
    return folder_.path(name);
  }

  // A window of run x, from 100 * `number` for 50 ns: in it a range of its own, and around all three another.
  std::string write_window(const std::string& name, int64_t number) {
    const int64_t start = 100 * number;
    const int64_t end = start + 50;
    FileWriter writer(folder_.path(name));
    writer.add(
        Recordings::Row{.recording = name, .run = "x", .origin_unix_ns = kOrigin, .start_ns = start, .end_ns = end});
    writer.add(Processes::Row{.process = 0, .command = name});
    writer.add(Ranges::Row{
        .id = 1, .start_ns = 5, .end_ns = end, .name = "epoch", .process = 0, .unfinished = number < 3 ? 1 : 0});
    writer.add(
        Ranges::Row{.id = 1 + number, .parent = 1, .start_ns = start, .end_ns = end, .name = "step", .process = 0});
    writer.add(GpuRanges::Row{
        .start_ns = start, .end_ns = end, .range = 1, .process = 0, .device = 0, .operations = 2, .busy_ns = 30});
    writer.add(GpuRanges::Row{.start_ns = start,
                              .end_ns = end,
                              .range = 0,
                              .process = 0,
                              .device = 0,
                              .operations = 1,
                              .correlation = number});
    writer.finish();
    return folder_.path(name);
  }
  std::vector<std::string> write_windows() {
    return {write_window("srv.2.wgr", 2), write_window("srv.3.wgr", 3), write_window("srv.wgr", 1)};
  }
};

TEST_F(SeveralFiles, AreAlignedByTheirWallClocks) {
  open_paths({write("late.wgr", "x", kOrigin + 500, {"A"}), write("early.wgr", "y", kOrigin, {"A"})});
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::start_ns), ElementsAre(100, 600));
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::end_ns), ElementsAre(150, 650));
  EXPECT_THAT(numbers(Recordings::kTable, Recordings::end_ns), ElementsAre(900, 1400));
  EXPECT_EQ(warnings(), "");
}

TEST_F(SeveralFiles, AClockThatWasNeverSetStillGivesTheExactOffset) {
  open_paths({write("a.wgr", "x", 0, {"A"}), write("b.wgr", "y", kOrigin, {"A"})});
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::start_ns), ElementsAre(100, kOrigin + 100));
}

TEST_F(SeveralFiles, GetTheirOwnProcessesAndIds) {
  check_promises(open_paths({write("a.wgr", "x", kOrigin, {"A"}), write("b.wgr", "y", kOrigin, {"A"})}));
  EXPECT_THAT(numbers(Processes::kTable, Processes::process), ElementsAre(0, 1));
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::process), ElementsAre(0, 1));
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::stream), ElementsAre(7, 7));
  const std::vector<int64_t> kernels = numbers(Kernels::kTable, Kernels::id);
  EXPECT_LT(kernels.at(0), kernels.at(1));
  const std::vector<int64_t> ranges = numbers(Ranges::kTable, Ranges::id);
  EXPECT_LT(ranges.at(1), ranges.at(2));
  EXPECT_THAT(numbers(Ranges::kTable, Ranges::parent), ElementsAre(kNull, ranges[0], kNull, ranges[2]));
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::range), ElementsAre(ranges[1], ranges.at(3)));
}

TEST_F(SeveralFiles, WindowsShareTheirProcessesAndTheLatestStateWinsInAnyOrder) {
  std::vector<std::string> paths = write_windows();
  paths.push_back(write("z.wgr", "y", kOrigin - 1, {"A"}));
  do {
    const std::vector<Processes::Row> processes = open_paths(paths).rows<Processes>();
    ASSERT_EQ(processes.size(), 2);
    EXPECT_EQ(processes[0].command, "z.wgr");
    EXPECT_EQ(processes[1].command, "srv.3.wgr");
  } while (std::ranges::next_permutation(paths).found);
}

TEST_F(SeveralFiles, ARangeAcrossWindowsIsOneRange) {
  EXPECT_NO_THROW(check_promises(open_paths(write_windows())));
  EXPECT_THAT(numbers(Ranges::kTable, Ranges::id), ElementsAre(2, 3, 4, 1));
  EXPECT_THAT(numbers(Ranges::kTable, Ranges::parent), ElementsAre(1, 1, 1, kNull));
  EXPECT_THAT(numbers(Ranges::kTable, Ranges::end_ns), ElementsAre(150, 250, 350, 350));
  EXPECT_EQ(numbers(Ranges::kTable, Ranges::unfinished).back(), 0);
  EXPECT_EQ(warnings(), "");
}

TEST_F(SeveralFiles, ARangesGpuWorkIsAddedUpButNotThatOfGraphLaunches) {
  open_paths(write_windows());
  EXPECT_THAT(numbers(GpuRanges::kTable, GpuRanges::operations), ElementsAre(1, 1, 1, 6));
  EXPECT_EQ(numbers(GpuRanges::kTable, GpuRanges::busy_ns).back(), 90);
  EXPECT_EQ(numbers(GpuRanges::kTable, GpuRanges::start_ns).back(), 100);
  EXPECT_EQ(numbers(GpuRanges::kTable, GpuRanges::end_ns).back(), 350);
}

TEST_F(SeveralFiles, RunsThatDoNotOverlapGiveAWarning) {
  const Report& report = open_paths({write("a.wgr", "x", kOrigin, {"A"}), write("b.wgr", "y", kOrigin + 1000, {"A"})});
  EXPECT_THAT(warnings(), AllOf(HasSubstr("separate_runs"), HasSubstr("100 ns apart")));
  EXPECT_FALSE(report.warnings().at(0).incomplete);
  open_paths({folder_.path("a.wgr"), folder_.path("b.wgr"), write("bridge.wgr", "z", kOrigin + 500, {"A"})});
  EXPECT_EQ(warnings(), "");
}

TEST_F(SeveralFiles, NumberGpusByUuid) {
  const Report& report =
      open_paths({write("a.wgr", "x", kOrigin, {"A", "B"}), write("b.wgr", "y", kOrigin, {"C", "B", "A"})});
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::device), ElementsAre(0, 1, 2, 1, 0));
  std::string uuids;
  for (const Devices::Row& device : report.rows<Devices>()) uuids += device.uuid;
  EXPECT_EQ(uuids, "ABC");
  EXPECT_NO_THROW(check_promises(report));
}

TEST_F(SeveralFiles, GpusWithoutAUuidStayApart) {
  open_paths({write("a.wgr", "x", kOrigin, {{}, {}}), write("b.wgr", "y", kOrigin, {{}})});
  EXPECT_THAT(numbers(Kernels::kTable, Kernels::device), ElementsAre(0, 1, 2));
}

TEST_F(SeveralFiles, AFolderIsItsReports) {
  const std::string second = write("b.wgr.partial", "y", kOrigin, {"A"});
  const std::string first = write("a.wgr", "x", kOrigin, {"A"});
  folder_.write("notes.txt", "not a report");
  EXPECT_THAT(open_paths({folder_.root()}).paths(), ElementsAre(first, second));
}

TEST_F(SeveralFiles, OneRecordingGivenTwiceIsRefused) {
  const std::string path = write("a.wgr", "x", kOrigin, {"A"});
  EXPECT_THAT(refusal({path, folder_.root()}), HasSubstr("the same recording"));
}

TEST_F(SeveralFiles, AWarningNamesTheFileAtFault) {
  open_paths({write("a.wgr", "x", kOrigin, {"A"}), folder_.write("b.wgr", file_header())});
  EXPECT_THAT(warnings(), AllOf(HasSubstr("b.wgr is cut short"), ::testing::Not(HasSubstr("a.wgr"))));
}

}  // namespace
}  // namespace warpglass::report
