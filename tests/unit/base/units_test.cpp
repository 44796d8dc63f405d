#include "base/units.h"

#include <gmock/gmock.h>

#include <limits>

#include "support/error_message.h"

namespace warpglass {
namespace {

using testing::error_message;
using ::testing::HasSubstr;

TEST(Units, DurationsKeepThreeDigitsAcrossEveryBoundary) {
  EXPECT_EQ(format_duration(0), "0 ns");
  EXPECT_EQ(format_duration(999), "999 ns");
  EXPECT_EQ(format_duration(999.6), "1.00 us");
  EXPECT_EQ(format_duration(9994), "9.99 us");
  EXPECT_EQ(format_duration(9996), "10.0 us");
  EXPECT_EQ(format_duration(99960), "100 us");
  EXPECT_EQ(format_duration(999600), "1.00 ms");
  EXPECT_EQ(format_duration(-1234567), "-1.23 ms");
  EXPECT_EQ(format_duration(86400e9), "86400 s");
}

TEST(Units, SizesAreDecimal) {
  EXPECT_EQ(format_bytes(512), "512 B");
  EXPECT_EQ(format_bytes(1024), "1.02 kB");
  EXPECT_EQ(format_bytes(45.6e6), "45.6 MB");
  EXPECT_EQ(format_bytes(2e15), "2000 TB");
}

TEST(Units, CountsHaveThousandsSeparators) {
  EXPECT_EQ(format_count(0), "0");
  EXPECT_EQ(format_count(-999), "-999");
  EXPECT_EQ(format_count(1000), "1,000");
  EXPECT_EQ(format_count(-123456), "-123,456");
  EXPECT_EQ(format_count(std::numeric_limits<int64_t>::min()), "-9,223,372,036,854,775,808");
}

TEST(Units, ParsesDurations) {
  EXPECT_EQ(parse_duration("2", "--delay"), 2 * kSecond);
  EXPECT_EQ(parse_duration("0.1", "--delay"), 100 * kMillisecond);
  EXPECT_EQ(parse_duration("250ms", "--delay"), 250 * kMillisecond);
  EXPECT_EQ(parse_duration("1.5 µs", "--delay"), 1500);
  EXPECT_EQ(parse_duration("2min", "--delay"), 120 * kSecond);
  EXPECT_EQ(parse_duration("1h", "--delay"), 3600 * kSecond);
}

TEST(Units, ParsesSizes) {
  EXPECT_EQ(parse_bytes("12", "--size"), 12);
  EXPECT_EQ(parse_bytes("500MB", "--size"), 500'000'000);
  EXPECT_EQ(parse_bytes("2GiB", "--size"), int64_t{2} << 30);
}

TEST(Units, RefusalsNameTheOptionAndTheValue) {
  for (const std::string bad : {"", "soon", "-1", "nan", "inf", "1e30", "1e999", "5 parsecs", "1s2", "0x10"}) {
    EXPECT_THAT(error_message([&] { parse_duration(bad, "--delay"); }), HasSubstr("--delay: '" + bad + "'"));
    EXPECT_THAT(error_message([&] { parse_bytes(bad, "--size"); }), HasSubstr("--size: '" + bad + "'"));
  }
}

}  // namespace
}  // namespace warpglass
