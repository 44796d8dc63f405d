#include "analysis/stats/check_reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/check_tables.h"

namespace warpglass::analysis {
namespace {

using namespace report;

class CheckSection : public Section {
 public:
  struct Shows {
    size_t position;
    Unit unit;
    Shown shown = Shown::kAlways;
  };

  // People see the columns of `shows`, and the machine-readable formats hold them all.
  CheckSection(StatsRun& run, const Table& table, TableHead head, std::initializer_list<Shows> shows)
      : run_(run), table_(table), head_(std::move(head)) {
    for (const Column& column : table.columns) head_.columns.push_back(result_column(column, Shown::kNever));
    for (const Shows& one : shows) {
      head_.columns[one.position].unit = one.unit;
      head_.columns[one.position].shown = one.shown;
    }
  }

  void write() override {
    std::vector<std::vector<Cell>> rows;
    for (const FrameInfo& info : run_.report.frames(table_)) {
      for (size_t row = 0; row < info.rows; ++row) {
        std::vector<Cell>& cells = rows.emplace_back();
        for (size_t position = 0; position < table_.columns.size(); ++position) {
          cells.push_back(cell_of(*info.merged, position, row));
        }
      }
    }
    std::vector<std::string> notes;
    if (!run_.request.filter.empty() && !rows.empty())
      run_.add_caveat("filter_not_applied", "The filters do not apply to the results of a check.", notes);
    if (table_.id == Checks::kTable.id) {
      for (const Checks::Row& check : run_.report.rows<Checks>()) notes.emplace_back(check.verdict);
    }
    if (rows.empty()) return run_.write_empty(head_, false);
    std::ranges::sort(rows);
    if (const size_t top = run_.request.top; top > 0 && rows.size() > top) {
      notes.push_back(fmt::format("The first {} of {}; --top 0 gives them all.", top, rows.size()));
      rows.resize(top);
    }
    run_.sink.begin(head_);
    for (const std::vector<Cell>& cells : rows) run_.sink.row(cells);
    run_.sink.end(notes);
  }

 private:
  StatsRun& run_;
  const Table& table_;
  TableHead head_;
};

std::unique_ptr<Section> section(StatsRun& run, const Table& table, TableHead head,
                                 std::initializer_list<CheckSection::Shows> shows) {
  return std::make_unique<CheckSection>(run, table, std::move(head), shows);
}

}  // namespace

bool has_check(const Report& report) { return !report.frames(Checks::kTable).empty(); }

bool has_only_checks(const Report& report) {
  return has_check(report) && report.rows<Checks>().size() == report.files().size();
}

std::unique_ptr<Section> check_section(StatsRun& run) {
  return section(run, Checks::kTable, {"check", "Check"},
                 {{Checks::tools, Unit::kPlain},
                  {Checks::findings, Unit::kCount},
                  {Checks::suppressed, Unit::kCount, Shown::kIfRoom},
                  {Checks::precise_kernels, Unit::kCount},
                  {Checks::guarded_kernels, Unit::kCount},
                  {Checks::unchecked_kernels, Unit::kCount}});
}

std::unique_ptr<Section> check_findings_section(StatsRun& run) {
  return section(run, CheckFindings::kTable, {"check_findings", "Findings"},
                 {{CheckFindings::finding, Unit::kPlain},
                  {CheckFindings::kind, Unit::kPlain},
                  {CheckFindings::count, Unit::kCount},
                  {CheckFindings::kernel, Unit::kSymbol},
                  {CheckFindings::file, Unit::kName},
                  {CheckFindings::line, Unit::kPlain},
                  {CheckFindings::other_line, Unit::kPlain, Shown::kIfRoom},
                  {CheckFindings::whereabouts, Unit::kCode, Shown::kIfRoom}});
}

std::unique_ptr<Section> check_kernels_section(StatsRun& run) {
  return section(run, CheckKernels::kTable, {"check_kernels", "How kernels were checked"},
                 {{CheckKernels::name, Unit::kSymbol},
                  {CheckKernels::level, Unit::kPlain},
                  {CheckKernels::reason, Unit::kCode, Shown::kIfRoom},
                  {CheckKernels::launches, Unit::kCount},
                  {CheckKernels::unfollowed, Unit::kCount, Shown::kIfRoom}});
}

std::unique_ptr<Section> check_notes_section(StatsRun& run) {
  return section(run, CheckNotes::kTable, {"check_notes", "Notes on the check"},
                 {{CheckNotes::kind, Unit::kPlain},
                  {CheckNotes::message, Unit::kCode},
                  {CheckNotes::kernel, Unit::kSymbol, Shown::kIfRoom},
                  {CheckNotes::file, Unit::kName, Shown::kIfRoom},
                  {CheckNotes::line, Unit::kPlain, Shown::kIfRoom}});
}

}  // namespace warpglass::analysis
