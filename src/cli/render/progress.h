#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "analysis/result_table.h"

namespace warpglass::cli {

// A line on standard error, if that is a terminal and the work turns out long.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { stop(); }

  void update(uint64_t done, uint64_t total);
  // For work of unknown length.
  void update_elapsed();
  // For a terminal that a program writes to as well: the line is there only while the counts rise, and leaves the
  // cursor at its start.
  void update_measured(int64_t launches, int64_t classes);
  // Erases the line, and shows no more.
  void stop();

 private:
  bool is_due() const;
  void show(std::string_view text);

  bool enabled_;
  bool visible_ = false;
  int64_t launches_shown_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_update_;
};

// Ends the progress line before the first table, unless the tables go to a file and so cannot land on that line.
class AfterProgress : public analysis::TableSink {
 public:
  AfterProgress(ProgressLine& progress, TableSink& next) : progress_(progress), next_(next) {}

  void begin(const analysis::TableHead& head) override;
  void row(std::span<const analysis::Cell> cells) override { next_.row(cells); }
  void end(std::span<const std::string> notes) override { next_.end(notes); }

 private:
  ProgressLine& progress_;
  TableSink& next_;
};

}  // namespace warpglass::cli
