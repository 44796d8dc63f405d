#include "check/results/present.h"

#include <gmock/gmock.h>
#include <sqlite3.h>

#include "analysis/stats/stats.h"
#include "base/file.h"
#include "check/results/names.h"
#include "check/results/render.h"
#include "report/check_tables.h"
#include "report/source_tables.h"
#include "sample_results.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::check {
namespace {

using namespace sample;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

constexpr const char* kSource =
    "__global__ void ramp(float* values) {\n"
    "  values[i] = 0.5f * i;\n"
    "  staged[t] = t;\n"
    "  sum = staged[255 - t];\n"
    "  cudaMalloc(&values, 4000);\n"
    "  ramp<<<4, 256>>>(values);\n";

// By SQLite's parser. Invalid JSON gives "invalid".
std::string at(const std::string& json, const char* path) {
  sqlite3* database = nullptr;
  sqlite3_stmt* query = nullptr;
  sqlite3_open(":memory:", &database);
  sqlite3_prepare_v2(database, "select ifnull(json_extract(?1, ?2), 'null') where json_valid(?1)", -1, &query, nullptr);
  sqlite3_bind_text(query, 1, json.data(), static_cast<int>(json.size()), nullptr);
  sqlite3_bind_text(query, 2, path, -1, nullptr);
  std::string value =
      sqlite3_step(query) == SQLITE_ROW ? reinterpret_cast<const char*>(sqlite3_column_text(query, 0)) : "invalid";
  sqlite3_finalize(query);
  sqlite3_close(database);
  return value;
}

class Present : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::current_path(folder_.root()); }
  void TearDown() override { std::filesystem::current_path(first_folder_); }

  Results results() const {
    Results run = run_with({overrun(source_), race(Kind::kReadAfterWrite, 4, 3, source_)});
    run.kernels.push_back({"void ramp<false>(float*, int)", Level::kPrecise, "", 2});
    run.kernels.push_back({"reverse(int*)", Level::kPrecise, "", 1, {{"cp.async.bulk", {"", source_, 1}}}});
    run.kernels.push_back({"sgemm", Level::kGuards, "its binary has no PTX", 10});
    run.gaps = {"A process ended abruptly."};
    return run;
  }

  static std::string refusal(const PresentFlags& flags) {
    return testing::error_message([&] { validate(flags); });
  }

  std::filesystem::path first_folder_ = std::filesystem::current_path();
  testing::ScratchFolder folder_;
  std::string source_ = std::filesystem::canonical(folder_.write("my app.cu", kSource));
};

TEST_F(Present, Text) {
  EXPECT_EQ(to_text(outcome_of(results())), R"(warpglass check: ./app 'two words'

1. Out-of-bounds write of 4 bytes in global memory, 24 times  [out_of_bounds]
   kernel       void ramp<true>(float*, int), launch 3
   at           my app.cu:2, by thread (232, 0, 0) of block (3, 1, 0)
                | values[i] = 0.5f * i;
   address      0x7f0000000fa0, just past the end of an allocation of 4,000 bytes at 0x7f0000000000
   launched     my app.cu:6 in step
                | ramp<<<4, 256>>>(values);
                my app.cu:90 in main
   allocated    my app.cu:5 in step
                | cudaMalloc(&values, 4000);
                my app.cu:90 in main

2. Read-after-write race in shared memory  [read_after_write]
   kernel       reverse(int*), launch 1
   read         my app.cu:4, by thread (0, 0, 0) of block (0, 0, 0)
                | sum = staged[255 - t];
   after write  my app.cu:3, by thread (255, 0, 0)
                | staged[t] = t;
   address      0x7fc, 1,020 bytes into `staged`, which has 1,024 bytes
   launched     my app.cu:20 in step
                my app.cu:90 in main

Checked precisely: 3 kernels, 6 launches
  ramp (2 versions), reverse
Checked by guards alone, which find only stray writes and GPU faults: 1 kernel, 10 launches
  Its binary has no PTX
    sgemm
Instructions that were not followed:
  cp.async.bulk in reverse at my app.cu:1
Gaps in the check:
  A process ended abruptly.

2 findings by memory and race.
Not all was checked precisely: 1 of 4 kernels had guards alone, 1 had instructions that were not followed and the check had 1 gap.
)");
}

TEST_F(Present, TextSkipsALibrarysFramesForTheUsers) {
  Finding finding = failed_call("cudaMalloc gave cudaErrorMemoryAllocation");
  finding.stack.insert(finding.stack.begin(), 30, {"at::empty(long)", "", 0, "/env/libtorch.so"});
  const Outcome outcome = outcome_of(run_with({finding}));
  EXPECT_THAT(to_text(outcome), HasSubstr("empty in libtorch.so\n                (29 more frames)\n"
                                          "                /src/app.cu:30 in step\n"));
  EXPECT_EQ(at(to_json(outcome), "$.findings[0].line"), "30");
}

TEST_F(Present, Json) {
  const std::string json = to_json(outcome_of(results()));
  EXPECT_EQ(at(json, "$.complete"), "0");
  EXPECT_EQ(at(json, "$.tools"), R"(["memory","race"])");
  EXPECT_EQ(at(json, "$.findings[0].kind"), "out_of_bounds");
  EXPECT_EQ(at(json, "$.findings[0].offset"), "4000");
  EXPECT_EQ(at(json, "$.findings[0].use.thread"), "[232,0,0]");
  EXPECT_EQ(at(json, "$.findings[0].object.allocated[0].line"), "5");
  EXPECT_EQ(at(json, "$.findings[0].other"), "null");
  EXPECT_EQ(at(json, "$.findings[1].other.source"), "staged[t] = t;");
  EXPECT_EQ(at(json, "$.kernels[0].level"), "guards");
  EXPECT_EQ(at(json, "$.kernels[3].unfollowed[0].instruction"), "cp.async.bulk");
}

TEST_F(Present, Sarif) {
  Results run = results();
  run.findings.push_back(failed_call("{lambda}"));
  const std::string sarif = to_sarif(outcome_of(run));
  EXPECT_EQ(at(sarif, "$.version"), "2.1.0");
  EXPECT_EQ(at(sarif, "$.runs[0].results[0].locations[0].physicalLocation.artifactLocation"),
            R"({"uri":"my%20app.cu","uriBaseId":"SRCROOT"})");
  EXPECT_EQ(at(sarif, "$.runs[0].results[1].ruleIndex"), "11");
  EXPECT_EQ(at(sarif, "$.runs[0].tool.driver.rules[11].id"), at(sarif, "$.runs[0].results[1].ruleId"));
  EXPECT_EQ(at(sarif, "$.runs[0].results[1].relatedLocations[0].physicalLocation.region.startLine"), "3");
  EXPECT_EQ(at(sarif, "$.runs[0].results[2].locations[0].physicalLocation.artifactLocation"),
            R"({"uri":"file:///src/app.cu"})");
  EXPECT_THAT(at(sarif, "$.runs[0].results[2].message.text"), HasSubstr("{{lambda}}"));
  EXPECT_EQ(at(sarif, "$.runs[0].invocations[0].toolExecutionNotifications[1]"),
            R"({"level":"warning","message":{"text":"sgemm was checked by guards alone: its binary has no PTX"}})");
}

TEST_F(Present, EveryKindIsShownWithNothingKnownOrWithHostileText) {
  const std::string text = "a\"\\\x1b[2J\n\xff";
  const Place place{text, text, 1, text};
  for (const KindName& kind : all_kinds()) {
    Results run = run_with({{.kind = kind.kind},
                            {kind.kind,
                             ~0ULL,
                             text,
                             1,
                             text,
                             1,
                             {place},
                             Use{place, text},
                             Use{place, text},
                             Index{},
                             text,
                             0,
                             ~0ULL,
                             Object{text, ~0ULL, 0, {place}, {place}}}});
    run.command = run.gaps = {text};
    run.kernels = {{text, Level::kGuards, text, 1, {{text, place}}}};
    const Outcome outcome = outcome_of(run, {}, true);
    EXPECT_THAT(to_text(outcome), AllOf(HasSubstr(std::string(kind.name)), Not(HasSubstr("\x1b"))));
    EXPECT_EQ(at(to_json(outcome), "$.findings[1].kernel"), "a\"\\\x1b[2J\n\xef\xbf\xbd");
    EXPECT_EQ(at(to_sarif(outcome), "$.runs[0].results[1].ruleId"), kind.name);
    write_report(outcome, "all.wgr");
    EXPECT_EQ(report::Report(std::vector<std::string>{"all.wgr"}).rows<report::CheckFindings>().at(0).kind, kind.name);
  }
}

TEST_F(Present, TheReportHoldsItAllForStats) {
  EXPECT_EQ(present(results(), validate({.log = "log", .report = "run"})), 1);
  const report::Report report(std::vector<std::string>{"run.wgr"});
  if (std::getenv("WARPGLASS_UPDATE_FIXTURES") != nullptr)
    write_report(outcome_of(results()), WARPGLASS_SOURCE_DIR "/viewer/tests/support/made-up-check.wgr");
  EXPECT_THAT(report.warnings(), SizeIs(0));
  EXPECT_THAT(report.rows<report::CheckStacks>(), SizeIs(9));
  EXPECT_THAT(report.rows<report::SourceText>(), SizeIs(6));

  analysis::TableCollector tables;
  analysis::write_stats(report, {.add_optional = true}, tables);
  ASSERT_THAT(tables.tables(), SizeIs(4));
  using analysis::Cell;
  EXPECT_EQ(tables.tables()[0].at(0, "guarded_kernels"), Cell(int64_t{1}));
  EXPECT_EQ(tables.tables()[1].at(0, "object_offset"), Cell(int64_t{4000}));
  EXPECT_EQ(tables.tables()[1].at(1, "other_thread_x"), Cell(int64_t{255}));
  EXPECT_EQ(tables.tables()[2].at(0, "reason"), Cell("its binary has no PTX"));
  EXPECT_EQ(tables.tables()[3].at(0, "message"), Cell("cp.async.bulk"));
}

TEST_F(Present, ExitStatus) {
  const PresentOptions options = validate({.log = "log"});
  Results run = run_with({leak(1, 1)});
  EXPECT_EQ(present(run, options), 0);
  EXPECT_EQ(present(run, validate({.log = "log", .leaks = true})), 1);
  run.exit_code = 3;
  EXPECT_EQ(present(run, options), 3);
  run.signal = 9;
  EXPECT_EQ(present(run, options), 137);
  EXPECT_THAT(*read_file("log"), HasSubstr("ended by signal 9"));
}

TEST_F(Present, AFullDiskLosesNoResult) {
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(present(run_with({}), validate({.format = "json", .log = "/dev/full"})), 2);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), AllOf(HasSubstr("No findings"), HasSubstr("No space left")));
}

TEST_F(Present, BadOptionsFailBeforehandAndChangeNothing) {
  EXPECT_THAT(refusal({.format = "csv"}), HasSubstr("write text, json or sarif"));
  EXPECT_THAT(refusal({.suppress = "none.toml"}), StartsWith("--suppress: cannot read none.toml"));
  EXPECT_THAT(refusal({.log = "no/log"}), StartsWith("--log: cannot write no/log"));
  EXPECT_THAT(refusal({.log = "."}), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal({.log = "log", .report = "no/run"}), StartsWith("-o: cannot write no/run.wgr"));
  EXPECT_THAT(refusal({.report = "./"}), HasSubstr("has no file name"));
  EXPECT_THAT(refusal({.log = "./a.wgr", .report = "a"}), HasSubstr("both name"));
  EXPECT_THAT(refusal({.log = source_}), HasSubstr("is not from an earlier check"));
  EXPECT_THAT(refusal({.report = folder_.write("profile.wgr", "other")}), HasSubstr("is not from an earlier check"));
  EXPECT_EQ(read_file(source_), kSource);
  EXPECT_FALSE(std::filesystem::exists("log"));
}

TEST_F(Present, EarlierResultsAreEmptiedBeforeTheRun) {
  for (const char* format : {"text", "json", "sarif", "text"}) {
    const PresentOptions options = validate({.format = format, .log = "log", .report = "run.wgr"});
    EXPECT_EQ(read_file("log").value_or("") + read_file("run.wgr").value_or(""), "");
    EXPECT_EQ(present(results(), options), 1);
    EXPECT_THAT(*read_file("log"), HasSubstr("out_of_bounds"));
  }
}

}  // namespace
}  // namespace warpglass::check
