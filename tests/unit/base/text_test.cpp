#include "base/text.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <vector>

namespace warpglass {
namespace {

using namespace std::string_literals;

TEST(ValidUtf8, KeepsCharactersOfEveryLength) {
  const std::string text = "a\u00e9\u20ac\U0001F600\U0010FFFF\uD7FF\0z"s;
  EXPECT_EQ(valid_utf8(text), text);
}

TEST(ValidUtf8, ReplacesEachByteOfAMalformedCharacter) {
  // A stray continuation, a cut character, overlong forms, a surrogate, and code points past the last.
  for (const std::string bad : {"\x80", "\xe2\x82", "\xc0\xaf", "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf", "\xed\xa0\x80",
                                "\xf4\x90\x80\x80", "\xf5\x80\x80\x80", "\xff"}) {
    std::string replaced;
    for (size_t i = 0; i < bad.size(); ++i) replaced += "\uFFFD";
    EXPECT_EQ(valid_utf8(bad), replaced);
    EXPECT_EQ(valid_utf8('<' + bad + '>'), '<' + replaced + '>');
  }
}

TEST(Printable, SpellsOutControlCharacters) {
  EXPECT_EQ(printable("a\nb\tc\r\x1b[31m\x7f\0"s), "a\\nb\\tc\\x0d\\x1b[31m\\x7f\\x00");
  EXPECT_EQ(printable("\u009b \u00a0\u00b5s"), "\\x9b \u00a0\u00b5s");
}

TEST(Printable, TurnsAnyBytesIntoValidTextWithoutControls) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string shown = printable(bytes);
    ASSERT_EQ(valid_utf8(shown), shown);
    ASSERT_EQ(printable(shown), shown);
    ASSERT_TRUE(std::ranges::none_of(shown, [](unsigned char c) { return c < 0x20 || c == 0x7f; }));
  }
}

TEST(ShellJoin, QuotesOnlyWhatNeedsIt) {
  const std::vector<std::string> words = {"./app", "--size=3", "two words", ""};
  EXPECT_EQ(shell_join(words), "./app --size=3 'two words' ''");
}

TEST(ShellJoin, IsSplitBackByARealShell) {
  const std::vector<std::string> words = {"it's", "$HOME", "`id`", "a\nb", "*",    "",
                                          "\\",   "~",     "#",    "\"",   "\xff", "a;b"};
  // NOLINTNEXTLINE(bugprone-command-processor): the shell is the judge
  FILE* shell = popen(("printf '%s|' " + shell_join(words)).c_str(), "r");
  ASSERT_NE(shell, nullptr);
  std::array<char, 256> output{};
  const size_t size = fread(output.data(), 1, output.size(), shell);
  EXPECT_EQ(pclose(shell), 0);
  std::string expected;
  for (const std::string& word : words) expected += word + '|';
  EXPECT_EQ(std::string(output.data(), size), expected);
}

TEST(Tell, KeepsLinesAndDefusesEscapes) {
  ::testing::internal::CaptureStderr();
  tell("first\x1b[2J\n  second");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "warpglass: first\\x1b[2J\n  second\n");
}

}  // namespace
}  // namespace warpglass
