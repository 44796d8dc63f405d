#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/interval_sweep.h"
#include "analysis/scan.h"
#include "analysis/total.h"

namespace warpglass::analysis {

// What each GPU did and when, and how long the profiler held up the program's threads. Of very many processes, it
// follows a batch in each pass: all together would fit its memory only for a moment of the run at a time.
class GpuActivity : public Accumulator {
 public:
  struct Work {
    int64_t count = 0;
    Total ns = 0;  // summed, within the wall time
  };
  enum WorkKind : uint8_t { kKernels, kCopies, kMemsets, kWholeGraphs };  // as in kGpuWorkTables
  struct Device {
    std::array<Work, kGpuWorkTables.size()> work;
    Span active{Span().end, Span().start};  // from its first work to its last; reversed if it has none
    TrackTimes times;
  };

  GpuActivity(const report::Report& report, const Filter& filter, const RecordedTime& time, size_t most_edges);

  std::optional<report::ColumnSet> wants(const report::FrameInfo& info) const override;
  Commit prepare(const report::FrameInfo& info, std::shared_ptr<const report::Frame> frame) override;
  bool finish_pass() override;

  // The GPUs that the chosen processes used at any time.
  const std::map<int64_t, Device>& devices() const { return devices_; }
  // The union of the blocking overhead of each thread, summed.
  Total blocked_ns() const { return blocked_ns_; }

 private:
  void find_devices(const report::Report& report, const Filter& filter);
  void make_batches(const report::Report& report);
  bool is_in_batch(const report::FrameInfo& info) const;
  Device& device(int64_t number);
  Commit prepare_work(const report::Frame& frame, int64_t watermark);
  Commit prepare_overhead(const report::Frame& frame, int64_t watermark);

  const RecordedTime& time_;
  Span wall_;
  size_t most_edges_;
  std::optional<IntervalSweep> sweep_;                    // of this batch
  bool first_pass_ = true;                                // likewise
  std::unordered_map<int64_t, size_t> batch_of_process_;  // the others are in the first
  size_t batch_ = 0;
  size_t last_batch_ = 0;
  std::map<int64_t, std::set<int64_t>> devices_of_process_;
  std::map<int64_t, Device> devices_;
  Total blocked_ns_ = 0;
};

}  // namespace warpglass::analysis
