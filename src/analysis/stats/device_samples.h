#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "analysis/distribution.h"
#include "analysis/filter.h"

namespace warpglass::analysis {

// What NVML saw of each GPU, as further columns of the `devices` report.
class DeviceSamples {
 public:
  DeviceSamples(const report::Report& report, const Filter& filter);

  static std::vector<ResultColumn> columns();
  void append_cells(int64_t device, std::vector<Cell>& cells) const;

 private:
  static constexpr size_t kQuantities = 5;
  struct Summary {
    int64_t samples = 0;
    int64_t throttled = 0;
    std::string reasons;
    std::array<Moments, kQuantities> quantities;
  };

  void add(const report::Frame& frame);

  std::map<int64_t, Summary> devices_;
};

}  // namespace warpglass::analysis
