#include "check/results/outcome.h"

#include <gmock/gmock.h>

#include <random>

#include "check/results/wording.h"
#include "sample_results.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::check {
namespace {

using namespace sample;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

TEST(Fold, JoinsOnePlaceAcrossLaunchesAndProcessesAndKeepsTheFirst) {
  Finding again = overrun();
  again.pid = 8;
  again.launch = 9;
  again.stack = host_stack(60);
  again.address = kBase + 4004;
  const auto folded = fold(std::vector{overrun(), leak(1, 1), again, again});
  ASSERT_THAT(folded, SizeIs(2));
  EXPECT_EQ(folded[0].count, 72);
  EXPECT_EQ(folded[0].processes, 2);
  EXPECT_EQ(folded[0].launch, 3);
}

TEST(Fold, KeepsDifferentPlacesApart) {
  std::vector findings(6, overrun());
  findings[1].use->place.line = 3;
  findings[2].use->place.file = "/src/other.cu";
  findings[3].use->action = "read";
  findings[4].kernel = "another()";
  findings[5].kind = Kind::kMisaligned;
  findings.insert(findings.end(), {failed_call("cudaMalloc gave 2"), failed_call("cudaMalloc gave 1")});
  EXPECT_THAT(fold(findings), SizeIs(8));
}

TEST(Fold, IgnoresWhichOfTwoWritesCameFirst) {
  EXPECT_THAT(fold(std::vector{race(Kind::kWriteWrite, 1, 2), race(Kind::kWriteWrite, 2, 1)}), SizeIs(1));
  EXPECT_THAT(fold(std::vector{race(Kind::kReadAfterWrite, 1, 2), race(Kind::kReadAfterWrite, 2, 1)}), SizeIs(2));
}

TEST(Fold, AddsUpLeaksByWhereTheyWereMade) {
  const auto folded = fold(std::vector{leak(100, 5), leak(7, 6), leak(30, 5)});
  ASSERT_THAT(folded, SizeIs(2));
  EXPECT_EQ(folded[0].count, 2);
  EXPECT_EQ(folded[0].bytes, 130);
}

TEST(Fold, LosesNoOccurrence) {
  std::mt19937 random(1);
  std::vector<Finding> findings;
  std::map<std::pair<int64_t, int64_t>, uint64_t> expected, found;
  for (int i = 0; i < 500; ++i) {
    Finding& finding = findings.emplace_back(race(Kind::kReadAfterWrite, 1 + random() % 12, 1 + random() % 12));
    finding.count = 1 + random() % 1000;
    expected[{finding.use->place.line, finding.other->place.line}] += finding.count;
  }
  for (const Finding& one : fold(findings)) found[{one.use->place.line, one.other->place.line}] = one.count;
  EXPECT_EQ(found, expected);
}

TEST(Fold, JoinsAKernelsProcessesButNotItsLevels) {
  const Unfollowed bulk{"cp.async.bulk", {"k", "/src/app.cu", 4}};
  const auto folded = fold(std::vector<Coverage>{{"k", Level::kGuards, "no PTX", 1},
                                                 {"k", Level::kPrecise, "", 2, {bulk}},
                                                 {"k", Level::kPrecise, "", 3, {bulk}}});
  ASSERT_THAT(folded, SizeIs(2));
  EXPECT_EQ(folded[0].launches, 5);
  EXPECT_THAT(folded[0].unfollowed, SizeIs(1));
  EXPECT_EQ(folded[1].level, Level::kGuards);
}

TEST(Outcome, LeaksAreFindingsOnlyIfAskedFor) {
  const Results results = run_with({leak(1000, 5), leak(500, 5)});
  EXPECT_THAT(outcome_of(results, {}, true).findings, SizeIs(1));
  EXPECT_THAT(outcome_of(results).findings, SizeIs(0));
  EXPECT_THAT(remarks(outcome_of(results)), ElementsAre(HasSubstr("2 allocations of 1.50 kB in all were never freed")));
}

TEST(Verdict, NeverVouchesForWhatWasNotChecked) {
  Results results = run_with({});
  EXPECT_EQ(verdict(outcome_of(results)), "No findings by memory and race. The one kernel was checked precisely.");
  const auto expect_limit = [&](const char* limit, auto change) {
    Results changed = results;
    change(changed);
    EXPECT_FALSE(outcome_of(changed).is_complete()) << limit;
    EXPECT_THAT(verdict(outcome_of(changed)), HasSubstr(limit));
  };
  expect_limit("1 of 2 kernels had guards alone", [](Results& r) { r.kernels.push_back({"g", Level::kGuards}); });
  expect_limit("1 of 2 kernels went unchecked", [](Results& r) { r.kernels.push_back({"u", Level::kUnchecked}); });
  expect_limit("not followed", [](Results& r) { r.kernels[0].unfollowed = {{"cp.async.bulk"}}; });
  expect_limit("the check had 1 gap", [](Results& r) { r.gaps = {"Lost.", "Lost."}; });
  expect_limit("Nothing was checked", [](Results& r) { r.cuda_processes = 0; });
}

TEST(Whereabouts, GiveTheDistanceToTheObject) {
  const std::pair<int64_t, const char*> cases[] = {
      {-4, "4 bytes before the start of"},      {0, "at the start of"},         {3996, "3,996 bytes into"},
      {3997, "running 1 byte past the end of"}, {4000, "just past the end of"}, {4008, "8 bytes past the end of"}};
  for (const auto& [offset, words] : cases) {
    Finding finding = overrun();
    finding.address = kBase + offset;
    EXPECT_EQ(offset_of(finding), offset);
    EXPECT_EQ(whereabouts(finding),
              hex(kBase + offset) + ", " + words + " an allocation of 4,000 bytes at 0x7f0000000000");
  }
}

class Suppressions : public ::testing::Test {
 protected:
  std::vector<Suppression> read(const std::string& text) { return read_suppressions(folder_.write("s.toml", text)); }
  bool hides(const std::string& rule, const Finding& finding) {
    return read("[[suppress]]\n" + rule).at(0).matches(finding);
  }
  std::string error(const std::string& rule) {
    return testing::error_message([&] { read("[[suppress]]\n" + rule); });
  }

  testing::ScratchFolder folder_;
};

TEST_F(Suppressions, NeedEveryConditionToHold) {
  EXPECT_TRUE(hides("kind = 'out_of_bounds'\nkernel = 'ramp'", overrun()));
  EXPECT_FALSE(hides("kind = 'out_of_bounds'\nkernel = 'reverse'", overrun()));
  EXPECT_TRUE(hides("kind = 'race'", race(Kind::kWriteWrite, 1, 2)));
  EXPECT_FALSE(hides("kind = 'race'", overrun()));
  EXPECT_TRUE(hides("kernel = '\\Qramp<true>(float*'", overrun()));
  EXPECT_FALSE(hides("kernel = '.*'", failed_call("x")));
  EXPECT_TRUE(hides("detail = 'OutOfMemory'\nbinary = 'app$'", failed_call("cudaErrorOutOfMemory")));
  EXPECT_FALSE(hides("binary = 'libcublas'", failed_call("x")));
  EXPECT_TRUE(hides("function = '^step'", overrun()));
  EXPECT_TRUE(hides("function = '^step'", leak(1, 5)));
}

TEST_F(Suppressions, LinesAreThoseOfTheFault) {
  EXPECT_TRUE(hides("file = 'app.cu'\nline = 2", overrun()));
  EXPECT_FALSE(hides("file = 'app.cu'\nline = 6", overrun())) << "that is only where it was launched";
  EXPECT_TRUE(hides("file = 'app.cu'\nline = 8", race(Kind::kWriteWrite, 9, 8)));
  EXPECT_TRUE(hides("file = 'app.cu'\nline = 5", leak(1, 5)));
  EXPECT_FALSE(hides("file = 'other.cu'\nline = 5", leak(1, 5)));
}

TEST_F(Suppressions, AreCountedAndUnusedOnesMentioned) {
  Finding elsewhere = overrun();
  elsewhere.stack[0].function = "other()";
  const auto rules = read("[[suppress]]\nfunction = 'step'\nreason = 'known'\n[[suppress]]\nkind = 'sync'\n");
  const Outcome outcome = outcome_of(run_with({overrun(), overrun(), elsewhere}), rules);
  ASSERT_THAT(outcome.findings, SizeIs(1));
  EXPECT_EQ(outcome.findings[0].count, 24);
  EXPECT_THAT(verdict(outcome), HasSubstr("(1 suppressed)"));
  EXPECT_THAT(remarks(outcome),
              ElementsAre(HasSubstr("s.toml:1 suppressed 1 finding: known"), HasSubstr("s.toml:4 suppressed nothing")));
}

TEST_F(Suppressions, ReadFilesFromWindowsAndEmptyOnes) {
  EXPECT_TRUE(read("\xef\xbb\xbf[[suppress]]\r\nkind = \"leak\"\r\n").at(0).matches(leak(1, 1)));
  EXPECT_THAT(read("# none yet\n"), SizeIs(0));
}

TEST_F(Suppressions, ErrorsNameTheLineAndTheFix) {
  EXPECT_THAT(error("reason = 'why'"), HasSubstr("s.toml:1: the rule would hide every finding"));
  EXPECT_THAT(error("kernel = ''"), HasSubstr("s.toml:2: kernel is empty"));
  EXPECT_THAT(error("kernel = 'f(int'"), HasSubstr("s.toml:2: kernel is not a regular expression"));
  EXPECT_THAT(error("kind = 'oob'"), HasSubstr("s.toml:2: there is no kind 'oob'; write out_of_bounds"));
  EXPECT_THAT(error("kernal = 'f'"), HasSubstr("unknown key 'kernal'"));
  EXPECT_THAT(error("line = 3"), HasSubstr("line needs a file"));
  EXPECT_THAT(error("file = 'a'\nline = 0"), HasSubstr("s.toml:3: line must be a whole number"));
  EXPECT_THAT(error("kernel = f"), HasSubstr("s.toml:2: not valid TOML"));
}

}  // namespace
}  // namespace warpglass::check
