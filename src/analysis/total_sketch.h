#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/total.h"

namespace warpglass::analysis {

// An upper bound on the total of each of any number of keys, in fixed memory: a count-min sketch.
class TotalSketch {
 public:
  explicit TotalSketch(size_t bytes) : counters_(std::max<size_t>(bytes / sizeof(int64_t), 1)) {}

  int64_t bound(uint64_t key_hash) const { return std::min(counters_[first(key_hash)], counters_[second(key_hash)]); }

  // A counter that is already above the key's new bound is left as it is, which keeps all bounds tight.
  void add(uint64_t key_hash, Total amount) {
    const auto raised =
        static_cast<int64_t>(std::min<Total>(bound(key_hash) + amount, std::numeric_limits<int64_t>::max()));
    for (const size_t at : {first(key_hash), second(key_hash)}) counters_[at] = std::max(counters_[at], raised);
  }

 private:
  size_t first(uint64_t hash) const { return (hash >> 32) * counters_.size() >> 32; }
  size_t second(uint64_t hash) const { return first(hash << 32); }

  std::vector<int64_t> counters_;
};

}  // namespace warpglass::analysis
