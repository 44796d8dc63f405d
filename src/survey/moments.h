#pragma once

#include <cmath>
#include <cstdint>

namespace warpglass::survey {

// The running mean and spread of some values.
class Moments {
 public:
  void add(double value) {
    const double step = value - mean_;
    mean_ += step / static_cast<double>(++count_);
    squares_ += step * (value - mean_);
  }

  uint64_t count() const { return count_; }
  double mean() const { return mean_; }
  // The standard deviation over the mean.
  double variation() const {
    return count_ < 2 || mean_ <= 0 ? 0 : std::sqrt(squares_ / static_cast<double>(count_ - 1)) / mean_;
  }

 private:
  uint64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace warpglass::survey
