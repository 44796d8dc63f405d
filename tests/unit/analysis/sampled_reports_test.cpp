#include <random>

#include "report/counter_tables.h"
#include "stats_fixture.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using ::testing::Contains;
using ::testing::ElementsAre;

class SampledReports : public StatsTest {
 protected:
  void sample(int64_t start, int64_t active, int64_t dram, int64_t pcie = 0, int64_t device = 0) {
    writer.add(GpuMetrics::Row{start, start + 100, device, active, 0, dram, 0, pcie, 0});
  }
  void range(std::string_view name, std::string_view around) {
    writer.add(GpuRanges::Row{.start_ns = 0, .end_ns = 1, .name = name, .range_path = around});
  }
};

TEST_F(SampledReports, WorkThatIsAloneInASampleGetsAllOfIt) {
  kernel("k", 50, 200);
  sample(0, 50, 1000);
  sample(100, 100, 2000);
  sample(200, 0, 7);
  sample(0, 100, 5, 0, 1);
  const Stats result = stats({.reports = {"gpu_metrics"}});
  EXPECT_THAT(result.texts("gpu_metrics", "name"), ElementsAre("[nothing recorded]", "k"));
  EXPECT_EQ(result.integer("gpu_metrics", "dram_read_bytes", 0), 12);
  EXPECT_EQ(result.integer("gpu_metrics", "dram_read_bytes", 1), 3000);
  EXPECT_EQ(result.real("gpu_metrics", "sm_active", 1), 1);
  EXPECT_EQ(result.real("gpu_metrics", "dram_bytes_per_s", 1), 2e10);
  EXPECT_EQ(result.real("gpu_metrics", "mixed_share", 1), 0);
  EXPECT_TRUE(result.is_null("gpu_metrics", "nvlink_bytes_per_s", 1));
  EXPECT_THAT(result.caveats, ::testing::IsEmpty());
}

TEST_F(SampledReports, ASharedSampleIsMarkedAndItsLinkTrafficGoesToTheCopy) {
  kernel("k", 0, 75);
  writer.add(Copies::Row{.start_ns = 50, .end_ns = 75, .direction = "HtoD", .process = 0, .device = 0});
  sample(0, 60, 1000, 500);
  const Stats result = stats({.reports = {"gpu_metrics"}});
  EXPECT_THAT(result.texts("gpu_metrics", "name"), ElementsAre("k", "[copy HtoD]"));
  EXPECT_EQ(result.integer("gpu_metrics", "dram_read_bytes", 0), 750);
  EXPECT_EQ(result.integer("gpu_metrics", "pcie_read_bytes", 1), 500);
  EXPECT_EQ(result.real("gpu_metrics", "sm_active", 0), 0.8);
  EXPECT_EQ(result.real("gpu_metrics", "mixed_share", 0), 1);
  EXPECT_THAT(result.codes(), Contains("samples_mixed"));
}

TEST_F(SampledReports, ARangeHasItsChildrenAndKeepsTheSlashesInItsName) {
  range("step", "");
  range("net/a", "step");
  kernel("k", 0, 40, 0, "step/net/a");
  kernel("l", 40, 100, 0, "step");
  sample(0, 100, 1000);
  const Stats result = stats();
  EXPECT_THAT(result.texts("range_gpu_metrics", "name"), ElementsAre("step", "net/a"));
  EXPECT_EQ(result.integer("range_gpu_metrics", "dram_read_bytes", 0), 1000);
  EXPECT_EQ(result.real("range_gpu_metrics", "mixed_share", 0), 0);
  EXPECT_EQ(result.integer("range_gpu_metrics", "dram_read_bytes", 1), 400);
  const Stats inside = stats({.filter = {.range = Pattern("^net/a$", "--range")}});
  EXPECT_THAT(inside.texts("gpu_metrics", "name"), ElementsAre("k"));
  EXPECT_EQ(inside.integer("gpu_metrics", "dram_read_bytes"), 400);
}

TEST_F(SampledReports, NoByteIsLostOrCountedTwice) {
  std::mt19937 random(3);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int64_t start = 0; start < 100'000; start += below(300))
    kernel(std::string(1, "abc"[below(3)]), start, start + below(400), below(2));
  int64_t all = 0;
  for (int64_t start = 0; start < 100'000; start += 100 * (1 + below(2))) {
    const int64_t bytes = below(1'000'000);
    sample(start, 0, bytes, 0, below(2));
    all += bytes;
  }
  const Stats result = stats({.reports = {"gpu_metrics"}});
  ASSERT_EQ(result.table("gpu_metrics").size(), 4);
  for (size_t row = 0; row < 4; ++row) all -= result.integer("gpu_metrics", "dram_read_bytes", row);
  EXPECT_LE(std::abs(all), 2);
}

}  // namespace
}  // namespace warpglass::analysis
