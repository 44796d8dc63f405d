#include "report/schema.h"

#include <array>

#include "report/check_tables.h"
#include "report/counter_tables.h"
#include "report/cpu_tables.h"
#include "report/import_tables.h"
#include "report/job_tables.h"
#include "report/launch_tables.h"
#include "report/rank_tables.h"
#include "report/region_tables.h"
#include "report/source_tables.h"
#include "report/tables.h"
#include "report/wait_tables.h"

namespace warpglass::report {

std::span<const Table* const> all_tables() {
  // clang-format off
  static constexpr std::array kTables = {
      &Kernels::kTable, &Copies::kTable, &Memsets::kTable, &GraphLaunches::kTable, &ApiCalls::kTable,
      &Ranges::kTable, &GpuRanges::kTable, &Marks::kTable, &Syncs::kTable, &EventRecords::kTable,
      &Allocations::kTable, &Migrations::kTable, &PageFaults::kTable, &ModuleLoads::kTable, &GpuSamples::kTable,
      &Overhead::kTable, &Windows::kTable, &Clocks::kTable, &Recordings::kTable, &Tags::kTable, &Processes::kTable,
      &Threads::kTable, &ResourceNames::kTable, &Devices::kTable, &Notes::kTable, &Messages::kTable,
      &Communicators::kTable, &JointCalls::kTable, &Completions::kTable,
      &MpiRanks::kTable, &Sends::kTable, &Receives::kTable, &JobParts::kTable, &ClockCorrections::kTable,
      &LaunchedProcesses::kTable,

      &Measurements::kTable, &LaunchMetrics::kTable, &KernelMetrics::kTable, &RequestedMetrics::kTable,
      &GpuMetrics::kTable,

      &SourceLines::kTable, &GpuFunctions::kTable, &Instructions::kTable, &InstructionStalls::kTable,
      &InlinedCalls::kTable, &PtxLines::kTable, &PcSampling::kTable, &CountedLaunches::kTable, &SourceFiles::kTable,
      &SourceText::kTable,

      &Checks::kTable, &CheckFindings::kTable, &CheckStacks::kTable, &CheckKernels::kTable, &CheckNotes::kTable,

      &Imports::kTable, &Collectives::kTable, &GpuAnnotations::kTable, &CounterSamples::kTable, &PrintedMetrics::kTable,
      &Stacks::kTable, &Locations::kTable, &CpuSamples::kTable, &GpuOperators::kTable, &MutedFunctions::kTable,
  };
  // clang-format on
  return kTables;
}

const Table* find_table(uint16_t id) {
  for (const Table* table : all_tables()) {
    if (table->id == id) return table;
  }
  return nullptr;
}

}  // namespace warpglass::report
