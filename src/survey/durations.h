#pragma once

#include <cmath>
#include <map>

namespace warpglass::survey {

// The durations of all launches of a class, in bins 9% wide.
class Durations {
 public:
  struct Bin {
    double count = 0;
    double sum = 0;
    double mean() const { return sum / count; }
  };

  void add(double ns) {
    Bin& bin = bins_[static_cast<int>(8 * std::log2(ns + 1))];
    ++bin.count;
    bin.sum += ns;
    ++count_;
  }

  double count() const { return count_; }
  // Shortest first.
  const std::map<int, Bin>& bins() const { return bins_; }

  double median() const {
    double below = 0;
    for (const auto& [index, bin] : bins_) {
      if ((below += bin.count) >= count_ / 2) return bin.mean();
    }
    return 0;
  }

 private:
  std::map<int, Bin> bins_;
  double count_ = 0;
};

}  // namespace warpglass::survey
