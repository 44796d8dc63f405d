// Files from earlier and later versions, and the format's limits.
#include <set>

#include "report/writer.h"
#include "support/hostile_report.h"
#include "unit/report/report_fixture.h"

namespace warpglass::report {
namespace {

using Versions = ReportTest;
using Limits = ReportTest;

TEST_F(Versions, ANewerFormatIsRefusedWithTheFix) {
  std::string bytes(kFileMagic);
  for (const uint32_t word : {kFormatVersion + 1, ~(kFormatVersion + 1)}) {
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  EXPECT_THAT(refusal({folder_.write("new.wgr", bytes + encode_end_frame())}),
              AllOf(HasSubstr("new.wgr"), HasSubstr("use a newer Warpglass")));
}

TEST_F(Versions, AnUnknownTableIsSkipped) {
  Table future = Tags::kTable;
  future.id = 60000;
  const Rows known = {{"a", "b"}};
  const Report& report = open_bytes(
      file_of({encode_frame(make_frame(future, {{"x", "y"}})), encode_frame(make_frame(Tags::kTable, known))}));
  EXPECT_EQ(read_rows(report, Tags::kTable), known);
  EXPECT_EQ(warnings(), "");
}

TEST_F(Versions, ExtraColumnsAreSkipped) {
  Random random(1);
  for (const Table* table : all_tables()) {
    std::vector<Column> described(table->columns.begin(), table->columns.end());
    for (const auto& [type, storage] : {std::pair(Type::kText, Storage::kShape), {Type::kInt, Storage::kRow}}) {
      described.push_back({"future", type, storage, "", described.size() * sizeof(std::string_view)});
    }
    Table wider = *table;
    wider.columns = described;
    Rows rows = small_rows(random, wider, 20);
    const Report& report = open_bytes(file_of({encode_frame(make_frame(wider, rows))}));
    for (Fields& row : rows) row.resize(table->columns.size());
    EXPECT_EQ(read_rows(report, *table), rows) << table->name;
  }
}

TEST_F(Versions, MissingColumnsAreNull) {
  Random random(1);
  for (const Table* table : {&Kernels::kTable, &Ranges::kTable, &Devices::kTable}) {
    Table narrower = *table;
    narrower.columns = table->columns.first(5);
    Rows rows = small_rows(random, narrower, 20);
    const Report& report = open_bytes(file_of({encode_frame(make_frame(narrower, rows))}));
    for (Fields& row : rows) row.resize(table->columns.size());
    EXPECT_EQ(read_rows(report, *table), rows) << table->name;
    EXPECT_EQ(warnings(), "");
  }
}

TEST(Schema, NamesAndNumbersAreUniqueAndColumnsFitAColumnSet) {
  std::set<std::string_view> names;
  for (const Table* table : all_tables()) {
    EXPECT_TRUE(names.insert(table->name).second) << table->name;
    EXPECT_EQ(find_table(table->id), table);
    EXPECT_NE(table->id, kEndTable);
    EXPECT_LT(table->columns.size(), 8 * sizeof(ColumnSet));
  }
}

TEST_F(Limits, TheWriterCutsTextAt64KiB) {
  const std::string longest(kMaxTextBytes, 'x');
  const Frame frame = make_frame(Tags::kTable, {{"a", longest}, {"b", longest + 'y'}});
  EXPECT_TRUE(read_rows(open_bytes(file_of({encode_frame(frame)})), Tags::kTable) ==
              (Rows{{"a", longest}, {"b", longest}}));
}

// One row of marks, with `count` strings of that length.
std::string frame_with_strings(size_t count, size_t length) {
  Frame frame = make_frame(Marks::kTable, {{1, "name", 0, 0, {}, {}, {}, {}, {}, {}}});
  frame.string_bytes.assign(count * length, 'x');
  frame.string_ends.clear();
  for (size_t i = 1; i <= count; ++i) frame.string_ends.push_back(i * length);
  return encode_frame(frame);
}

TEST_F(Limits, TheReaderNamesTextPast64KiB) {
  EXPECT_EQ(check_promises(open_bytes(file_of({frame_with_strings(1, kMaxTextBytes + 1)}))), 0);
  EXPECT_THAT(warnings(), HasSubstr("limit of 64 KiB"));
}

TEST_F(Limits, AFrameDecodesToAtMost16MiB) {
  constexpr size_t kFit = kMaxFrameBytes / kMaxTextBytes;
  EXPECT_EQ(check_promises(open_bytes(file_of({frame_with_strings(kFit, kMaxTextBytes)}))), 1);
  EXPECT_EQ(check_promises(open_bytes(file_of({frame_with_strings(kFit + 1, kMaxTextBytes)}))), 0);
  EXPECT_THAT(warnings(), HasSubstr("limit of 16 MiB"));
}

// A frame of clocks with any number of rows and columns.
std::string frame_of_size(size_t rows, size_t column_count) {
  std::vector<Column> described(column_count, Clocks::kColumns[Clocks::unix_ns]);
  described[0] = Clocks::kColumns[Clocks::start_ns];
  Table table = Clocks::kTable;
  table.columns = described;
  Frame frame{&table, rows, 1, std::vector<uint32_t>(rows)};
  frame.values.assign(column_count, std::vector<int64_t>(rows));
  return encode_frame(frame);
}

TEST_F(Limits, RowsColumnsAndTheirProductAreLimited) {
  const auto rows_read = [&](size_t rows, size_t column_count) {
    return check_promises(open_bytes(file_of({frame_of_size(rows, column_count)})));
  };
  EXPECT_EQ(rows_read(kMaxFrameRows, 32), kMaxFrameRows);
  EXPECT_EQ(rows_read(kMaxFrameRows, 33), 0);
  EXPECT_THAT(warnings(), HasSubstr("limit of 16 MiB"));
  EXPECT_EQ(rows_read(kMaxFrameRows + 1, 2), 0);
  EXPECT_THAT(warnings(), HasSubstr("limit of 65,536 rows"));
  EXPECT_EQ(rows_read(1, 64), 1);
  EXPECT_EQ(rows_read(1, 65), 0);
  EXPECT_THAT(warnings(), HasSubstr("limit of 64 columns"));
}

TEST_F(Limits, TheWriterKeepsFramesOfLongNamesWithinThem) {
  Random random(1);
  FileWriter writer(folder_.path("run.wgr"));
  std::string name(kMaxTextBytes, 'x');
  for (int64_t i = 0; i < 300; ++i) {
    name.replace(0, 20, fmt::format("{:020}", random()));
    writer.add(Marks::Row{.start_ns = i, .name = name});
  }
  writer.finish();
  EXPECT_EQ(check_promises(open_paths({folder_.path("run.wgr")})), 300);
}

TEST_F(Limits, TimesAndDeviceNumbersPastTheirRangeAreNamed) {
  const auto rows_read = [&](int64_t time, int64_t device) {
    FileWriter writer(folder_.path("run.wgr"));
    writer.add(GpuSamples::Row{.start_ns = time, .device = device});
    writer.finish();
    return check_promises(open_paths({folder_.path("run.wgr")}));
  };
  EXPECT_EQ(rows_read(kMaxTime, kMaxDevice), 1);
  EXPECT_EQ(rows_read(-kMaxTime, 0), 1);
  for (const auto& [time, device] :
       {std::pair<int64_t, int64_t>(kMaxTime + 1, 0), {-kMaxTime - 1, 0}, {0, kMaxDevice + 1}, {0, -1}}) {
    EXPECT_EQ(rows_read(time, device), 0);
    EXPECT_THAT(warnings(), HasSubstr("out of range"));
  }
}

}  // namespace
}  // namespace warpglass::report
