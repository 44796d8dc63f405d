// GPU time by PyTorch's operators and modules.
#include <map>

#include "analysis/cpu/arithmetic_peaks.h"
#include "analysis/cpu/reports.h"
#include "analysis/group_key.h"
#include "analysis/stats/grouped_section.h"
#include "base/units.h"
#include "report/cpu_tables.h"

namespace warpglass::analysis {
namespace {

using namespace report;

std::unique_ptr<Section> gpu_time_by(StatsRun& run, GroupedReport described) {
  described.by.table = &GpuOperators::kTable;
  described.by.measure = GpuOperators::busy_ns;
  described.measure_is_time = true;
  return grouped_section(run, std::move(described));
}

class FlopsSection : public Section {
 public:
  explicit FlopsSection(StatsRun& run) : run_(run), grouping_(group_by(), run.key_bytes, run.median_budget) {
    for (const Devices::Row& device : run.report.rows<Devices>()) devices_[device.device] = device;
  }

  std::vector<Accumulator*> accumulators() override { return {&grouping_}; }

  void write() override {
    std::vector<Grouping::Row> rows = grouping_.take_rows(0);
    std::ranges::stable_sort(rows, std::greater(), [](const Grouping::Row& row) { return row.sums[0]; });
    ResultTable table(head());
    for (const Grouping::Row& row : rows) table.add_row(cells_of(row));
    table.add_note(
        "FLOP are derived from the shapes, not counted. The peak is that of dense matrices of the type, at the GPU's "
        "highest clock.");
    if (grouping_.folded())
      table.add_note("There were too many shapes to keep: those with the fewest FLOP are left out.");
    write_ranked(run_, table, has_operators(run_.report), "--trace torch");
  }

 private:
  enum KeyPart : uint8_t { kName, kShapes, kPrecision, kDevice };

  static GroupBy group_by() {
    return {&GpuOperators::kTable,
            {GpuOperators::name, GpuOperators::shapes, GpuOperators::precision, GpuOperators::device},
            GpuOperators::derived_flop,
            {GpuOperators::busy_ns}};
  }

  static TableHead head() {
    return {"flops",
            "Matrix products and attention, with derived FLOP/s",
            {{"name", Unit::kName, "Operator"},
             {"shapes", Unit::kName, "Shapes"},
             {"precision", Unit::kPlain, "Type", Shown::kIfRoom},
             {"device", Unit::kPlain, "", Shown::kNever},
             {"count", Unit::kCount, "Count", Shown::kIfRoom},
             {"total_ns", Unit::kDuration, "Total"},
             {"derived_flop", Unit::kCount, "", Shown::kNever},
             {"derived_flops", Unit::kFlops, "Rate"},
             {"derived_share_of_peak", Unit::kShare, "Of peak"},
             {"peak_flops", Unit::kFlops, "", Shown::kNever}}};
  }

  std::vector<Cell> cells_of(const Grouping::Row& row) {
    std::vector<Cell> cells = decode_key(row.key);
    const auto* precision = std::get_if<std::string_view>(&cells[kPrecision]);
    const auto* device = std::get_if<int64_t>(&cells[kDevice]);
    const std::optional<double> peak =
        precision != nullptr && device != nullptr ? peak_matrix_flops(devices_[*device], *precision) : std::nullopt;
    const Total flop = row.moments.total;
    const Total ns = row.sums[0];
    cells.insert(cells.end(), {row.moments.count, total_cell(ns), total_cell(flop), ratio_cell(flop, ns, kSecond),
                               peak ? ratio_cell(flop, ns, kSecond / *peak) : Cell(), peak ? Cell(*peak) : Cell()});
    return cells;
  }

  StatsRun& run_;
  Grouping grouping_;
  std::map<int64_t, Devices::Row> devices_;
};

}  // namespace

std::unique_ptr<Section> operators_section(StatsRun& run) {
  return gpu_time_by(run, {.name = "operators",
                           .title = "GPU time by operator",
                           .by = {.keys = {GpuOperators::name}},
                           .key_columns = {{"name", Unit::kName, "Operator"}}});
}

std::unique_ptr<Section> modules_section(StatsRun& run) {
  return gpu_time_by(run, {.name = "modules",
                           .title = "GPU time by innermost module, forward and backward",
                           .by = {.keys = {GpuOperators::module, GpuOperators::module_class}},
                           .key_columns = {{"module", Unit::kName, "Module"}, {"class", Unit::kName, "Class"}}});
}

std::unique_ptr<Section> flops_section(StatsRun& run) { return std::make_unique<FlopsSection>(run); }

}  // namespace warpglass::analysis
