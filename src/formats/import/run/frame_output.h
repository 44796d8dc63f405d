#pragma once

#include <deque>
#include <functional>
#include <future>
#include <string>

#include "report/frame_codec.h"

namespace warpglass::importer {

// Writes a report's bytes in order, while other threads encode its frames.
class FrameOutput {
 public:
  explicit FrameOutput(std::function<void(std::string_view)> write) : write_(std::move(write)) {
    write_(report::file_header());
  }

  void add(report::Frame frame) {
    constexpr size_t kMostWaiting = 3;
    constexpr size_t kRowsWorthAThread = 1000;
    const auto when =
        frame.rows < kRowsWorthAThread ? std::launch::deferred : std::launch::async | std::launch::deferred;
    encoding_.push_back(std::async(when, report::encode_frame, std::move(frame)));
    write_until(kMostWaiting);
  }

  void finish() {
    write_until(0);
    write_(report::encode_end_frame());
  }

 private:
  void write_until(size_t waiting) {
    for (; encoding_.size() > waiting; encoding_.pop_front()) write_(encoding_.front().get());
  }

  std::function<void(std::string_view)> write_;
  std::deque<std::future<std::string>> encoding_;
};

}  // namespace warpglass::importer
