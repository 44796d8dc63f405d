#include "analysis/timeline/index.h"

#include <future>

#include "analysis/recorded_time.h"
#include "base/cores.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;

constexpr size_t kUsualEventsInAMark = 32;
constexpr size_t kMostMarks = 4'000'000;
constexpr size_t kPlacedBytes = size_t{192} << 20;

size_t useful_threads(size_t frames) {
  constexpr size_t kMostThreads = 8;
  return std::min({usable_cores(), kMostThreads, 1 + frames / 3});
}

}  // namespace

Index::Index(const Report& report, size_t events_in_a_mark)
    : report_(report), extent_(RecordedTime(report, {}).wall()), placed_(kPlacedBytes) {
  size_t rows = 0;
  std::vector<std::pair<int64_t, const FrameInfo*>> by_start;
  for (const Table* table : shown_tables()) {
    for (const FrameInfo& info : report.frames(*table)) {
      const Span span = span_of(info);
      if (span.start == kNull) continue;
      by_start.emplace_back(span.start, &info);
      extent_ = extent_.joined(span);
      rows += info.rows;
    }
  }
  extent_.end = std::max(extent_.end, extent_.start + 1);
  std::ranges::stable_sort(by_start, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [start, info] : by_start) frames_.push_back(info);
  events_in_a_mark_ = events_in_a_mark != 0 ? events_in_a_mark : std::max(kUsualEventsInAMark, rows / kMostMarks);
  digests_.resize(frames_.size());
  while (threads_.size() < useful_threads(frames_.size())) threads_.emplace_back([this] { read_frames(); });
}

Index::~Index() { next_ = frames_.size(); }

void Index::read_frames() {
  try {
    for (size_t frame = next_++; frame < frames_.size(); frame = next_++) {
      auto digest = std::make_unique<Digest>(PlacedFrame(report_, *frames_[frame]), events_in_a_mark_, pool_);
      const std::lock_guard lock(mutex_);
      digests_[frame] = std::move(digest);
      while (done_ < digests_.size() && digests_[done_]) ++done_;
      if (done_ == digests_.size()) changed_.notify_all();
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

std::shared_ptr<const Layout> Index::lay_out(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return failure_ || done_ == frames_.size(); });
  if (failure_) std::rethrow_exception(failure_);
  if (layout_ && layout_->frames == done_) return layout_;
  const std::span read(digests_.data(), done_);
  lock.unlock();
  auto made = std::make_shared<const Layout>(report_, extent_, read);
  lock.lock();
  if (!layout_ || layout_->frames < made->frames) layout_ = std::move(made);
  return layout_;
}

std::shared_ptr<const Layout> Index::layout() {
  if (const std::lock_guard lock(mutex_); layout_) return layout_;
  return lay_out();
}

int64_t Index::read_until(const Layout& layout) const {
  return is_whole(layout) ? extent_.end : span_of(*frames_[layout.frames]).start;
}

std::shared_ptr<const PlacedFrame> Index::placed(uint32_t frame) const {
  return placed_.get(frame, [&] { return std::make_shared<const PlacedFrame>(report_, *frames_[frame]); });
}

void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < useful_threads(count))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace warpglass::analysis::timeline
