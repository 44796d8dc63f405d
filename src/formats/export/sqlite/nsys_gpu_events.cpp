#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/demangle.h"
#include "formats/export/sqlite/nsys.h"
#include "report/format.h"

namespace warpglass::exporter {
namespace {

using namespace report;

// clang-format off
constexpr auto kCopyKinds = std::to_array<Enumerator>({
    {0, "", "UNKNOWN", "Unknown"}, {1, "HtoD", "HTOD", "Host-to-Device"}, {2, "DtoH", "DTOH", "Device-to-Host"},
    {8, "DtoD", "DTOD", "Device-to-Device"}, {9, "HtoH", "HTOH", "Host-to-Host"}, {10, "PtoP", "PTOP", "Peer-to-Peer"},
    {11, "unified HtoD", "UVM_HTOD", "Unified Host-to-Device"}, {12, "unified DtoH", "UVM_DTOH", "Unified Device-to-Host"},
    {13, "unified DtoD", "UVM_DTOD", "Unified Device-to-Device"}});
constexpr auto kMemoryKinds = std::to_array<Enumerator>({
    {7, "", "UNKNOWN", "Unknown"}, {0, "pageable", "PAGEABLE", "Pageable"}, {1, "pinned", "PINNED", "Pinned"},
    {2, "device", "DEVICE", "Device"}, {3, "array", "ARRAY", "Array"}, {4, "managed", "MANAGED", "Managed"}});
constexpr auto kSyncTypes = std::to_array<Enumerator>({
    {0, "", "UNKNOWN", "Unknown"}, {1, "event", "EVENT_SYNCHRONIZE", "Event sync"},
    {2, "stream_wait", "STREAM_WAIT_EVENT", "Stream wait sync"}, {3, "stream", "STREAM_SYNCHRONIZE", "Stream sync"},
    {4, "context", "CONTEXT_SYNCHRONIZE", "Context sync"}});
constexpr auto kMigrationCauses = std::to_array<Enumerator>({
    {0, ""}, {1, "user"}, {2, "coherence"}, {3, "prefetch"}, {4, "eviction"}, {5, "access_counters"}});
// clang-format on

// The first value stands for any word that is not there.
int64_t id_of(std::span<const Enumerator> values, std::string_view word) {
  const auto found = std::ranges::find(values, word, &Enumerator::word);
  return found == values.end() ? values.front().id : found->id;
}

// A table of events in streams, which all start with the same columns.
class StreamTable {
 public:
  StreamTable(NsysExport& out, std::string_view kind, std::string_view more_columns)
      : out_(out),
        rows_(out.database().create(
            fmt::format("CUPTI_ACTIVITY_KIND_{}", kind),
            fmt::format("start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER, greenContextId INTEGER, "
                        "streamId INTEGER, correlationId INTEGER, globalPid INTEGER, {}",
                        more_columns))) {}

  template <class Row>
  void insert(const Row& row, std::initializer_list<Value> more) {
    rows_.bind({row.start_ns, row.end_ns, row.device, row.context, kNull, row.stream, row.correlation,
                out_.global_id(row.process)});
    rows_.insert(more);
  }

 private:
  NsysExport& out_;
  Inserter rows_;
};

// A node's id holds its graph's in the upper half.
template <class Row>
int64_t node_id(const Row& row) {
  return row.graph_node == kNull ? kNull : std::max<int64_t>(row.graph, 0) << 32 | row.graph_node;
}

void write_kernels(NsysExport& out) {
  StreamTable kernels(
      out, "KERNEL",
      "demangledName INTEGER, shortName INTEGER, mangledName INTEGER, launchType INTEGER, cacheConfig INTEGER, "
      "registersPerThread INTEGER, gridX INTEGER, gridY INTEGER, gridZ INTEGER, blockX INTEGER, blockY INTEGER, "
      "blockZ INTEGER, staticSharedMemory INTEGER, dynamicSharedMemory INTEGER, localMemoryPerThread INTEGER, "
      "localMemoryTotal INTEGER, gridId INTEGER, sharedMemoryExecuted INTEGER, graphNodeId INTEGER, graphId INTEGER, "
      "clusterX INTEGER, clusterY INTEGER, clusterZ INTEGER, measured INTEGER");
  std::map<int64_t, int64_t> short_names;  // of the names met lately
  out.for_each<Kernels>([&](const Kernels::Row& row) {
    constexpr size_t kMostRemembered = 100'000;
    if (short_names.size() == kMostRemembered) short_names.clear();
    const int64_t name = out.string_id(row.name);
    const auto [shortened, is_new] = short_names.try_emplace(name);
    if (is_new) shortened->second = out.string_id(function_of(row.name));
    // Where only the sum is known, it all counts as static.
    const int64_t dynamic = row.shared_bytes == kNull ? kNull : std::max<int64_t>(row.dynamic_shared_bytes, 0);
    kernels.insert(row, {name,
                         shortened->second,
                         is_null(row.mangled_name) ? name : out.string_id(row.mangled_name),
                         row.cooperative == kNull ? kNull : (row.cooperative == 0 ? 1 : 2),
                         kNull,
                         row.registers,
                         row.grid_x,
                         row.grid_y,
                         row.grid_z,
                         row.block_x,
                         row.block_y,
                         row.block_z,
                         dynamic == kNull ? kNull : wrapping_subtract(row.shared_bytes, dynamic),
                         dynamic,
                         row.local_bytes,
                         kNull,
                         row.id,
                         row.shared_config_bytes,
                         node_id(row),
                         row.graph,
                         row.cluster_x,
                         row.cluster_y,
                         row.cluster_z,
                         row.measured});
  });
}

void write_copies(NsysExport& out) {
  StreamTable copies(out, "MEMCPY",
                     "bytes INTEGER, copyKind INTEGER, srcKind INTEGER, dstKind INTEGER, srcDeviceId INTEGER, "
                     "dstDeviceId INTEGER, migrationCause INTEGER, graphNodeId INTEGER, virtualAddress INTEGER");
  out.for_each<Copies>([&](const Copies::Row& row) {
    copies.insert(row, {row.bytes, id_of(kCopyKinds, row.direction), id_of(kMemoryKinds, row.source_memory),
                        id_of(kMemoryKinds, row.destination_memory), row.source_device, row.destination_device, kNull,
                        node_id(row), kNull});
  });
  const int64_t managed = id_of(kMemoryKinds, "managed");
  out.for_each<Migrations>([&](const Migrations::Row& row) {
    copies.insert(
        Copies::Row{.start_ns = row.start_ns, .end_ns = row.end_ns, .process = row.process, .device = row.device},
        {row.bytes, id_of(kCopyKinds, fmt::format("unified {}", row.direction)), managed, managed, kNull, kNull,
         id_of(kMigrationCauses, row.cause), kNull, row.address});
  });
}

void write_other_work(NsysExport& out) {
  StreamTable memsets(out, "MEMSET", "value INTEGER, bytes INTEGER, graphNodeId INTEGER, memKind INTEGER");
  out.for_each<Memsets>([&](const Memsets::Row& row) {
    memsets.insert(row, {row.value, row.bytes, node_id(row), id_of(kMemoryKinds, row.memory)});
  });
  StreamTable graphs(out, "GRAPH_TRACE", "graphId INTEGER, graphExecId INTEGER");
  out.for_each<GraphLaunches>([&](const GraphLaunches::Row& row) {
    if (row.nodes == kNull) graphs.insert(row, {row.graph, row.graph});
  });
}

void write_waits(NsysExport& out) {
  StreamTable syncs(out, "SYNCHRONIZATION", "syncType INTEGER, eventId INTEGER, eventSyncId INTEGER");
  out.for_each<Syncs>(
      [&](const Syncs::Row& row) { syncs.insert(row, {id_of(kSyncTypes, row.kind), row.event, row.event_record}); });
  Inserter records = out.database().create("CUPTI_ACTIVITY_KIND_CUDA_EVENT",
                                           "deviceId INTEGER, contextId INTEGER, streamId INTEGER, correlationId "
                                           "INTEGER, globalPid INTEGER, eventId INTEGER, eventSyncId INTEGER");
  out.for_each<EventRecords>([&](const EventRecords::Row& row) {
    records.insert({row.device, row.context, row.stream, row.correlation, out.global_id(row.process), row.event,
                    row.event_record});
  });
}

void write_allocations(NsysExport& out) {
  Inserter rows = out.database().create("CUDA_GPU_MEMORY_USAGE_EVENTS",
                                        "start INTEGER, globalPid INTEGER, deviceId INTEGER, address INTEGER, bytes "
                                        "INTEGER, memKind INTEGER, memoryOperationType INTEGER, correlationId INTEGER");
  out.for_each<Allocations>([&](const Allocations::Row& row) {
    const bool frees = row.operation == "free" || row.operation == "released";
    rows.insert({row.start_ns, out.global_id(row.process), row.device, row.address, row.bytes,
                 id_of(kMemoryKinds, row.memory), frees ? 1 : 0, row.correlation});
  });
}

}  // namespace

void write_nsys_gpu_events(NsysExport& out) {
  out.write_enum("ENUM_CUDA_MEMCPY_OPER", "CUDA_MEMCPY_KIND_", kCopyKinds);
  out.write_enum("ENUM_CUDA_MEM_KIND", "CUDA_MEMOPR_MEMORY_KIND_", kMemoryKinds);
  out.write_enum("ENUM_CUPTI_SYNC_TYPE", "CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_", kSyncTypes);
  write_kernels(out);
  write_copies(out);
  write_other_work(out);
  write_waits(out);
  write_allocations(out);
}

}  // namespace warpglass::exporter
