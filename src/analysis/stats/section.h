// What the reports of `stats` have in common.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/grouping.h"
#include "analysis/recorded_time.h"
#include "analysis/stats/stats.h"

namespace warpglass::analysis {

class RankStudy;

// One run of `stats`.
struct StatsRun {
  StatsRun(const report::Report& source, const StatsRequest& asked, TableSink& destination, size_t report_count);

  // These add to `caveats` and to the notes of a table, unless that has been said already.
  void add_caveat(std::string code, std::string message, std::vector<std::string>& notes);
  void add_whole_graph_caveat(std::vector<std::string>& notes);
  void add_filter_caveats(const TableHead& head, const report::Table& table, std::vector<std::string>& notes);

  void count_matches(const report::Table& table, bool any);

  // Writes a table that has no rows, with a note on why, unless those are to be left out.
  void write_empty(const TableHead& head, bool recorded, std::vector<std::string> notes = {});

  const report::Report& report;
  const StatsRequest& request;
  TableSink& sink;
  RecordedTime time;
  RecordedTime gpu_time;
  MedianBudget median_budget;
  size_t key_bytes;  // for each grouping
  std::vector<report::Warning> caveats;
  std::optional<bool> matched;       // nothing until a table that the whole filter applies to has been read
  std::shared_ptr<RankStudy> ranks;  // made by the first report that needs it

 private:
  std::optional<bool> has_whole_graphs_;
};

// One report. The accumulators of all are fed by one scan, and then each writes its table.
class Section {
 public:
  virtual ~Section() = default;
  virtual std::vector<Accumulator*> accumulators() { return {}; }
  virtual void write() = 0;
};

using SectionMaker = std::unique_ptr<Section>(StatsRun& run);

SectionMaker overview_section;
SectionMaker kernels_section, copies_section, copy_sizes_section, memsets_section, memset_sizes_section;
SectionMaker graphs_section, api_calls_section, ranges_section, gpu_ranges_section, syncs_section, memory_section;
SectionMaker marks_section, migrations_section, page_faults_section, module_loads_section;
SectionMaker occupancy_section, counters_section, metrics_section;
SectionMaker gpu_metrics_section, range_gpu_metrics_section;
bool has_gpu_metrics(const report::Report& report);
SectionMaker launches_section;
SectionMaker devices_section, processes_section, run_section, tags_section;

// A stored column as a result column, with the unit that its type and name imply.
ResultColumn result_column(const report::Column& column, Shown shown = Shown::kAlways);

}  // namespace warpglass::analysis
