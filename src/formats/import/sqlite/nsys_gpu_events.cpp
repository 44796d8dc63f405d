#include "formats/import/sqlite/nsys.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr int64_t kPageable = 0;
constexpr int64_t kFirstUnifiedCopy = 11;

template <class Row>
void add(NsysFile& file, const Record& record, Row row) {
  if (record.integer("globalPid") != kNull) row.process = file.process(record.integer("globalPid"));
  row.device = file.device(record);
  file.run.add(row);
}

void add_kernel(NsysFile& file, const Record& record) {
  Kernels::Row row = kernel_record(record);
  row.mangled_name = file.strings(record, "mangledName");
  row.name = file.strings(record, "demangledName");
  if (is_null(row.name)) row.name = is_null(row.mangled_name) ? file.strings(record, "shortName") : row.mangled_name;
  if (const int64_t type = record.integer("launchType"); type > 0) row.cooperative = type > 1 ? 1 : 0;
  row.measured = record.integer("measured");
  add(file, record, row);
}

void add_copy(NsysFile& file, const Record& record) {
  Copies::Row row = copy_record(record, kPageable);
  if (const int64_t kind = record.integer("copyKind"); kind >= kFirstUnifiedCopy) {
    return add(file, record,
               Migrations::Row{row.start_ns, row.end_ns,
                               word_at(kind - kFirstUnifiedCopy + 1, {"HtoD", "DtoH", "DtoD"}), row.bytes,
                               record.integer("virtualAddress"), migration_cause(record.integer("migrationCause"))});
  }
  if (row.direction == "PtoP") {
    row.source_device = file.device(record, "srcDeviceId");
    row.destination_device = file.device(record, "dstDeviceId");
  }
  add(file, record, row);
}

void add_waits(NsysFile& file) {
  file.database.for_each_span("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", [&](const Record& record) {
    auto row = stream_record<Syncs::Row>(record);
    row.kind = sync_kind(record.integer("syncType"));
    row.event = id_or_null(record.integer("eventId"));
    if (row.event != kNull) row.event_record = id_or_null(record.integer("eventSyncId"));
    add(file, record, row);
  });
  file.database.for_each("CUPTI_ACTIVITY_KIND_CUDA_EVENT", [&](const Record& record) {
    auto row = stream_record<EventRecords::Row>(record);
    row.event = id_or_null(record.integer("eventId"));
    row.event_record = id_or_null(record.integer("eventSyncId"));
    add(file, record, row);
  });
}

void add_allocations(NsysFile& file) {
  std::map<std::pair<int64_t, int64_t>, int64_t> live;  // by globalPid and deviceId
  const auto add_one = [&](const Record& record) {
    const bool frees = record.integer("memoryOperationType") == 1;
    Allocations::Row row{record.integer("start"), frees ? "free" : "allocate", memory_in(record, "memKind", kPageable),
                         record.integer("bytes"), record.integer("address")};
    row.correlation = id_or_null(record.integer("correlationId"));
    int64_t& held = live[{record.integer("globalPid"), record.integer("deviceId")}];
    if ((row.memory == "device" || row.memory == "array") && row.bytes > 0) {
      held = std::max<int64_t>(sum_or_null(held, frees ? -row.bytes : row.bytes), 0);
    }
    row.live_bytes = held;
    add(file, record, row);
  };
  constexpr std::string_view kTable = "CUDA_GPU_MEMORY_USAGE_EVENTS";
  if (file.database.has_column(kTable, "start")) file.database.for_each(kTable, add_one, "ORDER BY start");
}

void add_page_faults(NsysFile& file) {
  file.database.for_each("CUDA_UM_CPU_PAGE_FAULT_EVENTS", [&](const Record& record) {
    add(file, record,
        PageFaults::Row{record.integer("start"), record.integer("start"), "cpu", 1, record.integer("address")});
  });
  file.database.for_each_span("CUDA_UM_GPU_PAGE_FAULT_EVENTS", [&](const Record& record) {
    add(file, record,
        PageFaults::Row{record.integer("start"), record.integer("end"), "gpu", record.integer("numberOfPageFaults"),
                        record.integer("address"), fault_access(record.integer("faultAccessType"))});
  });
}

}  // namespace

void add_nsys_gpu_events(NsysFile& file) {
  Database& database = file.database;
  database.for_each_span("CUPTI_ACTIVITY_KIND_KERNEL", [&](const Record& record) { add_kernel(file, record); });
  database.for_each_span("CUPTI_ACTIVITY_KIND_MEMCPY", [&](const Record& record) { add_copy(file, record); });
  database.for_each_span("CUPTI_ACTIVITY_KIND_MEMSET", [&](const Record& record) {
    Memsets::Row row = memset_record(record);
    row.memory = memory_in(record, "memKind", kPageable);
    add(file, record, row);
  });
  database.for_each_span("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", [&](const Record& record) {
    auto row = stream_record<GraphLaunches::Row>(record);
    row.graph = record.integer(record.has("graphExecId") ? "graphExecId" : "graphId");
    add(file, record, row);
  });
  add_waits(file);
  add_allocations(file);
  add_page_faults(file);
}

}  // namespace warpglass::importer
