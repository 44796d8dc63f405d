#include <algorithm>
#include <array>
#include <map>

#include "analysis/occupancy.h"
#include "analysis/stats/grouped_section.h"

namespace warpglass::analysis {
namespace {

using namespace report;

// The key, after the name.
struct KeyPart {
  Kernels::Position position;
  int64_t Kernels::Row::* field;
  std::string_view heading;  // not shown to people if empty
};
constexpr auto kKeyParts = std::to_array<KeyPart>({
    {Kernels::class_, &Kernels::Row::class_, ""},
    {Kernels::device, &Kernels::Row::device, ""},
    {Kernels::grid_x, &Kernels::Row::grid_x, ""},
    {Kernels::grid_y, &Kernels::Row::grid_y, ""},
    {Kernels::grid_z, &Kernels::Row::grid_z, ""},
    {Kernels::block_x, &Kernels::Row::block_x, ""},
    {Kernels::block_y, &Kernels::Row::block_y, ""},
    {Kernels::block_z, &Kernels::Row::block_z, ""},
    {Kernels::registers, &Kernels::Row::registers, "Regs"},
    {Kernels::shared_bytes, &Kernels::Row::shared_bytes, "Shared"},
    {Kernels::shared_config_bytes, &Kernels::Row::shared_config_bytes, ""},
});

Kernels::Row kernel_of(std::span<const Cell> key) {
  Kernels::Row kernel;
  for (size_t i = 0; i < kKeyParts.size(); ++i) {
    if (const auto* value = std::get_if<int64_t>(&key[i + 1])) kernel.*kKeyParts[i].field = *value;
  }
  return kernel;
}

Cell volume(int64_t x, int64_t y, int64_t z) {
  const auto possible = [](int64_t side) { return side >= 0 && side >> 32 == 0; };
  return possible(x) && possible(y) && possible(z) ? total_cell(Total{x} * y * z) : Cell();
}

class OccupancyCells {
 public:
  explicit OccupancyCells(const Report& report) {
    for (const Devices::Row& device : report.rows<Devices>()) devices_[device.device] = device;
  }

  static std::vector<ResultColumn> columns() {
    return {{"occupancy", Unit::kShare, "Occupancy"},
            {"limiter", Unit::kPlain, "Limiter"},
            {"block_threads", Unit::kCount, "Threads", Shown::kIfRoom},
            {"grid_blocks", Unit::kCount, "Blocks", Shown::kIfRoom},
            {"blocks_per_sm", Unit::kCount, "Blocks/SM", Shown::kIfRoom},
            {"warps_per_sm", Unit::kCount, "", Shown::kNever}};
  }

  void operator()(const Grouping::Row& /*row*/, std::vector<Cell>& cells) {
    const Kernels::Row kernel = kernel_of(cells);
    const Cell threads = volume(kernel.block_x, kernel.block_y, kernel.block_z);
    const Cell blocks = volume(kernel.grid_x, kernel.grid_y, kernel.grid_z);
    last_ = theoretical_occupancy(devices_[kernel.device], kernel);
    if (last_) {
      cells.insert(cells.end(),
                   {last_->share, last_->limiter, threads, blocks, last_->blocks_per_sm, last_->warps_per_sm});
    } else {
      cells.insert(cells.end(), {Cell(), Cell(), threads, blocks, Cell(), Cell()});
    }
  }

 private:
  std::map<int64_t, Devices::Row> devices_;
  std::optional<Occupancy> last_;  // holds the text of the last row
};

}  // namespace

std::unique_ptr<Section> occupancy_section(StatsRun& run) {
  GroupedReport described{.name = "occupancy",
                          .title = "Theoretical occupancy, by launch class",
                          .by = {&Kernels::kTable, {Kernels::name}},
                          .key_columns = {{"name", Unit::kSymbol, "Kernel"}},
                          .extra_columns = OccupancyCells::columns(),
                          .extra_cells = OccupancyCells(run.report),
                          .omits_whole_graphs = true,
                          .count_and_share = Shown::kIfRoom,
                          .spread = Shown::kNever,
                          .note = "Computed from the launch configuration: an upper limit, not a measurement."};
  for (const KeyPart& part : kKeyParts) {
    ResultColumn column =
        result_column(Kernels::kColumns[part.position], part.heading.empty() ? Shown::kNever : Shown::kIfRoom);
    column.heading = part.heading;
    described.by.keys.push_back(part.position);
    described.key_columns.push_back(std::move(column));
  }
  return grouped_section(run, std::move(described));
}

}  // namespace warpglass::analysis
