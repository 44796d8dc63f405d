// The columns that nvprof and Nsight Systems both take from CUPTI's records, under the same names.
#pragma once

#include "formats/import/cuda_words.h"
#include "formats/import/sqlite/database.h"

namespace warpglass::importer {

// Each is without its process and device.
template <class Row>
Row stream_record(const Record& record) {
  Row row;
  row.start_ns = record.integer("start");
  if constexpr (requires { row.end_ns; }) row.end_ns = record.integer("end");
  row.context = id_or_null(record.integer("contextId"));
  row.stream = id_or_null(record.integer("streamId"));
  row.correlation = id_or_null(record.integer("correlationId"));
  if constexpr (requires { row.graph_node; }) {
    // A node's id holds its graph's in the upper half.
    const int64_t node = record.integer("graphNodeId");
    const int64_t graph = std::max(record.integer("graphId"), node >> 32);
    if (graph > 0) row.graph = graph;
    if (node > 0 || (node == 0 && graph > 0)) row.graph_node = node & 0xffffffff;
  }
  return row;
}

report::Kernels::Row kernel_record(const Record& record);
// `first_kind` is the number that the file has for pageable memory.
report::Copies::Row copy_record(const Record& record, int64_t first_kind);
report::Memsets::Row memset_record(const Record& record);
std::string_view memory_in(const Record& record, std::string_view column, int64_t first_kind);

// Each takes the file's tables, and adds nothing if they are not its own.
bool import_nsys(Database& database, RunBuilder& run);
bool import_nvprof(Database& database, RunBuilder& run);

}  // namespace warpglass::importer
