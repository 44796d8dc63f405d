#pragma once

#include <chrono>
#include <cstdint>

namespace warpglass::cli {

// A percentage on standard error, if that is a terminal and the work turns out long.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { stop(); }

  void update(uint64_t done, uint64_t total);
  // Erases the line, and shows no more.
  void stop();

 private:
  bool enabled_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace warpglass::cli
