#pragma once

#include <functional>

#include "analysis/stats/section.h"

namespace warpglass::analysis {

// A report with a row for each group of events: its key, the usual statistics, and any columns of its own.
struct GroupedReport {
  std::string name;
  std::string title;
  GroupBy by;
  std::vector<ResultColumn> key_columns;  // one for each of by.keys

  // They come after the share, and `extra_cells` appends their cells to those of the key and the statistics so far.
  std::vector<ResultColumn> extra_columns;
  std::function<void(const Grouping::Row& row, std::vector<Cell>& cells)> extra_cells;

  // A share is of the table's total, unless it is of by.recorded_time or of the rows that agree in this part of the
  // key.
  std::optional<size_t> share_within;
  bool measure_is_time = false;  // or else by.measure is in bytes
  bool omits_whole_graphs = false;
  bool spans_launches = false;  // and so the pauses between them
  Shown count_and_share = Shown::kAlways;
  Shown spread = Shown::kIfRoom;  // of the median, minimum, maximum and deviation
  std::string note;
};

std::unique_ptr<Section> grouped_section(StatsRun& run, GroupedReport described);

}  // namespace warpglass::analysis
