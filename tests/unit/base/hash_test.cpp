#include "base/hash.h"

#include <gtest/gtest.h>

namespace warpglass {
namespace {

TEST(Hash, IsXxh3AsStoredReportsExpect) {
  EXPECT_EQ(hash_bytes(""), 0x2d06800538d394c2U);
  EXPECT_EQ(hash_bytes("abc"), 0x78af5f94892f3950U);
  EXPECT_NE(hash_bytes("abc", 1), hash_bytes("abc"));
}

}  // namespace
}  // namespace warpglass
