#include <map>
#include <set>

#include "report/writer.h"
#include "support/hostile_report.h"
#include "unit/report/report_fixture.h"

namespace warpglass::report {
namespace {

using RoundTrip = ReportTest;

// Columns that are constant, nearly so, small or wild each take another path through the encoder.
Rows random_rows(Random& random, const Table& table) {
  std::map<std::string_view, std::pair<uint64_t, testing::Field>> styles;
  const uint64_t kinds = 1 + random() % 4;
  for (const Column& column : table.columns) styles[column.name] = {random() % kinds, extreme_value(random, column)};
  const auto value = [&](const Column& column) -> testing::Field {
    const auto& [style, usual] = styles[column.name];
    if (style == 3 || (column.name == "start_ns" && usual.index() == 0)) return extreme_value(random, column);
    if (style == 2) return small_value(random, column);
    return style == 1 && random() % 50 == 0 ? extreme_value(random, column) : usual;
  };
  return valid_rows(table, pick<size_t>(random, {1, 2, 30, 200}), value);
}

TEST_F(RoundTrip, EveryTableKeepsEveryValue) {
  for (const Table* table : all_tables()) {
    for (int seed = 0; seed < 20; ++seed) {
      SCOPED_TRACE(std::string(table->name) + ", seed " + std::to_string(seed));
      Random random(seed * 1000 + table->id);
      const Rows rows = random_rows(random, *table);
      const Report& report = open_bytes(file_of({encode_frame(make_frame(*table, rows))}));
      ASSERT_TRUE(read_rows(report, *table) == rows) << warnings();
      const bool makes_messages = table->name == "sends" || table->name == "receives";
      ASSERT_EQ(check_promises(report), rows.size() * (makes_messages ? 2 : 1));
    }
  }
}

TEST_F(RoundTrip, AColumnReadAloneEqualsItReadWithTheRest) {
  Random random(1);
  for (const Table* table : all_tables()) {
    const Rows rows = small_rows(random, *table, 100);
    const Report& report = open_bytes(file_of({encode_frame(make_frame(*table, rows))}));
    for (size_t position = 0; position < table->columns.size(); ++position) {
      const auto frame = report.read(report.frames(*table)[0], columns({position}));
      for (size_t row = 0; row < rows.size(); ++row) ASSERT_EQ(field_at(*frame, position, row), rows[row][position]);
    }
  }
}

TEST_F(RoundTrip, ARegularStreamOfKernelsSpansFramesOfOneProcessEach) {
  constexpr int64_t kCount = 100'000;
  const auto duration = [](int64_t i) { return i == 500 ? 3'000'000'000 : 1000 * (1 + i % 3) + i % 7; };
  const std::vector<std::string> names = {"add", "gemm", "relu"};
  FileWriter writer(folder_.path("run.wgr"));
  for (int64_t i = kCount - 1; i >= 0; --i) {
    writer.add(Kernels::Row{.start_ns = 5000 * i,
                            .end_ns = 5000 * i + duration(i),
                            .name = names[i % 3],
                            .process = i % 2,
                            .correlation = i});
  }
  writer.finish();

  const Report& report = open_paths({folder_.path("run.wgr")});
  std::set<int64_t> ids;
  for (const FrameInfo& info : report.frames(Kernels::kTable)) {
    EXPECT_EQ(info.bounds[Kernels::process].min, info.bounds[Kernels::process].max);
    const auto frame = report.read(info);
    for (size_t row = 0; row < frame->rows; ++row) {
      const Kernels::Row kernel = frame->row<Kernels>(row);
      const int64_t i = kernel.correlation;
      ASSERT_EQ(std::tuple(kernel.start_ns, kernel.end_ns, kernel.name, kernel.process),
                std::tuple(5000 * i, 5000 * i + duration(i), names[i % 3], i % 2));
      ASSERT_EQ(frame->rows == 1, i == 500) << "the long kernel has a frame to itself";
      ids.insert(kernel.id);
    }
  }
  EXPECT_EQ(ids.size(), kCount);
  EXPECT_EQ(check_promises(report), kCount);
  EXPECT_EQ(warnings(), "");
}

TEST_F(RoundTrip, ALaterDefinitionReplacesAnEarlierOneWithItsKey) {
  FileWriter writer(folder_.path("run.wgr"));
  writer.add(Threads::Row{1, 7, "old"});
  writer.add(Threads::Row{0, 7, "older"});
  writer.add(Threads::Row{0, 7, "other"});
  writer.flush();
  writer.add(Threads::Row{1, 7, "new"});
  writer.finish();
  EXPECT_EQ(read_rows(open_paths({folder_.path("run.wgr")}), Threads::kTable), (Rows{{0, 7, "other"}, {1, 7, "new"}}));
}

TEST_F(RoundTrip, NullAndEmptyTextAreDifferentKeys) {
  const Rows tags = {{{}, "null"}, {"", "empty"}, {"a", "a"}};
  EXPECT_EQ(read_rows(open_bytes(file_of({encode_frame(make_frame(Tags::kTable, tags))})), Tags::kTable), tags);
}

TEST_F(RoundTrip, AWriterNamesTheFileThatItCannotWrite) {
  EXPECT_THAT(error_message([&] { FileWriter writer(folder_.path("no/run.wgr")); }), HasSubstr("no/run.wgr"));
  EXPECT_THAT(error_message([&] { FileWriter writer("/dev/full"); }), HasSubstr("No space left"));
}

}  // namespace
}  // namespace warpglass::report
