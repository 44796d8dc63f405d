#include "report/derived.h"

#include <gtest/gtest.h>

namespace warpglass::report {
namespace {

TEST(RangePath, SplitsBackIntoItsNames) {
  const std::vector<std::vector<std::string>> cases = {{}, {"step"}, {"a/b", "c\\", "\\/"}, {"a", "", "b", ""}};
  for (const auto& names : cases) {
    std::string path;
    for (const std::string& name : names) append_to_range_path(path, name);
    EXPECT_EQ(split_range_path(path), names) << path;
  }
}

TEST(LaunchClass, DependsOnTheLaunchConfigurationAlone) {
  const Kernels::Row kernel{.name = "gemm", .grid_x = 8, .block_x = 128};
  Kernels::Row other = kernel;
  other.start_ns = other.process = other.stream = 5;
  EXPECT_EQ(launch_class(other), launch_class(kernel));
  other.grid_x = 9;
  EXPECT_NE(launch_class(other), launch_class(kernel));
  EXPECT_GE(launch_class(kernel), 0);
  EXPECT_LT(launch_class(kernel), int64_t{1} << 53);
}

}  // namespace
}  // namespace warpglass::report
