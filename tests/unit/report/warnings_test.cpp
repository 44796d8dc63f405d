#include "report/warnings.h"

#include <gmock/gmock.h>

namespace warpglass::report {
namespace {

using ::testing::HasSubstr;

TEST(RecordingWarnings, AddUpOneConditionOverProcesses) {
  const std::vector<Notes::Row> notes = {{0, "dropped", {}, "buffers ran out", 1, 1000},
                                         {1, "dropped", {}, "buffers ran out", 1, 234},
                                         {0, "idle", {}, "no GPU use", 0}};
  const std::vector<Warning> warnings = recording_warnings({}, notes);
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_EQ(warnings[0].message, "1,234 records lost: buffers ran out (in 2 processes)");
  EXPECT_TRUE(warnings[0].incomplete);
  EXPECT_EQ(warnings[1].message, "no GPU use");
  EXPECT_FALSE(warnings[1].incomplete);
}

TEST(RecordingWarnings, SayUpToWhenTheEarliestCutProcessIsComplete) {
  const std::vector<Processes::Row> processes = {{.process = 0, .pid = 10},
                                                 {.process = 1, .pid = 11, .complete_ns = 9'000'000'000},
                                                 {.process = 2, .pid = 12, .complete_ns = 1'500'000'000}};
  const std::vector<Warning> warnings = recording_warnings(processes, {});
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_THAT(warnings[0].message, ::testing::AllOf(HasSubstr("pid 12"), HasSubstr("1.500 s"), HasSubstr("1 more")));
  EXPECT_TRUE(warnings[0].incomplete);
}

}  // namespace
}  // namespace warpglass::report
