#include "record/output/router.h"

#include <gmock/gmock.h>

#include <thread>

#include "report/report.h"
#include "support/scratch_folder.h"

namespace warpglass::record {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

TEST(Router, RaisesAlarmsOnlyForMissingDataAndOnceForAllProcesses) {
  const testing::ScratchFolder folder;
  const Options options{.output = folder.path("run")};
  Router router(options, 1);
  router.note(0, {"harmless", "nothing is missing", false});
  for (const int64_t process : {0, 1}) router.note(process, {"no_cupti", "there is no CUPTI"});
  EXPECT_THAT(router.alarms(), ElementsAre("there is no CUPTI"));
}

TEST(Router, RaisesAnAlarmForAFullDiskWhileTheReportIsOpen) {
  const Options options{.output = "/dev/full"};
  Router router(options, 1);
  Recording& recording = *router.open_window(report::kNull, 0)->recording;
  while (recording.file().write_error() == 0) std::this_thread::yield();
  EXPECT_THAT(router.alarms(), ElementsAre(HasSubstr("No space left")));
  router.finish(recording);
}

TEST(Router, TheLossesOfARunsReportsAddUp) {
  const testing::ScratchFolder folder;
  const Options options{.output = folder.path("run")};
  Router router(options, 1);
  router.facts().run = "one run";
  router.open_window(report::kNull, 0);
  router.count_loss(0, {"dropped", "no room"}, 5);
  router.open_window(report::kNull, 10);
  router.count_loss(0, {"dropped", "no room"}, 7);
  std::vector<std::string> paths;
  for (Recording* recording : router.open_reports()) {
    const OutputFile file = router.finish(*recording);
    while (!file.result()) std::this_thread::yield();
    paths.push_back(file.result()->path);
  }
  EXPECT_THAT(report::Report(paths).warnings(),
              ElementsAre(Field(&report::Warning::message, "12 records lost: no room")));
}

}  // namespace
}  // namespace warpglass::record
