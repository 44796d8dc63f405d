// Every kernel launch, in the order of time.
#include <fmt/core.h>

#include <array>

#include "analysis/stats/section.h"
#include "analysis/time_order.h"
#include "base/units.h"

namespace warpglass::analysis {
namespace {

using namespace report;

struct Listed {
  Kernels::Position position;
  Shown shown;
};

// They follow the start, the duration and the name.
constexpr auto kListed = std::to_array<Listed>({
    {Kernels::device, Shown::kIfRoom},
    {Kernels::stream, Shown::kIfRoom},
    {Kernels::grid_x, Shown::kIfRoom},
    {Kernels::grid_y, Shown::kIfRoom},
    {Kernels::grid_z, Shown::kIfRoom},
    {Kernels::block_x, Shown::kIfRoom},
    {Kernels::block_y, Shown::kIfRoom},
    {Kernels::block_z, Shown::kIfRoom},
    {Kernels::registers, Shown::kIfRoom},
    {Kernels::shared_bytes, Shown::kIfRoom},
    {Kernels::process, Shown::kIfRoom},
    {Kernels::range_path, Shown::kIfRoom},
    {Kernels::end_ns, Shown::kNever},
    {Kernels::id, Shown::kNever},
    {Kernels::class_, Shown::kNever},
    {Kernels::correlation, Shown::kNever},
    {Kernels::graph, Shown::kNever},
});

TableHead table_head() {
  TableHead head{
      "launches",
      "Kernel launches",
      {{"start_ns", Unit::kInstant, "start"}, {"duration_ns", Unit::kDuration, "duration"}, {"name", Unit::kSymbol}}};
  for (const Listed& listed : kListed)
    head.columns.push_back(result_column(Kernels::kColumns[listed.position], listed.shown));
  return head;
}

void fill_cells(const Frame& frame, size_t row, std::vector<Cell>& cells) {
  const auto cell = [&](size_t position) {
    return cell_of(frame, position, Kernels::kColumns[position].storage == Storage::kShape ? frame.shapes[row] : row);
  };
  const int64_t start = frame.values[Kernels::start_ns][row];
  cells.assign({start, frame.values[Kernels::end_ns][row] - start, cell(Kernels::name)});
  for (const Listed& listed : kListed) cells.push_back(cell(listed.position));
}

class LaunchesSection : public Section {
 public:
  explicit LaunchesSection(StatsRun& run) : run_(run) {}

  void write() override {
    const TableHead head = table_head();
    const StatsRequest& request = run_.request;
    ColumnSet wanted = columns({Kernels::name});
    for (const Listed& listed : kListed) wanted |= columns({listed.position});

    std::vector<std::string> notes;
    std::vector<Cell> cells;
    size_t rows = 0;
    const auto write_row = [&](const Frame& frame, size_t row) {
      if (rows == 0) run_.sink.begin(head);
      if (rows == request.top && rows > 0) {
        notes.push_back(fmt::format("... and more after these first {}", format_count(static_cast<int64_t>(rows))));
        return false;
      }
      fill_cells(frame, row, cells);
      run_.sink.row(cells);
      ++rows;
      return true;
    };
    visit_in_time_order(run_.report, request.filter, Kernels::kTable, wanted, write_row, request.progress);

    run_.count_matches(Kernels::kTable, rows > 0);
    run_.add_whole_graph_caveat(notes);
    if (rows == 0) return run_.write_empty(head, !run_.report.frames(Kernels::kTable).empty(), notes);
    run_.sink.end(notes);
  }

 private:
  StatsRun& run_;
};

}  // namespace

std::unique_ptr<Section> launches_section(StatsRun& run) { return std::make_unique<LaunchesSection>(run); }

}  // namespace warpglass::analysis
