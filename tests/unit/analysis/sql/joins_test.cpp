// Joins with known answers, at a size where a quadratic plan would not end.
#include "unit/analysis/sql/sql_fixture.h"

namespace warpglass::analysis::sql {
namespace {

using report::ApiCalls;
using report::Kernels;
using report::Ranges;

constexpr int64_t kProcesses = 20;
constexpr int64_t kCalls = 3000;  // in each process, each in a range of its own; the last launches a graph
constexpr int64_t kGraphNodes = 100;
constexpr int64_t kKernels = kProcesses * (kCalls - 1 + kGraphNodes);

class Joins : public SqlTest {
 protected:
  Joins() {
    write_report([](report::Writer& writer) {
      // Each thread's calls come in frames of their own, whose correlations interleave.
      for (int64_t thread = 0; thread < 3; ++thread) {
        for (int64_t i = thread; i < kProcesses * kCalls; i += 3) add_launch(writer, i % kProcesses, i / kProcesses);
        writer.flush();
      }
      for (int64_t process = 0; process < kProcesses; ++process) {
        writer.add(
            Ranges::Row{.id = process, .start_ns = 0, .end_ns = 9'000'000'000, .name = "all", .process = process});
      }
    });
  }

  static void add_launch(report::Writer& writer, int64_t process, int64_t call) {
    const int64_t time = 1000 * call;
    const int64_t range = (call + 1) * kProcesses + process;
    const std::string name = "n" + std::to_string(range);
    writer.add(Ranges::Row{range, process, time, time + 900, name, "nvtx", process});
    writer.add(ApiCalls::Row{.start_ns = time, .end_ns = time + 5, .process = process, .correlation = call});
    Kernels::Row kernel{.start_ns = time + 7, .end_ns = time + 9, .name = name, .process = process};
    kernel.correlation = call;
    kernel.range = range;
    for (int64_t node = 0; node < (call == kCalls - 1 ? kGraphNodes : 1); ++node) writer.add(kernel);
  }

  // Each kernel must meet exactly one row, `other`, that starts 7 ns before it.
  void expect_pairs(const std::string& from) {
    EXPECT_EQ(row("SELECT count(*), sum(k.start_ns - other.start_ns = 7) FROM " + from),
              fmt::format("{0}|{0}", kKernels))
        << from;
  }
};

TEST_F(Joins, KernelsToTheirCalls) {
  expect_pairs("kernels k JOIN api_calls other ON other.process = k.process AND other.correlation = k.correlation");
  expect_pairs("api_calls other CROSS JOIN kernels k USING (correlation, process)");
  expect_pairs("kernels k LEFT JOIN api_calls other USING (process, correlation)");
}

TEST_F(Joins, KernelsToTheirRangesByIdOrName) {
  expect_pairs("kernels k JOIN ranges other ON other.id = k.range");
  expect_pairs("ranges other CROSS JOIN kernels k ON other.id = k.range");
  expect_pairs("kernels k JOIN ranges other USING (name)");
  expect_pairs("kernels k CROSS JOIN ranges other ON other.name = upper(k.name) COLLATE NOCASE");
}

TEST_F(Joins, ByTime) {
  const std::string tables = "kernels k JOIN ranges other ON other.process = k.process AND other.parent NOT NULL AND ";
  expect_pairs(tables + "k.start_ns BETWEEN other.start_ns AND other.end_ns");
  expect_pairs(tables + "k.start_ns >= other.start_ns AND k.end_ns <= other.end_ns");
  expect_pairs(tables + "k.start_ns < other.end_ns AND k.end_ns > other.start_ns");
}

TEST_F(Joins, InNoOrderAndLargerThanTheCache) {
  limits_.frame_cache_bytes = 100'000;
  expect_pairs(
      "(SELECT start_ns, process, correlation FROM kernels ORDER BY id * 7919 % 10007 LIMIT 1e9) k "
      "CROSS JOIN api_calls other USING (process, correlation)");
}

TEST_F(Joins, CorrelatedSubqueriesAndWalksUpTheParents) {
  EXPECT_EQ(row("SELECT sum(EXISTS (SELECT 1 FROM ranges r WHERE r.name = k.name)) FROM kernels k"),
            std::to_string(kKernels));
  EXPECT_EQ(row("WITH RECURSIVE up(id) AS (SELECT range FROM kernels UNION ALL "
                "SELECT parent FROM up JOIN ranges USING (id) WHERE parent NOT NULL) SELECT count(*) FROM up"),
            std::to_string(2 * kKernels));
}

}  // namespace
}  // namespace warpglass::analysis::sql
