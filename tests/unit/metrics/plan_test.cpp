#include "metrics/plan.h"

#include <gmock/gmock.h>

#include "metrics/catalog.h"
#include "metrics/chips.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::metrics {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

auto counter(const std::string& name) { return Field(&Counter::name, name); }

std::string refusal(const Request& request) {
  return testing::error_message([&] { plan_for(request); });
}

std::string refusal_of_file(const std::string& text) {
  const testing::ScratchFolder folder;
  const std::string message = refusal({.section_files = {folder.write("mine.toml", text)}});
  return message.substr(std::min(message.find("mine.toml"), message.size()));
}

std::string section_with(const std::string& formula) {
  return "name = 'mine'\n[[figure]]\nid = 'x'\nformula = '" + formula + "'\n";
}

TEST(Plan, AddsOnlyThreeCountersToMetricsAskedForByName) {
  const Plan plan = plan_for({.metrics = {"inst_integer"}});
  EXPECT_THAT(plan.counters,
              ElementsAre(counter("gpu__time_duration.sum"), counter("sm__cycles_elapsed.avg.per_second"),
                          counter("smsp__inst_executed.sum"),
                          counter("smsp__sass_thread_inst_executed_op_integer_pred_on.sum")));
  EXPECT_EQ(plan.counters[0].unit, "ns");
  EXPECT_TRUE(plan.counters[0].additive);
  EXPECT_FALSE(plan.counters[1].additive);
}

TEST(Plan, ComputesNvprofsNamesFromTheirCounters) {
  const Plan plan =
      plan_for({.metrics = {"flop_count_sp,achieved_occupancy", "flop_count_sp_special", "flop_count_sp"}});
  ASSERT_EQ(plan.named.size(), 3);
  const auto each_is_ten = [](std::string_view) { return 10; };
  EXPECT_EQ(plan.named[0].evaluate(each_is_ten), 40);
  EXPECT_EQ(plan.named[0].evaluate([](std::string_view) { return std::nullopt; }), std::nullopt);
  EXPECT_TRUE(plan.named[0].additive);
  EXPECT_THAT(plan.named[0].formula, HasSubstr("2 * smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"));
  EXPECT_EQ(plan.named[1].evaluate(each_is_ten), 0.1);
  EXPECT_THAT(plan.named[2].unavailable, HasSubstr("nearest is smsp__inst_executed_pipe_xu.sum"));
}

TEST(Plan, ChoosesSectionsByNameAliasOrPattern) {
  const std::vector<Counter> basic = plan_for({"basic"}).counters;
  for (const char* pattern : {"warp_states", "WarpStateStats", "*_states", "regex:^warp", "launch,warp"}) {
    const Plan plan = plan_for({.sections = {pattern}});
    EXPECT_THAT(plan.counters, Contains(counter("smsp__warps_issue_stalled_wait.sum"))) << pattern;
    EXPECT_THAT(plan.counters, Not(Contains(counter("idc__requests.sum")))) << pattern;
    EXPECT_TRUE(
        std::ranges::equal(basic, std::span(plan.counters).first(basic.size()), {}, &Counter::name, &Counter::name))
        << "the basic set comes first";
  }
}

TEST(Plan, RefusesUnknownNamesWithNearMatches) {
  EXPECT_THAT(refusal({"all"}), HasSubstr("basic, sol or full"));
  EXPECT_THAT(refusal({.sections = {"rooflin3"}}), HasSubstr("did you mean roofline?"));
  EXPECT_THAT(refusal({.sections = {""}}), HasSubstr("there is no section"));
  EXPECT_THAT(refusal({.metrics = {"acheived_occupancy"}}), HasSubstr("did you mean achieved_occupancy?"));
}

TEST(Plan, ChecksAndCompletesCuptisNames) {
  if (known_chips().empty()) GTEST_SKIP() << "no CUPTI with a host API was found";
  EXPECT_THAT(refusal({.metrics = {"dram__byte_read.sum"}}), HasSubstr("did you mean dram__bytes_read.sum"));
  EXPECT_THAT(refusal({.metrics = {"dram__bytes_read.sun"}}), HasSubstr("did you mean dram__bytes_read.sum"));
  const Plan plan = plan_for({.metrics = {"dram__bytes_read,lts__t_sector_hit_rate,dram__bytes_op_read.sum"}});
  EXPECT_THAT(plan.named, ElementsAre(Field(&Named::name, "dram__bytes_read.sum"), Field(&Named::unit, "%"),
                                      Field(&Named::unit, "byte")));
  EXPECT_THAT(refusal_of_file(section_with("dram__bytes_red.sum")), HasSubstr("did you mean dram__bytes_read.sum"));
  EXPECT_THAT(refusal_of_file(section_with("dram__bytes_read")), HasSubstr("needs an ending"));
}

TEST(Plan, CollectsAUsersSectionWhichMayUseFiguresAndNvprofsNames) {
  const testing::ScratchFolder folder;
  const Plan plan = plan_for({.section_files = {folder.write("a.toml", section_with("inst_misc / dram_bytes_read"))}});
  EXPECT_THAT(plan.counters, Contains(counter("smsp__sass_thread_inst_executed_op_misc_pred_on.sum")));
}

TEST(Plan, NamesTheLineOfAFaultInASectionFile) {
  EXPECT_THAT(refusal_of_file("name = "), HasSubstr("mine.toml:1: not valid TOML"));
  EXPECT_THAT(refusal_of_file("name = 'a'\ntitel = 'b'"),
              HasSubstr("mine.toml:2: unknown key 'titel'; did you mean title"));
  EXPECT_EQ(refusal_of_file("name = 'a'"), "mine.toml: the section has no [[figure]]");
  EXPECT_EQ(refusal_of_file("name = 'a'\n[[figure]]\nid = 'x'"), "mine.toml:2: 'formula' is missing");
  EXPECT_EQ(refusal_of_file(section_with("x + 1")),
            "mine.toml:2: in the formula of x: 'x' is defined by way of itself");
  EXPECT_THAT(refusal_of_file(section_with("secnds")), HasSubstr("did you mean seconds?"));
  EXPECT_THAT(refusal({.section_files = {"/no/such.toml"}}), HasSubstr("cannot read /no/such.toml"));
}

TEST(Catalog, GivesEachBuiltInFigureAMeaningOfOneLine) {
  const Catalog catalog;
  for (const Section& section : catalog.sections()) {
    for (const Figure& figure : section.figures) {
      EXPECT_THAT(figure.meaning.size(), ::testing::AllOf(::testing::Gt(10), ::testing::Le(85))) << figure.id;
    }
  }
}

}  // namespace
}  // namespace warpglass::metrics
