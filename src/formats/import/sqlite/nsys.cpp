#include "formats/import/sqlite/nsys.h"

#include <fmt/core.h>

#include <array>

#include "formats/import/io/decimal.h"
#include "formats/import/run/carried_warning.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr size_t kLongestQuote = 500;
constexpr auto kEventTables = std::to_array<std::string_view>(
    {"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMSET",
     "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS"});

std::string setting(Database& database, std::string_view table, std::string_view name) {
  std::string value;
  database.for_each(table, [&](const Record& record) {
    if (record.text("name") == name) value = record.text("value");
  });
  return value;
}

void describe_capture(Database& database, RunBuilder& run) {
  Input& input = run.input();
  input.format = "nsys";
  input.starts_at_zero = true;
  database.for_each("TARGET_INFO_SESSION_START_TIME",
                    [&](const Record& record) { input.unix_ns = record.integer("utcEpochNs"); });
  if (const std::string host = setting(database, "TARGET_INFO_SYSTEM_ENV", "Hostname"); !host.empty()) {
    input.host = run.keep(host);
  }
  for (const char* table : {"EXPORT_META_DATA", "META_DATA_EXPORT"}) {
    const std::string product = setting(database, table, "EXPORT_PRODUCT_NAME");
    if (!product.empty()) input.producer = run.keep(product + ' ' + setting(database, table, "EXPORT_PRODUCT_VERSION"));
  }
}

// Our own rows have a `code`. Of the many others, only those that tell of missing data are passed on.
void add_warning(RunBuilder& run, const Record& record) {
  const std::string_view text = record.text("text");
  if (record.has("code")) return carry_warning(run, record.text("code"), text, record.integer("incomplete") == 1);
  const int64_t severity = record.integer("severity");
  if (severity != conventions::nsys::kWarning && severity != conventions::nsys::kError) return;
  const std::string words = lower_case(text);
  const auto has = [&](const char* part) { return words.find(part) != std::string::npos; };
  if (has("not all ") || has(" lost") || has(" dropped")) {
    run.note("producer_lost_data", fmt::format("{} says: {}", run.input().path, text.substr(0, kLongestQuote)), true);
  }
}

}  // namespace

NsysFile::NsysFile(Database& opened, RunBuilder& builder)
    : database(opened), run(builder), strings(opened, "StringIds", "id") {
  database.for_each("TARGET_INFO_GPU", [&](const Record& gpu) { describe_gpu(gpu); });
  database.for_each("TARGET_INFO_CUDA_DEVICE", [&](const Record& record) {
    gpus_[{record.integer("pid"), record.integer("cudaId")}] = record.integer("gpuId");
  });
}

void NsysFile::describe_gpu(const Record& gpu) {
  if (gpu.integer("cuDevice") != kNull) gpus_[{kNull, gpu.integer("cuDevice")}] = gpu.integer("id");
  Devices::Row& row = run.describe_device(gpu.integer("id"));
  if (const std::string_view uuid = gpu.text("uuid"); !uuid.empty()) {
    row.uuid = run.keep(uuid.starts_with("GPU-") ? std::string(uuid) : "GPU-" + std::string(uuid));
  }
  row.name = run.keep(gpu.text("name"));
  row.pci_bus_id = run.keep(gpu.text("busLocation"));
  for (const auto& [name, column] : conventions::nsys::kGpuColumns) row.*column = gpu.integer(name);
  if (gpu.integer("clockRate") > 0) row.sm_clock_khz = gpu.integer("clockRate") / 1000;
  row.max_threads_per_sm = product_or_null(gpu.integer("maxWarpsPerSm"), row.warp_size);
  row.shared_bytes_per_block = std::max(row.shared_bytes_per_block, gpu.integer("maxShmemPerBlock"));
}

int64_t NsysFile::process(int64_t global_id) {
  if (global_id == kNull) return run.main_process();
  pids_.insert(pid_in(global_id));
  return run.process(pid_in(global_id)).process;
}

int64_t NsysFile::device(const Record& record, std::string_view column) {
  const int64_t ordinal = id_or_null(record.integer(column));
  auto found = gpus_.find({pid_in(record.integer("globalPid")), ordinal});
  if (found == gpus_.end()) found = gpus_.find({kNull, ordinal});
  return run.device(found == gpus_.end() ? ordinal : found->second, ordinal);
}

// These tables list every process of the host.
void NsysFile::finish() {
  const auto had_events = [&](int64_t global_id) { return pids_.contains(pid_in(global_id)); };
  database.for_each("PROCESSES", [&](const Record& record) {
    const int64_t id = record.integer("globalPid");
    if (had_events(id)) run.process(pid_in(id)).command = run.keep(record.text("name"));
  });
  database.for_each("ThreadNames", [&](const Record& record) {
    const int64_t id = record.integer("globalTid");
    if (had_events(id)) thread_names.try_emplace(id, strings(record, "nameId"));
  });
  constexpr std::string_view kRank = "MPI Rank ";
  for (const auto& [id, name] : thread_names) {
    if (!had_events(id)) continue;
    run.name_thread(process(id), thread_in(id), name);
    if (name.starts_with(kRank)) run.process(pid_in(id)).rank = parse_decimal(name.substr(kRank.size()));
  }
  database.for_each("MPI_RANKS", [&](const Record& record) {
    const int64_t id = record.integer("globalTid");
    if (had_events(id)) run.process(pid_in(id)).rank = record.integer("rank");
  });
  database.for_each("TARGET_INFO_NVTX_CUDA_STREAM", [&](const Record& record) {
    if (!pids_.contains(record.integer("processId"))) return;
    run.writer().add(ResourceNames::Row{run.process(record.integer("processId")).process, "stream",
                                        record.integer("streamId"), run.keep(record.text("name"))});
  });
}

bool import_nsys(Database& database, RunBuilder& run) {
  const bool has_events =
      std::ranges::any_of(kEventTables, [&](std::string_view table) { return database.has(table); });
  if (!has_events && !database.has("StringIds")) return false;
  describe_capture(database, run);
  NsysFile file(database, run);
  add_nsys_gpu_events(file);
  add_nsys_host_events(file);
  file.finish();
  database.for_each("DIAGNOSTIC_EVENT", [&](const Record& record) { add_warning(run, record); });
  if (!database.has("CUPTI_ACTIVITY_KIND_KERNEL") && !database.has("CUPTI_ACTIVITY_KIND_GRAPH_TRACE")) {
    run.note("missing_table",
             run.input().path + " has no table CUPTI_ACTIVITY_KIND_KERNEL: no kernel ran, or CUDA was not traced");
  }
  return true;
}

}  // namespace warpglass::importer
