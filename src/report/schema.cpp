#include "report/schema.h"

#include <array>

#include "report/tables.h"

namespace warpglass::report {

std::span<const Table* const> all_tables() {
  static constexpr std::array kTables = {
      &Kernels::kTable,    &Copies::kTable,       &Memsets::kTable,       &GraphLaunches::kTable,
      &ApiCalls::kTable,   &Ranges::kTable,       &GpuRanges::kTable,     &Marks::kTable,
      &Syncs::kTable,      &EventRecords::kTable, &Allocations::kTable,   &Migrations::kTable,
      &PageFaults::kTable, &ModuleLoads::kTable,  &GpuSamples::kTable,    &Overhead::kTable,
      &Windows::kTable,    &Clocks::kTable,       &Recordings::kTable,    &Tags::kTable,
      &Processes::kTable,  &Threads::kTable,      &ResourceNames::kTable, &Devices::kTable,
      &Notes::kTable,      &Messages::kTable,     &LaunchMetrics::kTable, &KernelMetrics::kTable,
      &SourceLines::kTable};
  return kTables;
}

const Table* find_table(uint16_t id) {
  for (const Table* table : all_tables()) {
    if (table->id == id) return table;
  }
  return nullptr;
}

}  // namespace warpglass::report
