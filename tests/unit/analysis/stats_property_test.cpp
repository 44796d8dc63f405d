// Seeded random reports, checked against brute force.
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/time_order.h"
#include "base/units.h"
#include "stats_fixture.h"
#include "support/any_table.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Durations = std::map<std::string, std::vector<int64_t>>;

constexpr int64_t kRunNs = 3000;
constexpr int64_t kDevices = 2;

class StatsProperty : public StatsTest, public ::testing::WithParamInterface<int> {
 protected:
  enum Kind : uint8_t { kKernel, kCopy, kMemset, kOverhead };
  struct Event {
    Kind kind;
    int64_t start;
    int64_t end;
    int64_t device;
  };

  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  void maybe_end_frames() {
    if (below(40) == 0) writer.flush();
  }

  // Each frame covers a random stretch of the run, so frames come out of order and overlap.
  std::vector<Event> write_timeline() {
    run_lasts(kRunNs);
    std::vector<Event> events;
    for (int frames = 0; frames < 12; ++frames, writer.flush()) {
      const int64_t base = below(kRunNs - 900);
      for (int64_t rows = below(30); rows > 0; --rows) {
        const int64_t start = base + below(600);
        const auto [kind, from, to, device] = events.emplace_back(
            Event{static_cast<Kind>(below(6) % 4), start, start + below(below(10) == 0 ? 300 : 20), below(kDevices)});
        if (kind == kKernel) kernel("k", from, to, device);
        if (kind == kCopy) writer.add(Copies::Row{.start_ns = from, .end_ns = to, .process = device, .device = device});
        if (kind == kMemset)
          writer.add(Memsets::Row{.start_ns = from, .end_ns = to, .process = device, .device = device});
        if (kind == kOverhead) writer.add(Overhead::Row{from, to, "flush", device, 1, 1});
      }
    }
    return events;
  }

  Durations write_kernels(int64_t names, int64_t longest, int count = 3000) {
    Durations durations;
    for (int i = 0; i < count; ++i, maybe_end_frames()) {
      const std::string name = "kernel " + std::to_string(below(1 + below(names)));
      const int64_t start = below(kRunNs);
      kernel(name, start, start + durations[name].emplace_back(below(longest)));
    }
    for (auto& [name, values] : durations) std::ranges::sort(values);
    return durations;
  }

  testing::Random random_{static_cast<uint64_t>(GetParam())};
};

int64_t sum(const std::vector<int64_t>& values) { return std::reduce(values.begin(), values.end()); }

// Returns how many medians are approximate.
int expect_true_rows(const Stats& result, const Durations& durations) {
  int approximate = 0;
  const std::vector<std::string> names = result.texts("kernels", "name");
  for (size_t row = 0; row < names.size(); ++row) {
    const std::vector<int64_t>& values = durations.at(names[row]);
    const double mean = static_cast<double>(sum(values)) / static_cast<double>(values.size());
    double squares = 0;
    for (const int64_t value : values) squares += std::pow(static_cast<double>(value) - mean, 2);
    const double median = static_cast<double>(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
    const bool marked = result.integer("kernels", "median_approximate", row) == 1;
    approximate += marked ? 1 : 0;
    EXPECT_EQ(result.integer("kernels", "count", row), values.size());
    EXPECT_EQ(result.integer("kernels", "total_ns", row), sum(values));
    EXPECT_EQ(result.integer("kernels", "min_ns", row), values.front());
    EXPECT_EQ(result.integer("kernels", "max_ns", row), values.back());
    EXPECT_NEAR(result.real("kernels", "median_ns", row), median, marked ? median / 1000 : 0);
    EXPECT_NEAR(result.real("kernels", "stddev_ns", row),
                std::sqrt(squares / std::max(1.0, static_cast<double>(values.size()) - 1)), 1e-6);
  }
  return approximate;
}

TEST_P(StatsProperty, TimelineEqualsANanosecondByNanosecondCount) {
  const std::vector<Event> events = write_timeline();
  const Span span = GetParam() % 2 == 0 ? Span{0, kRunNs} : Span{below(1000), 1000 + below(2000)};
  std::map<std::string, std::array<int64_t, kDevices>> expected;
  int64_t blocked = 0;
  for (int64_t device = 0; device < kDevices; ++device) {
    for (int64_t time = span.start; time < span.end; ++time) {
      std::array<int, 4> open{};
      for (const Event& event : events)
        open[event.kind] += event.device == device && event.start <= time && time < event.end;
      const bool busy = open[kKernel] + open[kCopy] + open[kMemset] > 0;
      expected["gpu_busy_ns"][device] += busy;
      expected["gpu_idle_ns"][device] += !busy && open[kOverhead] == 0;
      expected["profiler_idle_ns"][device] += !busy && open[kOverhead] > 0;
      expected["kernel_ns"][device] += open[kKernel];
      expected["kernel_overlap_ns"][device] += open[kKernel] > 1;
      expected["copy_overlap_ns"][device] += open[kKernel] > 0 && open[kCopy] > 0;
      blocked += open[kOverhead] > 0;
    }
  }
  for (const size_t edges : {StatsLimits().timeline_edges, size_t{30}}) {
    const Stats result =
        stats({.reports = {"overview"}, .filter = {.time = span}, .limits = {.timeline_edges = edges, .threads = 3}});
    EXPECT_EQ(result.integer("overview", "profiler_ns"), blocked);
    for (const auto& [column, by_device] : expected) {
      EXPECT_EQ(result.integer("overview", column, 0), by_device[0] + by_device[1]) << column;
      EXPECT_EQ(result.integer("overview", column, 2), by_device[1]) << column;
    }
  }
}

TEST_P(StatsProperty, GroupsAreExactWithinTheBudget) {
  const Durations durations = write_kernels(30, GetParam() % 2 == 0 ? 5 : 1'000'000);
  const Stats result = stats({.reports = {"kernels"}, .limits = {.threads = 3}});
  EXPECT_EQ(result.table("kernels").size(), durations.size());
  EXPECT_EQ(expect_true_rows(result, durations), 0);
}

TEST_P(StatsProperty, MediansPastTheBudgetAreCloseMarkedAndRepeatable) {
  const Durations durations = write_kernels(1, 1'000'000, 10'000);
  const Stats one = stats({.reports = {"kernels"}, .limits = {.median_bytes = 400'000, .threads = 1}});
  const Stats many = stats({.reports = {"kernels"}, .limits = {.median_bytes = 400'000, .threads = 4}});
  EXPECT_GT(expect_true_rows(one, durations), 0);
  for (size_t row = 0; row < durations.size(); ++row)
    EXPECT_EQ(one.table("kernels").row(row), many.table("kernels").row(row));
  EXPECT_TRUE(stats({.reports = {"kernels"}, .limits = {.median_bytes = 0}}).is_null("kernels", "median_ns"));
}

TEST_P(StatsProperty, NamesPastTheBudgetAreFoldedAndTheRestExact) {
  Durations durations = write_kernels(1000, 1000);
  kernel("latecomer", kRunNs, kRunNs + durations["latecomer"].emplace_back(1'000'000));
  const Stats result = stats({.reports = {"kernels"}, .limits = {.key_bytes = 10'000, .threads = 2}});
  EXPECT_EQ(expect_true_rows(result, durations), 0);
  EXPECT_EQ(result.texts("kernels", "name").at(0), "latecomer");

  int64_t total = 0;
  for (const auto& [name, values] : durations) total += sum(values);
  EXPECT_DOUBLE_EQ(result.real("kernels", "share"), 1e6 / static_cast<double>(total));
  for (const std::string& name : result.texts("kernels", "name")) durations.erase(name);
  size_t folded = 0;
  for (const auto& [name, values] : durations) folded += values.size();
  ASSERT_EQ(result.codes(), std::vector<std::string>{"names_folded"});
  EXPECT_THAT(result.caveats[0].message, ::testing::HasSubstr(format_count(static_cast<int64_t>(folded)) + " events"));
}

TEST_P(StatsProperty, RowsComeInTimeOrderEvenASliceAtATime) {
  std::vector<int64_t> starts;
  for (int i = 1; i <= 2000; ++i) {
    kernel("k", starts.emplace_back(below(kRunNs)), kRunNs);
    if (i % 300 == 0) writer.flush();
  }
  writer.finish();
  std::ranges::sort(starts);
  for (const size_t most_open_rows : {kMostOpenRows, size_t{1}}) {
    std::vector<int64_t> visited;
    const auto visit = [&](const Frame& frame, size_t row) {
      visited.push_back(frame.values[Kernels::start_ns][row]);
      return true;
    };
    visit_in_time_order(Report({&path, 1}), {}, Kernels::kTable, kAllColumns, visit, {}, most_open_rows);
    EXPECT_EQ(visited, starts);
  }
}

TEST_P(StatsProperty, ExtremeValuesAndNullsAreSurvived) {
  const auto value = [&](const Column& column) -> testing::Field {
    if (below(3) > 0 || is_text(column.type)) return testing::small_value(random_, column);
    if (column.type == Type::kTime) return testing::pick<int64_t>(random_, {-kMaxTime, kMaxTime});
    if (column.type != Type::kInt) return kMaxDevice;
    return testing::pick<int64_t>(random_, {-1, 32, 1024, int64_t{1} << 40, std::numeric_limits<int64_t>::max()});
  };
  std::vector<std::string> frames;
  for (const Table* table : all_tables()) {
    const size_t rows = table == &Kernels::kTable ? 50 : below(3) * 15;
    if (rows > 0) frames.push_back(encode_frame(testing::make_frame(*table, testing::valid_rows(*table, rows, value))));
  }
  const std::string hostile = folder.write("hostile.wgr", testing::file_of(frames));
  EXPECT_EQ(stats_of(hostile, {}).integer("overview", "kernels"), 50);
  const Filter filter{{"a", "--name"}, {"a", "--range"}, {5, 50}, {0, 1, 2}, {0, 1, 2, 3}};
  EXPECT_EQ(stats_of(hostile, {.filter = filter, .limits = {1, 1, 8}}).tables.size(), stats_reports().size());
}

INSTANTIATE_TEST_SUITE_P(Seeds, StatsProperty, ::testing::Range(0, 16));

}  // namespace
}  // namespace warpglass::analysis
