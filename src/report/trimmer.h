// Drops the oldest part of a report, for `record --max-size`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "report/frame_codec.h"
#include "report/tables.h"

namespace warpglass::report {

// The bytes of a report, wherever they are.
struct StoredBytes {
  uint64_t size;
  std::function<std::string(uint64_t offset, size_t size)> read;
};

// Visits the frames from `offset` on, until one is not whole. Returns where that one is, or the size.
uint64_t walk_frames(const StoredBytes& bytes, uint64_t offset,
                     const std::function<void(uint64_t offset, const FrameHead&)>& visit);

// Rows of `recordings` or `windows`, as they are in a report that is cut at `time`.
std::string frames_starting_at(const Frame& frame, int64_t time);

// Whether a frame may hold an event that is over before `time`.
bool may_end_before(const FrameHead& head, int64_t time);

class Trimmer {
 public:
  // Reads the frames' heads and the definitions. Like the methods, throws Malformed.
  explicit Trimmer(StoredBytes source);

  // What has no time, and so is never dropped: definitions and call stacks.
  uint64_t lasting_bytes() const { return lasting_bytes_; }
  // An estimate, for the other rows.
  double event_bytes_from(int64_t time) const;
  // Where it has been cut already, or kNull.
  int64_t earlier_cut() const { return earlier_cut_; }

  void add_note(const Notes::Row& note);

  // Writes the report with all that is still going on at `time` or later, and what that refers to. Each definition
  // comes once. Returns where the copy is cut: kNull if it lacks nothing.
  using Write = std::function<void(std::string_view)>;
  int64_t write_from(int64_t time, const Write& write) const;

 private:
  struct Entry {
    uint64_t offset;
    uint32_t size;
    uint16_t table;
    Bounds ends;  // of its rows; kNull if they have no time
  };
  class Copy;

  FrameHead head_of(const Entry& entry) const;
  Frame decode(const Entry& entry, ColumnSet wanted = kAllColumns) const;
  void merge_definitions(const std::vector<Entry>& stored);
  template <class T>
  std::vector<typename T::Row> definitions() const;
  std::set<int64_t> ranges_still_needed(int64_t time) const;

  StoredBytes source_;
  std::vector<Entry> events_;
  std::vector<Frame> definitions_;
  uint64_t whole_until_ = 0;
  uint64_t lasting_bytes_ = 0;
  int64_t earlier_cut_ = kNull;
  bool finished_ = false;
};

// The earliest time from which `bytes_from`, which falls with time, is within `budget`; kNull if all is.
int64_t earliest_time_within(double budget, const std::function<double(int64_t)>& bytes_from);

}  // namespace warpglass::report
