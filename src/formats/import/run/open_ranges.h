#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/import/run/event.h"
#include "formats/import/run/row_pool.h"

namespace warpglass::importer {

constexpr size_t kDeepestRange = 1000;
[[noreturn]] void refuse_deep_ranges();

// GPU work added up.
struct Extent {
  int64_t device = kNull;
  int64_t start = std::numeric_limits<int64_t>::max();
  int64_t end = std::numeric_limits<int64_t>::min();
  int64_t operations = 0;
  int64_t busy = 0;

  void add(int64_t work_start, int64_t work_end);
};

// The ranges that are open on one thread, as its events go by in order. They need not nest.
class OpenRanges {
 public:
  // Takes each range's projection onto a GPU, without its process, when the range closes.
  using Projections = std::function<void(report::GpuRanges::Row&)>;

  OpenRanges(RowPool& rows, const Projections& projections) : rows_(rows), projections_(projections) {}

  // Closes those that have ended before the event. A Row's text does not last through this.
  void advance_to(const Event& event);
  void close_all() { close_until(std::numeric_limits<int64_t>::max()); }

  void open(const Event& event, const report::Ranges::Row& row);
  void add_work(int64_t device, int64_t start, int64_t end);

  // The id of the latest pushed range, or kNull.
  int64_t parent() const;
  // That, or else of the latest started one.
  int64_t innermost() const;
  size_t depth() const { return pushed_; }
  std::string_view path() const { return open_.empty() ? std::string_view() : path_; }

 private:
  struct Range {
    int64_t id;
    int64_t end;
    uint64_t row;
    bool pushed;
    size_t path_before;                     // bytes of `path_`
    std::optional<std::string> outer_path;  // once one of the ranges around it has closed first
    std::vector<Extent> extents;
  };

  void close_until(int64_t time);
  void close(size_t index);
  void append_to_path(Range& range, std::string_view name);
  std::string_view outer_path(size_t index) const;

  RowPool& rows_;
  const Projections& projections_;
  std::vector<Range> open_;  // by start
  std::string path_;
  size_t pushed_ = 0;
};

}  // namespace warpglass::importer
