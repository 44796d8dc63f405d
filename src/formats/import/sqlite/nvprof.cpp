// The database that `nvprof -o` writes: CUPTI's records as they are, for one process, with times since 1970.
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <map>

#include "base/uuid.h"
#include "formats/import/sqlite/cupti_records.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr int64_t kPageable = 1;

// CUPTI's numbers.
constexpr int64_t kProcessObject = 1;
constexpr int64_t kThreadObject = 2;
constexpr int64_t kInstantMarker = 1;
constexpr int64_t kStartMarker = 2;

std::string function_name(std::string_view api, int64_t id) {
  struct Function {
    std::string_view api;
    int64_t id;
    std::string_view name;
  };
  // From CUPTI's headers, if the build had them.
  static constexpr auto kFunctions = std::to_array<Function>({
      {},
#include "cupti_call_names.inc"
  });
  static const auto kNames = [] {
    std::map<std::pair<std::string_view, int64_t>, std::string_view> names;
    for (const Function& function : kFunctions) names[{function.api, function.id}] = function.name;
    return names;
  }();
  const auto found = kNames.find({api, id});
  return found != kNames.end() ? std::string(found->second) : fmt::format("{} call {}", lower_case(api), id);
}

// An `objectId` is a process's id and then a thread's.
int64_t thread_in(const Record& record) {
  const std::string_view object = record.text("objectId");
  uint32_t thread = 0;
  if (record.integer("objectKind") != kThreadObject || object.size() < 2 * sizeof thread) return kNull;
  std::memcpy(&thread, object.data() + sizeof thread, sizeof thread);
  return thread;
}

class NvprofImporter {
 public:
  NvprofImporter(Database& database, RunBuilder& run)
      : database_(database), run_(run), strings_(database, "StringTable", "_id_"), process_(run.add_process()) {}

  void read() {
    database_.for_each(table("DEVICE"), [&](const Record& record) { describe_gpu(record); });
    database_.for_each(table("CONTEXT"), [&](const Record& record) {
      context_devices_[record.integer("contextId")] = record.integer("deviceId");
    });
    add_gpu_work();
    add_waits();
    for (const char* api : {"RUNTIME", "DRIVER"}) {
      database_.for_each_span(table(api), [&](const Record& record) { add_call(api, record); });
    }
    database_.for_each_span(table("UNIFIED_MEMORY_COUNTER"), [&](const Record& record) { add_unified_memory(record); });
    database_.for_each_span(table("OVERHEAD"), [&](const Record& record) { add_overhead_record(record); });
    add_markers();
    database_.for_each(table("NAME"), [&](const Record& record) { add_name(record); });
    if (database_.has(table("METRIC")) && database_.select(table("METRIC")).next()) {
      run_.note("metrics_not_imported",
                run_.input().path +
                    " has metrics under numbers that only nvprof knows; for those, open the output of `nvprof -i FILE "
                    "--csv`");
    }
  }

 private:
  static std::string table(std::string_view kind) { return "CUPTI_ACTIVITY_KIND_" + std::string(kind); }

  template <class Row>
  void add(const Record& record, Row row) {
    const bool by_context = !record.has("deviceId") && context_devices_.contains(row.context);
    row.device = run_.device(by_context ? context_devices_[row.context] : record.integer("deviceId"));
    row.process = process_.process;
    if (row.start_ns == 0) row.start_ns = kNull;  // CUPTI could not time it
    run_.add(row);
  }

  void describe_gpu(const Record& gpu) {
    Devices::Row& row = run_.describe_device(gpu.integer("id"));
    if (std::array<uint8_t, 16> uuid{}; gpu.text("uuid").size() == uuid.size()) {
      std::memcpy(uuid.data(), gpu.text("uuid").data(), uuid.size());
      row.uuid = run_.keep(gpu_uuid_text(uuid));
    }
    row.name = run_.keep(strings_(gpu, "name"));
    row.compute_major = gpu.integer("computeCapabilityMajor");
    row.compute_minor = gpu.integer("computeCapabilityMinor");
    row.sm_count = gpu.integer("numMultiprocessors");
    row.memory_bytes = gpu.integer("globalMemorySize");
    row.l2_bytes = gpu.integer("l2CacheSize");
    row.sm_clock_khz = gpu.integer("coreClockRate");
    row.peak_memory_bytes_per_s = product_or_null(gpu.integer("globalMemoryBandwidth"), 1000);
    row.warp_size = gpu.integer("numThreadsPerWarp");
    row.max_threads_per_sm = product_or_null(gpu.integer("maxWarpsPerMultiprocessor"), row.warp_size);
    row.max_blocks_per_sm = gpu.integer("maxBlocksPerMultiprocessor");
    row.max_threads_per_block = gpu.integer("maxThreadsPerBlock");
    row.registers_per_sm = gpu.integer("maxRegistersPerMultiprocessor");
    row.registers_per_block = gpu.integer("maxRegistersPerBlock");
    row.shared_bytes_per_sm = gpu.integer("maxSharedMemoryPerMultiprocessor");
  }

  void add_gpu_work() {
    for (const char* kind : {"CONCURRENT_KERNEL", "KERNEL", "CDP_KERNEL"}) {
      database_.for_each_span(table(kind), [&](const Record& record) {
        Kernels::Row row = kernel_record(record);
        row.name = strings_(record, "name");
        if (const int64_t type = record.integer("launchType"); type != kNull) row.cooperative = type > 0 ? 1 : 0;
        add(record, row);
      });
    }
    for (const char* kind : {"MEMCPY", "MEMCPY2"}) {
      database_.for_each_span(table(kind), [&](const Record& record) {
        Copies::Row row = copy_record(record, kPageable);
        row.source_device = run_.device(record.integer("srcDeviceId"));
        row.destination_device = run_.device(record.integer("dstDeviceId"));
        add(record, row);
      });
    }
    database_.for_each_span(table("MEMSET"), [&](const Record& record) {
      Memsets::Row row = memset_record(record);
      row.memory = memory_in(record, "memoryKind", kPageable);
      add(record, row);
    });
  }

  void add_waits() {
    database_.for_each_span(table("SYNCHRONIZATION"), [&](const Record& record) {
      auto row = stream_record<Syncs::Row>(record);
      row.kind = sync_kind(record.integer("type"));
      row.event = id_or_null(record.integer("cudaEventId"));
      add(record, row);
    });
    database_.for_each(table("CUDA_EVENT"), [&](const Record& record) {
      auto row = stream_record<EventRecords::Row>(record);
      row.event = id_or_null(record.integer("eventId"));
      add(record, row);
    });
  }

  void add_call(std::string_view api, const Record& record) {
    const std::string name = function_name(api, record.integer("cbid"));
    ApiCalls::Row row = api_call(name, time_in(record, "start"), record.integer("end"));
    row.api = api == "DRIVER" ? "driver" : "runtime";
    row.process = process_.process;
    if (const int64_t thread = record.integer("threadId"); thread != kNull) row.thread = thread & 0xffffffff;
    row.correlation = id_or_null(record.integer("correlationId"));
    row.result = record.integer("returnValue");
    process_.pid = record.integer("processId");
    run_.add(row);
  }

  void add_unified_memory(const Record& record) {
    enum Counter : int64_t { kToDevice = 1, kToHost = 2, kCpuFault = 3, kGpuFault = 4, kBetweenDevices = 8 };
    const int64_t kind = record.integer("counterKind");
    const int64_t start = time_in(record, "start");
    const int64_t end = std::max(start, record.integer("end"));
    const auto device = [&](std::string_view column) { return run_.device(id_or_null(record.integer(column))); };
    if (kind == kToDevice || kind == kToHost || kind == kBetweenDevices) {
      run_.add(Migrations::Row{start, end, copy_direction(kind), record.integer("value"), record.integer("address"),
                               migration_cause(record.integer("flags")), process_.process,
                               device(kind == kToHost ? "srcId" : "dstId")});
    } else if (kind == kGpuFault) {
      run_.add(PageFaults::Row{start, end, "gpu", record.integer("value"), record.integer("address"),
                               fault_access(record.integer("flags")), process_.process, device("srcId")});
    } else if (kind == kCpuFault) {
      run_.add(PageFaults::Row{start, start, "cpu", 1, record.integer("address"), {}, process_.process});
    }
  }

  void add_overhead_record(const Record& record) {
    const int64_t kind = record.integer("overheadKind");
    add_overhead(run_, kind == 1 ? "compiler" : word_at(kind >> 16, {"flush", "instrumentation", "resource"}),
                 {time_in(record, "start"), record.integer("end"), {}, process_.process, thread_in(record)});
  }

  // A range is two rows with one id. They do not say whether it was pushed or started.
  void add_markers() {
    if (!database_.has_column(table("MARKER"), "timestamp")) return;
    database_.for_each(table("MARKER"), [&](const Record& record) {
      run_.cover(time_in(record, "timestamp"), record.integer("timestamp"));
    });
    const auto add_marker = [&](const Record& record) {
      const int64_t flags = std::max<int64_t>(record.integer("flags"), 0);
      if ((flags & (kInstantMarker | kStartMarker)) == 0) {
        if (open_ && open_id_ == record.integer("id")) end_range(record.integer("timestamp"), thread_in(record));
        return;
      }
      if (open_) end_range(kNull, open_->thread);
      const int64_t time = time_in(record, "timestamp");
      const std::string_view name = open_name_ = strings_(record, "name");
      const std::string_view domain =
          record.integer("domain") > 0 ? run_.keep(strings_(record, "domain")) : std::string_view();
      if ((flags & kInstantMarker) != 0)
        return run_.add(Marks::Row{time, name, process_.process, thread_in(record), domain});
      open_ = {kNull, kNull, time, kNull, name, "nvtx", process_.process, thread_in(record), domain};
      open_id_ = record.integer("id");
    };
    database_.for_each(table("MARKER"), add_marker, "ORDER BY id, flags & 4");
    if (open_) end_range(kNull, open_->thread);
  }

  void end_range(int64_t time, int64_t thread) {
    Ranges::Row row = *std::exchange(open_, std::nullopt);
    row.end_ns = time == kNull ? run_.input().last_ns : time;
    row.unfinished = time == kNull ? 1 : 0;
    if (thread != row.thread) {
      row.style = "start_end";
      row.end_thread = thread;
    }
    run_.add(row);
  }

  void add_name(const Record& record) {
    if (record.integer("objectKind") == kProcessObject) run_.input().command = run_.keep(strings_(record, "name"));
    if (thread_in(record) != kNull) run_.name_thread(process_.process, thread_in(record), strings_(record, "name"));
  }

  static int64_t time_in(const Record& record, std::string_view column) {
    return record.integer(column) == 0 ? kNull : record.integer(column);
  }

  Database& database_;
  RunBuilder& run_;
  Strings strings_;
  Processes::Row& process_;
  std::map<int64_t, int64_t> context_devices_;
  std::optional<Ranges::Row> open_;
  std::string open_name_;
  int64_t open_id_ = kNull;
};

}  // namespace

bool import_nvprof(Database& database, RunBuilder& run) {
  if (!database.has("StringTable") && !database.has_column("CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL", "_id_"))
    return false;
  run.input().format = "nvprof";
  run.input().producer = "nvprof";
  run.input().unix_ns = 0;
  NvprofImporter(database, run).read();
  return true;
}

}  // namespace warpglass::importer
