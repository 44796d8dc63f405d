// A row of any table that has a time, and how timelines show it.
#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <string>

#include "formats/export/timeline/names.h"

namespace warpglass::exporter {

struct Event {
  std::shared_ptr<const report::Frame> frame;
  size_t row;
  int64_t process;
  int64_t start;
  int64_t end;  // `start` for an instant
  // NULL where its table lacks them.
  int64_t thread;
  int64_t device;
  int64_t stream;
  int64_t correlation;

  const report::Table& table() const { return *frame->table; }
  template <class T>
  bool is() const {
    return frame->table == &T::kTable;
  }
  // Both give NULL for Table::kNoColumn.
  int64_t value(size_t column) const {
    return column == report::Table::kNoColumn ? report::kNull : frame->column(column)[row];
  }
  std::string_view text(size_t column) const { return frame->text(value(column)); }
};

// A kernel, copy or memset, or a graph that was timed as a whole.
bool is_gpu_work(const Event& event);
// A call at which the arrow to some GPU work starts.
bool is_launch(const Event& event);
bool is_start_end_range(const Event& event);
bool is_python_frame(const Event& event);

// Copies and memsets are called as Kineto calls them. A name that has to be composed is left in `room`.
std::string_view name_of(const Event& event, std::string& room);

// A row of a timeline: a thread, a stream, or with a topic one beside them. What does not apply is NULL.
struct Track {
  int64_t process = report::kNull;
  int64_t device = report::kNull;
  int64_t stream = report::kNull;
  int64_t thread = report::kNull;
  std::string_view topic;

  bool is_thread() const { return topic.empty() && device == report::kNull; }
  bool is_stream() const { return topic.empty() && device != report::kNull; }
  auto operator<=>(const Track&) const = default;
};

Track track_of(const Event& event);
// Without its process and GPU.
std::string title_of(const Track& track, const Names& names);

// A counter's value from an event's start on.
struct Sample {
  std::string_view name;
  std::string_view unit;
  double value;
};

// Whether the table's rows are samples of counters, and not slices.
bool holds_samples(const report::Table& table);
void for_each_sample(const Event& event, const std::function<void(const Sample&)>& visit);

}  // namespace warpglass::exporter
