// The timeline's multi-resolution index. Threads build it in the order of time, and it answers for what they have read.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

#include "analysis/timeline/layout.h"
#include "analysis/timeline/recent.h"

namespace warpglass::analysis::timeline {

// Every method may be called from several threads at once.
class Index {
 public:
  // `events_in_a_mark` is 0 for the usual, which grows with the report so that the index does not.
  explicit Index(const report::Report& report, size_t events_in_a_mark = 0);
  ~Index();

  // Waits until all is read, or for `patience`, and lays out what is.
  std::shared_ptr<const Layout> lay_out(std::chrono::milliseconds patience = std::chrono::hours(24));
  // The last that was laid out.
  std::shared_ptr<const Layout> layout();

  // Every event that starts before this is in the layout.
  int64_t read_until(const Layout& layout) const;
  bool is_whole(const Layout& layout) const { return layout.frames == frames_.size(); }

  const report::Report& report() const { return report_; }
  // By their first start.
  std::span<const report::FrameInfo* const> frames() const { return frames_; }
  // Only of a frame that is in a layout.
  const Digest& digest(uint32_t frame) const { return *digests_[frame]; }
  std::shared_ptr<const PlacedFrame> placed(uint32_t frame) const;

 private:
  void read_frames();

  const report::Report& report_;
  std::vector<const report::FrameInfo*> frames_;
  Span extent_;
  size_t events_in_a_mark_;
  LabelPool pool_;
  mutable Recent<uint32_t, PlacedFrame> placed_;

  std::atomic<size_t> next_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Digest>> digests_;
  size_t done_ = 0;  // the frames before it all have their digests
  std::exception_ptr failure_;
  std::shared_ptr<const Layout> layout_;
  std::vector<std::jthread> threads_;
};

// Calls `work` with each number below `count`, on as many threads as is worth it.
void in_parallel(size_t count, const std::function<void(size_t)>& work);

}  // namespace warpglass::analysis::timeline
