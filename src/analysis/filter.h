#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/frame_rows.h"
#include "report/report.h"

namespace re2 {
class RE2;
}

namespace warpglass::analysis {

// A regular expression that may match anywhere in a text. An empty one matches everything.
class Pattern {
 public:
  Pattern() = default;
  // Throws an Error that names `option`.
  Pattern(const std::string& expression, std::string_view option);

  bool empty() const { return !compiled_; }
  bool matches(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

// Which events an analysis looks at. A condition is not applied to a table that has no column for it.
struct Filter {
  Pattern name;
  Pattern range;
  Span time;
  std::set<int64_t> devices;  // empty for all
  std::set<int64_t> processes;

  bool has_time() const { return time.start != Span().start || time.end != Span().end; }
  bool empty() const { return name.empty() && range.empty() && !has_time() && devices.empty() && processes.empty(); }
  bool keeps_device(int64_t device) const { return devices.empty() || devices.contains(device); }
  bool keeps_process(int64_t process) const { return processes.empty() || processes.contains(process); }

  // The conditions that are set but that the table has no column for: any of "name", "range" and "device".
  std::vector<std::string_view> unused_on(const report::Table& table) const;

  // False if the frame's bounds show that it holds no match.
  bool may_match(const report::FrameInfo& info) const;

  // The frame's matching rows; null if it has none, or is damaged.
  std::shared_ptr<const report::Frame> read(const report::Report& report, const report::FrameInfo& info,
                                            report::ColumnSet wanted) const;
};

// What the events of a table are called: the text in a column, or a fixed word. A table may have neither.
struct EventNames {
  explicit EventNames(const report::Table& table);

  bool exist() const { return position != report::Table::kNoColumn || !fixed.empty(); }
  std::string_view of(const report::Frame& frame, size_t shape) const {
    return position == report::Table::kNoColumn ? fixed : frame.text(frame.values[position][shape]);
  }

  size_t position = report::Table::kNoColumn;
  std::string_view fixed;
};

}  // namespace warpglass::analysis
