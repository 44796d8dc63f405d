#pragma once

#include <map>
#include <string>

#include "analysis/scan.h"
#include "analysis/total.h"

namespace warpglass::analysis {

// Time by call stack: what a flame graph shows.
class StackTotals : public Accumulator {
 public:
  enum class Of : uint8_t { kGpuWork, kCpuSamples, kWaits };
  struct Sum {
    int64_t count = 0;
    Total ns = 0;

    void add(const Sum& more) {
      count += more.count;
      ns += more.ns;
    }
  };
  // The stack, which may be kNull; and for GPU work the kernel's name, or the kind of copy.
  using Key = std::pair<int64_t, std::string>;

  explicit StackTotals(Of of) : of_(of) {}

  // Whether any such event in the report has a stack.
  static bool recorded(const report::Report& report, Of of);

  std::optional<report::ColumnSet> wants(const report::FrameInfo& info) const override;
  Commit prepare(const report::FrameInfo& info, std::shared_ptr<const report::Frame> frame) override;

  const std::map<Key, Sum>& sums() const { return sums_; }

 private:
  Of of_;
  std::map<Key, Sum> sums_;
};

// Whether the events of that shape are GPU work that no other table has too.
bool is_distinct_gpu_work(const report::Frame& frame, size_t shape);

}  // namespace warpglass::analysis
