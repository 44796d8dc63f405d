#include "formats/export/sqlite/nsys.h"

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "base/units.h"
#include "base/version.h"
#include "formats/conventions/nsys.h"

namespace warpglass::exporter {
namespace {

using namespace report;
using namespace conventions;
using namespace std::string_view_literals;

std::string calendar_time(int64_t unix_ns, tm* (*split)(const time_t*, tm*)) {
  const time_t seconds = unix_ns / kSecond;
  tm parts{};
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%FT%T", split(&seconds, &parts))};
}

void write_capture(NsysExport& out) {
  Inserter meta = out.database().create("EXPORT_META_DATA", "name TEXT, value TEXT");
  meta.insert({"EXPORT_PRODUCT_NAME"sv, "Warpglass"sv});
  meta.insert({"EXPORT_PRODUCT_VERSION"sv, version()});

  const Recordings::Row& recording = out.names().recording();
  Inserter system = out.database().create("TARGET_INFO_SYSTEM_ENV", "name TEXT, value TEXT");
  if (!is_null(recording.host)) system.insert({"Hostname"sv, recording.host});
  Inserter start =
      out.database().create("TARGET_INFO_SESSION_START_TIME", "utcEpochNs INTEGER, utcTime TEXT, localTime TEXT");
  if (const int64_t origin = recording.origin_unix_ns; origin != kNull) {
    start.insert({origin, std::string_view(calendar_time(origin, gmtime_r)),
                  std::string_view(calendar_time(origin, localtime_r))});
  }
}

void write_gpus(NsysExport& out) {
  std::string columns;
  for (const auto& [name, column] : nsys::kGpuColumns) columns += fmt::format(", {} INTEGER", name);
  Inserter gpus = out.database().create(
      "TARGET_INFO_GPU",
      "vmId INTEGER, id INTEGER, name TEXT, busLocation TEXT, clockRate INTEGER, uuid TEXT, chipName TEXT, "
      "cuDevice INTEGER, maxWarpsPerSm INTEGER" +
          columns);
  Inserter seen = out.database().create(
      "TARGET_INFO_CUDA_DEVICE", "gpuId INTEGER, cudaId INTEGER, pid INTEGER, uuid TEXT, numMultiprocessors INTEGER");
  out.for_each<Devices>([&](const Devices::Row& gpu) {
    const std::string_view uuid = gpu.uuid.starts_with("GPU-") ? gpu.uuid.substr(4) : gpu.uuid;
    const bool has_clock = gpu.sm_clock_khz > 0 && gpu.sm_clock_khz < INT32_MAX;
    const bool has_warps = gpu.max_threads_per_sm > 0 && gpu.warp_size > 0;
    gpus.bind({0, gpu.device, gpu.name, gpu.pci_bus_id, has_clock ? gpu.sm_clock_khz * 1000 : kNull, uuid, kNull,
               gpu.device, has_warps ? gpu.max_threads_per_sm / gpu.warp_size : kNull});
    for (const auto& [name, column] : nsys::kGpuColumns) gpus.bind({gpu.*column});
    gpus.insert();
    out.for_each<Processes>([&](const Processes::Row& row) {
      if (row.host != gpu.host && !is_null(row.host) && !is_null(gpu.host)) return;
      seen.insert({gpu.device, gpu.device, out.names().pid(row.process), uuid, gpu.sm_count});
    });
  });
}

void write_processes(NsysExport& out) {
  Inserter processes = out.database().create("PROCESSES", "globalPid INTEGER, pid INTEGER, name TEXT");
  Inserter ranks = out.database().create("MPI_RANKS", "globalTid INTEGER, rank INTEGER");
  out.for_each<Processes>([&](const Processes::Row& row) {
    processes.insert({out.global_id(row.process), out.names().pid(row.process), row.command});
    if (row.rank != kNull) ranks.insert({out.global_id(row.process, row.pid), row.rank});
  });
  Inserter threads = out.database().create("ThreadNames", "nameId INTEGER, priority INTEGER, globalTid INTEGER");
  out.for_each<Threads>([&](const Threads::Row& row) {
    threads.insert({out.string_id(row.name), kNull, out.global_id(row.process, row.thread)});
  });
  Inserter streams =
      out.database().create("TARGET_INFO_NVTX_CUDA_STREAM", "name TEXT, processId INTEGER, streamId INTEGER");
  out.for_each<ResourceNames>([&](const ResourceNames::Row& row) {
    if (row.kind == "stream") streams.insert({row.name, out.names().pid(row.process), row.id});
  });
}

void write_warnings(NsysExport& out, const std::vector<Warning>& warnings) {
  Inserter rows = out.database().create(
      "DIAGNOSTIC_EVENT",
      "timestamp INTEGER, timestampType INTEGER, source INTEGER, severity INTEGER, text TEXT, globalPid INTEGER, "
      "code TEXT, incomplete INTEGER");
  for (const Warning& warning : warnings) {
    rows.insert({0, 0, 0, nsys::kWarning, std::string_view(warning.message), kNull, std::string_view(warning.code),
                 warning.incomplete ? 1 : 0});
  }
}

}  // namespace

NsysExport::NsysExport(const Job& job, const std::filesystem::path& file)
    : job_(job),
      names_(job.report),
      database_(file),
      strings_(database_.create("StringIds", "id INTEGER PRIMARY KEY, value TEXT NOT NULL")) {}

int64_t NsysExport::string_id(std::string_view text) {
  return is_null(text) ? kNull : string_ids_.number(text, [&](int64_t id) { strings_.insert({id, text}); });
}

int64_t NsysExport::global_id(int64_t process, int64_t thread) const {
  return nsys::global_id(names_.pid(process), thread);
}

void NsysExport::write_enum(std::string_view table, std::string_view prefix, std::span<const Enumerator> values) {
  Inserter rows = database_.create(table, "id INTEGER PRIMARY KEY, name TEXT, label TEXT");
  for (const Enumerator& value : values) {
    rows.insert({value.id, std::string_view(fmt::format("{}{}", prefix, value.name)), value.label});
  }
}

void write_nsys_sqlite(const Job& job, const std::filesystem::path& file) {
  NsysExport out(job, file);
  write_capture(out);
  write_gpus(out);
  write_processes(out);
  write_nsys_gpu_events(out);
  write_nsys_host_events(out);
  write_warnings(out, job.report.warnings());
  out.database().commit();
}

}  // namespace warpglass::exporter
