#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/total.h"

namespace warpglass::analysis {

// What is known of some values without keeping them.
struct Moments {
  int64_t count = 0;
  int64_t min = 0;
  int64_t max = 0;
  double squared_deviations = 0;  // from the mean, summed
  Total total = 0;

  static Moments of(std::span<const int64_t> values);
  void merge(const Moments& other);

  double mean() const { return static_cast<double>(total) / static_cast<double>(count); }
  // Of a sample: divides by one less than the count. 0 for a single value.
  double standard_deviation() const;
};

struct Median {
  std::optional<double> value;
  bool approximate = false;
};

// Values that are not negative, and how often each occurs. To save memory it can be made a histogram, which keeps
// only the leading bits of each value; the moments stay exact.
class Distribution {
 public:
  // `moments` are those of `values`.
  void add(std::span<const int64_t> values, const Moments& moments);

  // From now on keeps 10 bits of each value, which puts the median within 0.1%.
  void make_histogram();
  // From now on keeps only the moments, and has no median.
  void drop_values();
  bool is_exact() const { return bits_ == kAllBits; }

  const Moments& moments() const { return moments_; }
  size_t memory_bytes() const { return slots_.size() * sizeof(Slot); }

  // Gives up the counts, so nothing may be added afterwards.
  Median take_median();

 private:
  struct Slot {
    int64_t value = 0;
    int64_t count = 0;  // 0 in a free slot
  };
  static constexpr int kAllBits = 64;

  int dropped_bits(int64_t value) const;
  void count(int64_t value, int64_t times);
  void rebuild(size_t slots);

  Moments moments_;
  std::vector<Slot> slots_;  // open addressing; empty while all values are the same
  uint32_t used_ = 0;
  int bits_ = kAllBits;
};

}  // namespace warpglass::analysis
