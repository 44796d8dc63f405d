// The reports that show a definition table as it is stored.
#include <algorithm>

#include "analysis/stats/device_samples.h"
#include "analysis/stats/section.h"

namespace warpglass::analysis {
namespace {

using namespace report;

class DefinitionSection : public Section {
 public:
  DefinitionSection(StatsRun& run, const Table& table, TableHead head)
      : run_(run), table_(table), head_(std::move(head)) {
    for (const Column& column : table.columns) head_.columns.push_back(result_column(column));
  }

  // People see `always`, and the others if there is room.
  void show_first(std::initializer_list<size_t> always) {
    for (ResultColumn& column : head_.columns) column.shown = Shown::kIfRoom;
    for (const size_t position : always) head_.columns[position].shown = Shown::kAlways;
  }

  void write() override {
    std::optional<DeviceSamples> samples;
    if (table_.id == Devices::kTable.id) {
      samples.emplace(run_.report, run_.request.filter);
      std::ranges::copy(DeviceSamples::columns(), std::back_inserter(head_.columns));
    }
    ResultTable result(head_);
    for (const FrameInfo& info : run_.report.frames(table_)) {
      for (size_t row = 0; row < info.rows; ++row) {
        const int64_t key = info.merged->column(0)[row];
        if (!is_chosen(key)) continue;
        std::vector<Cell> cells;
        for (size_t position = 0; position < table_.columns.size(); ++position) {
          cells.push_back(cell_of(*info.merged, position, row));
        }
        if (samples) samples->append_cells(key, cells);
        result.add_row(cells);
      }
    }
    if (result.size() == 0) return run_.write_empty(head_, !run_.report.frames(table_).empty());
    result.send_to(run_.sink);
  }

 private:
  bool is_chosen(int64_t key) const {
    const Filter& filter = run_.request.filter;
    const Type type = table_.columns[0].type;
    return (type != Type::kDevice || filter.keeps_device(key)) && (type != Type::kProcess || filter.keeps_process(key));
  }

  StatsRun& run_;
  const Table& table_;
  TableHead head_;
};

}  // namespace

std::unique_ptr<Section> devices_section(StatsRun& run) {
  return std::make_unique<DefinitionSection>(run, Devices::kTable, TableHead{"devices", "Devices", {}, true});
}

std::unique_ptr<Section> processes_section(StatsRun& run) {
  auto section = std::make_unique<DefinitionSection>(run, Processes::kTable, TableHead{"processes", "Processes"});
  section->show_first({Processes::process, Processes::pid, Processes::command, Processes::ending});
  return section;
}

std::unique_ptr<Section> run_section(StatsRun& run) {
  return std::make_unique<DefinitionSection>(run, Recordings::kTable, TableHead{"run", "Run", {}, true});
}

std::unique_ptr<Section> tags_section(StatsRun& run) {
  return std::make_unique<DefinitionSection>(run, Tags::kTable, TableHead{"tags", "Tags"});
}

}  // namespace warpglass::analysis
