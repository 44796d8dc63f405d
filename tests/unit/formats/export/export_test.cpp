#include "formats/export/export.h"

#include <gmock/gmock.h>

#include <map>

#include "formats/export/io/numbered_texts.h"
#include "formats/export/timeline/lanes.h"
#include "report/counter_tables.h"
#include "support/any_table.h"
#include "support/scratch_folder.h"

namespace warpglass::exporter {
namespace {

using namespace report;
using namespace warpglass::testing;
using ::testing::ElementsAre;

TEST(Export, TakesExtremeValuesInEveryTable) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    std::vector<std::string> frames;
    for (const Table* table : all_tables()) {
      // Exports by rank refuse several jobs, which random rows of the last two would make.
      if (table == &Recordings::kTable || table->name == "mpi_ranks" || table->name == "launched_processes") continue;
      const auto value = [&](const Column& column) { return extreme_value(random, column); };
      frames.push_back(encode_frame(make_frame(*table, valid_rows(*table, 12, value))));
    }
    const ScratchFolder folder;
    const Report report(std::vector{folder.write("run.wgr", file_of(frames))});
    const auto write = [&](const std::string& format, const std::string& schema) {
      const std::string output = folder.path(format + schema);
      formats::export_report(report, {format, schema, output});
      EXPECT_FALSE(std::filesystem::is_empty(output)) << output;
    };
    for (const std::string& format : formats::export_formats()) {
      // The viewer makes the HTML, and has tests of its own.
      if (format != "html" && (format != "otf2" || WARPGLASS_HAVE_OTF2)) write(format, "");
    }
    write("sqlite", "nsys");
  }
}

TEST(Lanes, AreReusedOnceFree) {
  constexpr int64_t kAtOnce = 40;
  size_t count = 0;
  std::map<size_t, int64_t> busy_until;
  Lanes lanes([&](size_t, const Track&, bool) { ++count; },
              [&](size_t lane, int64_t time, uint32_t) { EXPECT_EQ(busy_until.extract(lane).mapped(), time); });
  for (int64_t start = 0; start < 1000; ++start) {
    const size_t lane = lanes.begin({.device = 0, .stream = 7}, start, start + kAtOnce);
    EXPECT_TRUE(busy_until.emplace(lane, start + kAtOnce).second);
  }
  lanes.finish();
  EXPECT_EQ(count, kAtOnce);
  EXPECT_TRUE(busy_until.empty());
}

TEST(NumberedTexts, NeverGivesANumberTwice) {
  NumberedTexts texts;
  uint32_t defined = 0;
  const auto number = [&](const std::string& text) {
    return texts.number(text, [&](uint32_t id) { EXPECT_EQ(id, defined++); });
  };
  EXPECT_EQ(number("first"), 0);
  EXPECT_EQ(number("first"), 0);
  for (int i = 0; i < 40; ++i) number(std::string(1 << 20, static_cast<char>(i)));
  EXPECT_EQ(number("first"), 41);
}

TEST(Samples, OfAnIntervalAreSharesAndRates) {
  const auto frame = std::make_shared<const Frame>(
      make_frame(GpuMetrics::kTable, {{1000, 3000, 0, 500, {}, 4000, {}, {}, {}, {}, {}}}));
  std::vector<std::tuple<std::string_view, std::string_view, double>> samples;
  for_each_sample({frame, 0, kNull, 1000, 3000},
                  [&](const Sample& sample) { samples.emplace_back(sample.name, sample.unit, sample.value); });
  EXPECT_THAT(samples, ElementsAre(std::tuple("sm_active", "%", 25.0), std::tuple("dram_read", "bytes/s", 2e9)));
}

}  // namespace
}  // namespace warpglass::exporter
