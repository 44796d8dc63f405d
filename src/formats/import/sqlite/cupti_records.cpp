#include "formats/import/sqlite/cupti_records.h"

#include "formats/import/importers.h"

namespace warpglass::importer {

using namespace report;

Kernels::Row kernel_record(const Record& record) {
  auto row = stream_record<Kernels::Row>(record);
  row.grid_x = record.integer("gridX");
  row.grid_y = record.integer("gridY");
  row.grid_z = record.integer("gridZ");
  row.block_x = record.integer("blockX");
  row.block_y = record.integer("blockY");
  row.block_z = record.integer("blockZ");
  row.registers = record.integer("registersPerThread");
  row.dynamic_shared_bytes = record.integer("dynamicSharedMemory");
  row.shared_bytes = sum_or_null(record.integer("staticSharedMemory"), row.dynamic_shared_bytes);
  row.shared_config_bytes = record.integer("sharedMemoryExecuted");
  row.local_bytes = record.integer("localMemoryPerThread");
  row.cluster_x = record.integer("clusterX");
  row.cluster_y = record.integer("clusterY");
  row.cluster_z = record.integer("clusterZ");
  return row;
}

std::string_view memory_in(const Record& record, std::string_view column, int64_t first_kind) {
  return memory_kind(sum_or_null(record.integer(column), 1 - first_kind));
}

Copies::Row copy_record(const Record& record, int64_t first_kind) {
  auto row = stream_record<Copies::Row>(record);
  row.direction = copy_direction(record.integer("copyKind"));
  row.bytes = record.integer("bytes");
  row.source_memory = memory_in(record, "srcKind", first_kind);
  row.destination_memory = memory_in(record, "dstKind", first_kind);
  return row;
}

Memsets::Row memset_record(const Record& record) {
  auto row = stream_record<Memsets::Row>(record);
  row.bytes = record.integer("bytes");
  row.value = record.integer("value");
  return row;
}

bool import_database(ByteStream& stream, RunBuilder& run) {
  Database database(run.input().path, stream);
  return import_nvprof(database, run) || import_nsys(database, run);
}

}  // namespace warpglass::importer
