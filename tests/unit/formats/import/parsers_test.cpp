#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/sorter.h"
#include "formats/import/chrome/trace_reader.h"
#include "formats/import/io/decimal.h"
#include "formats/import/text/numbers.h"

namespace warpglass::importer {
namespace {

using report::kNull;

TEST(Decimal, IsExactWhereADoubleIsNot) {
  EXPECT_EQ(parse_decimal("1623142623529099.999", 3), 1623142623529099999);
  EXPECT_EQ(parse_decimal("1623142623529099.00100000000001", 3), 1623142623529099001);
  EXPECT_EQ(parse_decimal("1.623142623529099001e+15", 3), 1623142623529099001);
  EXPECT_EQ(parse_decimal("-0.0015", 3), -2);
  EXPECT_EQ(parse_decimal("0.00149", 3), 1);
  EXPECT_EQ(parse_decimal("5E-9", 9), 5);
  EXPECT_EQ(parse_decimal("9223372036854775807"), 9223372036854775807);
}

TEST(Decimal, RefusesWhatIsNoNumberOrTooLarge) {
  for (const char* text : {"", "-", ".", "1x", "1e", "1e5x", "NaN", "9223372036854775808", "1e19", "1e99999"}) {
    EXPECT_EQ(parse_decimal(text), kNull) << text;
  }
}

TEST(NumberStyle, ReadsEachLocale) {
  for (const char* text :
       {"1,234,567.25", "1.234.567,25", "1 234 567,25", "1'234'567.25", "12,34,567.25", "1234567,25"}) {
    EXPECT_EQ(NumberStyle().real(text), 1234567.25) << text;
  }
  EXPECT_EQ(NumberStyle().real("n/a"), std::nullopt);
}

TEST(NumberStyle, SettlesThreeDigitsByTheOtherNumbers) {
  NumberStyle german;
  german.learn("87,50");
  EXPECT_EQ(german.real("1.234"), 1234);
  EXPECT_EQ(german.real("1,234"), 1.234);
  EXPECT_EQ(NumberStyle().real("1,234"), 1234);
  EXPECT_EQ(NumberStyle().real("1.234", base_unit("byte", Prefixes::kDecimal)), 1234);
  german.learn("87.50");
  EXPECT_THROW(german.real("1,234"), Error);
}

TEST(Sorter, AgreesWithAStableSortAtAnyMemory) {
  struct Record {
    uint32_t key, order;
    bool operator<(const Record& other) const { return key < other.key; }
  };
  std::mt19937 random(1);
  for (const size_t memory : {1, 100, 4000, 1000000}) {
    Sorter<Record> sorter(memory);
    std::vector<Record> records;
    for (uint32_t i = 0; i < 2000; ++i)
      sorter.add(records.emplace_back(Record{static_cast<uint32_t>(random() % 50), i}));
    std::stable_sort(records.begin(), records.end());
    sorter.sort();
    for (const Record& record : records) {
      ASSERT_EQ(sorter.front()->order, record.order);
      sorter.pop();
    }
    EXPECT_EQ(sorter.front(), nullptr);
  }
}

struct Transcript : TraceVisitor {
  Transcript(std::string_view json, size_t chunk_bytes) {
    TemporaryFile file;
    file.append(json);
    ByteStream stream = ByteStream::open(file.path());
    outcome = read_trace(stream, *this, chunk_bytes);
  }
  void property(std::string_view key, const JsonValue& value) override {
    lines.push_back(fmt::format("{}={}", key, value.raw));
  }
  void event(const TraceEvent& event) override { lines.push_back(fmt::format("{}@{}", event.name, event.start)); }

  std::vector<std::string> lines;
  TraceOutcome outcome;
};

// With places that only look like the start of an event, and names that are not escaped.
std::string tricky_trace(std::vector<std::string>& lines, int rounds) {
  std::string json = R"({"before": 12345, "traceEvents": [)";
  lines = {"before=12345"};
  for (int i = 0; i < rounds; ++i) {
    json += fmt::format(R"({{"name": "a", "ts": {0}, "args": {{"list": [{{"name": 1}}, {{"name": 2}}]}}}},
        {{"ph": "X", "name": "}}, {{\"ph\": ", "ts": {0}}}, {{"name": "say "hi"", "ts": {0}}},)",
                        i);
    for (const char* name : {"a", R"(}, {"ph": )", R"(say "hi")"})
      lines.push_back(fmt::format("{}@{}", name, i * 1000));
  }
  lines.insert(lines.end(), {"last@1", R"(after=[{"name": 1}, {"name": 2}])"});
  return json + R"({"name": "last", "ts": 0.001}], "after": [{"name": 1}, {"name": 2}]})";
}

TEST(TraceReader, GivesTheSameWhereverChunksAreCut) {
  std::vector<std::string> expected;
  const std::string json = tricky_trace(expected, 20);
  for (size_t chunk_bytes = 1; chunk_bytes < 2500; chunk_bytes += 1 + chunk_bytes / 40) {
    const Transcript read(json, chunk_bytes);
    ASSERT_EQ(read.lines, expected) << chunk_bytes;
    ASSERT_FALSE(read.outcome.cut_short || read.outcome.unreadable_events > 0) << chunk_bytes;
  }
}

TEST(TraceReader, GivesOnlyWholeEventsOfAnyPrefix) {
  std::vector<std::string> expected;
  const std::string json = tricky_trace(expected, 2);
  for (size_t size = 0; size < json.size(); ++size) {
    const Transcript read(json.substr(0, size), kTraceChunkBytes / 1024);
    ASSERT_TRUE(read.outcome.cut_short) << size;
    ASSERT_LE(read.lines.size(), expected.size());
    ASSERT_TRUE(std::equal(read.lines.begin(), read.lines.end(), expected.begin())) << size;
  }
}

}  // namespace
}  // namespace warpglass::importer
