#include "analysis/stats/grouped_section.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/group_key.h"
#include "base/units.h"
#include "report/counter_tables.h"
#include "report/source_tables.h"

namespace warpglass::analysis {
namespace {

class GroupedSection : public Section {
 public:
  GroupedSection(StatsRun& run, GroupedReport described)
      : run_(run), described_(std::move(described)), grouping_(described_.by, run.key_bytes, run.median_budget) {}

  std::vector<Accumulator*> accumulators() override { return {&grouping_}; }

  void write() override {
    const report::Table& table = *described_.by.table;
    const TableHead head = table_head();
    const std::vector<Grouping::Row> rows = take_rows();
    std::vector<std::string> notes;
    run_.count_matches(table, !rows.empty());
    if (described_.omits_whole_graphs) run_.add_whole_graph_caveat(notes);
    if (rows.empty()) return run_.write_empty(head, !run_.report.frames(table).empty(), notes);

    run_.sink.begin(head);
    for (const Grouping::Row& row : rows) run_.sink.row(cells_of(row));
    run_.add_filter_caveats(head, table, notes);
    if (described_.spans_launches) add_pause_caveat(notes);
    add_notes(rows, notes);
    run_.sink.end(notes);
  }

 private:
  void add_pause_caveat(std::vector<std::string>& notes) {
    if (run_.report.frames(report::Measurements::kTable).empty() &&
        run_.report.frames(report::CountedLaunches::kTable).empty())
      return;
    run_.add_caveat("includes_measuring",
                    fmt::format("Times in {} include the profiler's pauses wherever a kernel inside was measured or "
                                "counted. For the program's own, record without --counters, --metrics and --source.",
                                described_.name),
                    notes);
  }

  bool measures_bytes() const { return described_.by.measure && !described_.measure_is_time; }
  std::string amount_text(Total amount) const {
    if (described_.by.counts_instants()) return format_count(static_cast<int64_t>(amount));
    return (measures_bytes() ? format_bytes : format_duration)(static_cast<double>(amount));
  }

  std::vector<Grouping::Row> take_rows() {
    const size_t top = run_.request.top;
    if (!described_.share_within) return grouping_.take_rows(top);
    std::vector<Grouping::Row> rows = grouping_.take_rows(0);
    for (const Grouping::Row& row : rows)
      subtotals_[decode_key(row.key)[*described_.share_within]] += row.moments.total;
    if (top > 0 && top < rows.size()) rows.resize(top);
    return rows;
  }

  TableHead table_head() const {
    const Unit unit = measures_bytes() ? Unit::kBytes : Unit::kDuration;
    const std::string suffix = measures_bytes() ? "_bytes" : "_ns";
    const Shown spread = described_.spread;
    TableHead head{described_.name, described_.title, described_.key_columns};
    const auto append = [&](const std::vector<ResultColumn>& more) {
      head.columns.insert(head.columns.end(), more.begin(), more.end());
    };
    const ResultColumn count{"count", Unit::kCount, "Count", described_.count_and_share};
    const ResultColumn share{"share", Unit::kShare, "Share", described_.count_and_share};
    if (described_.by.counts_instants()) {
      append({count, share});
      return head;
    }
    append({count, {"total" + suffix, unit, "Total"}, share});
    append(described_.extra_columns);
    append({{"mean" + suffix, unit, "Mean", Shown::kIfRoom},
            {"median" + suffix, unit, "Median", spread},
            {"median_approximate", Unit::kApproximate},
            {"min" + suffix, unit, "Min", spread},
            {"max" + suffix, unit, "Max", spread},
            {"stddev" + suffix, unit, "Std dev", spread}});
    return head;
  }

  bool is_inner(std::span<const Cell> key) const {
    const GroupBy& by = described_.by;
    return by.inner_flag && key[std::ranges::find(by.keys, *by.inner_flag) - by.keys.begin()] == flag_cell(true);
  }

  Cell share_of(const Grouping::Row& row, std::span<const Cell> key) const {
    if (is_inner(key)) return {};
    if (const RecordedTime* time = described_.by.recorded_time) return ratio_cell(row.recorded, time->recorded_ns());
    const auto& within = described_.share_within;
    return ratio_cell(row.moments.total, within ? subtotals_.at(key[*within]) : grouping_.outer_total());
  }

  std::vector<Cell> cells_of(const Grouping::Row& row) const {
    const Moments& moments = row.moments;
    std::vector<Cell> cells = decode_key(row.key);
    const Cell share = share_of(row, cells);
    if (described_.by.counts_instants()) {
      cells.insert(cells.end(), {moments.count, share});
      return cells;
    }
    cells.insert(cells.end(), {moments.count, total_cell(moments.total), share});
    if (described_.extra_cells) described_.extra_cells(row, cells);
    cells.insert(cells.end(),
                 {moments.mean(), row.median.value ? Cell(*row.median.value) : Cell(),
                  flag_cell(row.median.approximate), moments.min, moments.max, moments.standard_deviation()});
    return cells;
  }

  void add_notes(std::span<const Grouping::Row> rows, std::vector<std::string>& notes) {
    if (const size_t more = grouping_.size() - rows.size(); more > 0) {
      notes.push_back(fmt::format("... and {} more", format_count(static_cast<int64_t>(more))));
    }
    if (!described_.note.empty()) notes.push_back(described_.note);
    if (described_.by.inner_flag &&
        std::ranges::any_of(rows, [&](const auto& row) { return is_inner(decode_key(row.key)); })) {
      notes.emplace_back("A nested call has no share: its time is part of the call around it.");
    }
    if (std::ranges::any_of(rows, [](const Grouping::Row& row) { return row.median.approximate; })) {
      notes.emplace_back(
          "~ marks a median that is within 0.1%, or left out: there were too many distinct values to keep.");
    }
    if (const auto folded = grouping_.folded()) {
      run_.add_caveat(
          "names_folded",
          fmt::format("{} has too many distinct names to keep: {} events, {} in all, are folded away and in no row. No "
                      "folded name totals more than {}. The rows shown are exact; --name can pick others.",
                      described_.name, format_count(folded->count), amount_text(folded->total),
                      amount_text(folded->largest_total)),
          notes);
    }
  }

  StatsRun& run_;
  GroupedReport described_;
  Grouping grouping_;
  std::map<Cell, Total> subtotals_;
};

}  // namespace

std::unique_ptr<Section> grouped_section(StatsRun& run, GroupedReport described) {
  return std::make_unique<GroupedSection>(run, std::move(described));
}

}  // namespace warpglass::analysis
