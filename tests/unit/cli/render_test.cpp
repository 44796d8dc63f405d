#include "cli/render/render.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "base/file.h"
#include "cli/render/cell_text.h"
#include "cli/render/short_names.h"
#include "support/scratch_folder.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;
using analysis::ResultTable;
using analysis::Shown;
using analysis::Unit;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string rendered(const ResultTable& table, Format format, size_t width = 0) {
  unsetenv("COLUMNS");  // NOLINT(concurrency-mt-unsafe)
  const testing::ScratchFolder folder;
  const std::string path = folder.write("out", "");
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  Output output(file.get());
  output.set_default_width(width);
  const auto writer = table_writer(format, Tables::kOne, output);
  table.send_to(*writer);
  writer->finish();
  return read_file(path).value_or("");
}

ResultTable column_of(std::initializer_list<Cell> cells) {
  ResultTable table({"", "", {{"x"}}});
  for (const Cell& cell : cells) table.add_row({cell});
  return table;
}

std::vector<std::string> shortened(const std::vector<std::string>& names, size_t width) {
  ShortNames short_names(names, width, true);
  std::vector<std::string> result;
  for (const std::string& name : names) result.push_back(short_names.shorten(name));
  return result;
}

TEST(Render, JsonIsAlwaysValid) {
  EXPECT_EQ(rendered(column_of({"a\"\\\n\x1b\xff", NAN, 100000.0}), Format::kJson),
            "[\n  {\"x\": \"a\\\"\\\\\\n\\u001b\uFFFD\"},\n  {\"x\": null},\n  {\"x\": 100000}\n]\n");
  EXPECT_EQ(rendered(column_of({}), Format::kJson), "[]\n");
}

TEST(Render, CsvKeepsFormulasAsText) {
  EXPECT_EQ(rendered(column_of({"=1+1", " @x", int64_t{-3}, "a,\"b\""}), Format::kCsv),
            "x\n\"'=1+1\"\n\"' @x\"\n-3\n\"a,\"\"b\"\"\"\n");
}

TEST(Render, TextIsAlignedScaledAndFreeOfEscapes) {
  ResultTable table({"", "Title", {{"name", Unit::kName}, {"median", Unit::kDuration}, {"rough", Unit::kApproximate}}});
  table.add_row({"\x1b[m", 1500.0, int64_t{1}});
  table.add_row({"日本", 20.0, int64_t{0}});
  EXPECT_EQ(rendered(table, Format::kText), "Title\nname      median\n\\x1b[m  ~1.50 us\n日本       20 ns\n");
}

TEST(Render, TextFitsItsWidthAlsoPastTheRowsHeldBack) {
  ResultTable table(
      {"", "", {{"name", Unit::kSymbol}, {"count", Unit::kCount}, {"extra", Unit::kPlain, "", Shown::kIfRoom}}});
  for (int i = 0; i < 3000; ++i) table.add_row({std::string(100, 'k') + std::to_string(i), int64_t{1}, int64_t{2}});
  std::istringstream text(rendered(table, Format::kText, 50));
  size_t lines = 0;
  for (std::string line; std::getline(text, line); ++lines) ASSERT_EQ(display_width(line), 50) << line;
  EXPECT_EQ(lines, 3001);
}

TEST(ShortNames, DropWhatSaysLeast) {
  EXPECT_EQ(bare_symbol("void a::(anonymous namespace)::fill<c10::Half, std::array<int, 2> >(int (*)(int))"),
            "fill<Half, array<int, 2>>");
  EXPECT_EQ(bare_symbol("std::enable_if<((8)>(0)), void>::type norm<c10::Half, 8>(int)"), "norm<Half, 8>");
  EXPECT_THAT(shortened({"void each<128, wrapper<launch<impl<Add, float> > > >(int)",
                         "void each<128, wrapper<launch<impl<Mul, float> > > >(int)"},
                        20),
              ElementsAre("each<…Add>", "each<…Mul>"));
  EXPECT_THAT(shortened({"sm90_xmma_gemm_bf16_tile64_execute_kernel", "sm90_xmma_gemm_bf16_tile32_execute_kernel"}, 24),
              ElementsAre("sm90_xmma_gemm…tile64", "sm90_xmma_gemm…tile32"));
}

TEST(ShortNames, KeepOverloadsApart) {
  EXPECT_THAT(shortened({"f(int)", "f(float)", "f(int)"}, 20), ElementsAre("f", HasSubstr("f #"), "f"));
}

}  // namespace
}  // namespace warpglass::cli
