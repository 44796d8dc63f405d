#include "record/cpu/operators.h"

#include <gtest/gtest.h>

#include <vector>

#include "spool/cpu_events.h"

namespace warpglass::record {
namespace {

const std::string no(1, static_cast<char>(spool::kZeroArgument));
const std::string yes(1, static_cast<char>(spool::kOtherArgument));

std::string tensor(const std::vector<uint64_t>& sizes, char type = 15) {
  std::string bytes{type, static_cast<char>(sizes.size())};
  for (uint64_t size : sizes) {
    for (; size >= 0x80; size >>= 7) bytes += static_cast<char>(size | 0x80);
    bytes += static_cast<char>(size);
  }
  return bytes;
}

Operator call(const std::string& name, const std::string& arguments) { return Operator(name + '\0' + arguments); }

TEST(Operator, ProductsCountAMultiplyAndAnAdd) {
  const Operator linear = call("aten::addmm", tensor({64}) + tensor({8, 512}) + tensor({512, 64}) + yes + yes);
  EXPECT_EQ(linear.shapes, "bf16[64], bf16[8,512], bf16[512,64]");
  EXPECT_EQ(linear.flop, 2 * 8 * 512 * 64);
  EXPECT_EQ(linear.precision, "bf16");
  EXPECT_EQ(call("aten::bmm", tensor({3, 4, 5}, 6) + tensor({3, 5, 7}, 6)).flop, 2 * 3 * 4 * 5 * 7);
}

TEST(Operator, AttentionCountsOnlyWhatACausalMaskLeaves) {
  const std::string name = "aten::_scaled_dot_product_flash_attention";
  const std::string inputs = tensor({2, 8, 100, 64}) + tensor({2, 2, 100, 64}) + tensor({2, 2, 100, 64});
  EXPECT_EQ(call(name, inputs + no + no).flop, 4 * 16 * 100 * 100 * 64);
  EXPECT_EQ(call(name, inputs + no + yes).flop, 4 * 16 * 5050 * 64);
  EXPECT_EQ(call(name + "_backward", tensor({2, 8, 100, 64}) + inputs + std::string(8, no[0])).flop,
            10 * 16 * 100 * 100 * 64);
}

TEST(Operator, OthersAndNonsenseHaveNoArithmetic) {
  const std::string whole = tensor({8, 512}) + tensor({512, 64});
  EXPECT_EQ(call("aten::add", whole).flop, report::kNull);
  EXPECT_EQ(call("aten::mm", tensor({8}) + tensor({})).flop, report::kNull);
  EXPECT_EQ(call("aten::mm", tensor({~0ULL, ~0ULL}) + tensor({2, 2})).flop, report::kNull);
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_EQ(call("aten::mm", whole.substr(0, size)).flop, report::kNull);
}

}  // namespace
}  // namespace warpglass::record
