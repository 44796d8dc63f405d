#include "record/output/output_name.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/error.h"

namespace warpglass::record {
namespace {

using ::testing::HasSubstr;

TEST(OutputName, AddsTheExtensionOnceAndNumbersLaterReports) {
  for (const char* pattern : {"out/run", "out/run.wgr"}) {
    EXPECT_EQ(OutputName(pattern, 1).path(1), "out/run.wgr");
    EXPECT_EQ(OutputName(pattern, 1).path(2), "out/run.2.wgr");
  }
  EXPECT_EQ(OutputName("/dev/null", 1).path(2), "/dev/null");
}

TEST(OutputName, FillsInAnyMixOfPlaceholders) {
  setenv("WARPGLASS_TEST_JOB", "%i{}", 1);
  const std::vector<std::pair<std::string, std::string>> pieces = {
      {"a", "a"},   {"i", "i"},  {"{h}", "{h}"},      {" \xc3\xa9", " \xc3\xa9"},        {"%%", "%"},
      {"%p", "42"}, {"%i", "7"}, {"%h", host_name()}, {"%q{WARPGLASS_TEST_JOB}", "%i{}"}};
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string pattern;
    std::string expected;
    bool numbered = false;
    for (size_t count = 1 + random() % 6; count > 0; --count) {
      const auto& [given, filled] = pieces[random() % pieces.size()];
      pattern += given;
      expected += filled;
      numbered |= given == "%i";
    }
    const OutputName name(pattern, 42);
    ASSERT_EQ(name.numbered(), numbered) << pattern;
    ASSERT_EQ(name.path(7), expected + (numbered ? ".wgr" : ".7.wgr")) << pattern;
  }
}

TEST(OutputName, AnyPatternIsRefusedOrGivesDistinctReports) {
  constexpr std::string_view kCharacters = "%%%qhpi{}/.a";
  std::mt19937 random(2);
  for (int round = 0; round < 5000; ++round) {
    std::string pattern(random() % 7, ' ');
    for (char& c : pattern) c = kCharacters[random() % kCharacters.size()];
    std::set<std::string> paths;
    try {
      for (const int number : {1, 2, 11}) paths.insert(OutputName(pattern, 1).path(number));
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("-o: "));
      continue;
    }
    ASSERT_EQ(paths.size(), 3) << pattern;
    for (const std::string& path : paths) {
      ASSERT_TRUE(path.ends_with(".wgr") && !path.ends_with("/.wgr") && path.find('\0') == std::string::npos)
          << pattern;
    }
  }
}

}  // namespace
}  // namespace warpglass::record
