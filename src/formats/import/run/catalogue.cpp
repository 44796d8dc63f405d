#include "formats/import/run/catalogue.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/hash.h"
#include "base/version.h"
#include "formats/import/run/row_pool.h"
#include "report/format.h"
#include "report/warnings.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr size_t kMostProcesses = 200'000;
constexpr size_t kMostDevicesInAFile = 100'000;

bool is_dated(const Input& input) { return input.unix_ns != kNull; }

// Where its run starts, on the clock that it shares with others: the calendar's, or else whatever it counts by.
int64_t origin_of(const Input& input) {
  return (is_dated(input) ? input.unix_ns : 0) + (input.starts_at_zero ? 0 : input.first_ns);
}

}  // namespace

void Catalogue::begin_input(std::string path) {
  inputs_.push_back({std::move(path)});
  processes_by_pid_.clear();
  devices_by_id_.clear();
}

void Catalogue::end_input() {
  Input& ended = input();
  if (ended.unix_ns < 0 || ended.unix_ns > kMaxTime) ended.unix_ns = kNull;
  if (ended.first_ns != kNull) {
    main_process();
    const auto [same, is_new] =
        spans_.try_emplace({ended.unix_ns, ended.first_ns, ended.last_ns, ended.rank}, ended.path);
    if (!is_new)
      note("repeated_file",
           fmt::format("{} and {} seem to hold the same trace, which counts twice", same->second, ended.path));
  }
  for (auto& [id, device] : devices_by_id_) {
    if (is_null(device.host)) device.host = ended.host;
    if (device.device != kNull) writer_.add(device);
  }
  if (ended.unreadable_events > 0) {
    note("unreadable_events", fmt::format("{} has events that are malformed, or have no valid time", ended.path), true,
         ended.unreadable_events);
  }
}

std::string_view Catalogue::keep(std::string_view text) {
  check_name_length(text);
  return is_null(text) ? text : *kept_.emplace(text).first;
}

Processes::Row& Catalogue::add_process() {
  if (processes_.size() == kMostProcesses) throw Error("it is past the limit of {} processes", kMostProcesses);
  const auto number = static_cast<int64_t>(processes_.size());
  if (input().main_process == kNull) input().main_process = number;
  process_inputs_.push_back(input_number());
  return processes_.emplace_back(Processes::Row{.process = number});
}

Processes::Row& Catalogue::process(int64_t pid) {
  const auto [entry, is_new] = processes_by_pid_.try_emplace(pid);
  if (is_new) entry->second = add_process().process;
  if (is_new) processes_.back().pid = pid;
  return processes_[entry->second];
}

int64_t Catalogue::main_process() {
  return input().main_process != kNull ? input().main_process : add_process().process;
}

void Catalogue::name_thread(int64_t process, int64_t thread, std::string_view name) {
  check_name_length(name);
  writer_.add(Threads::Row{process, thread, name});
}

Devices::Row& Catalogue::describe_device(int64_t id) {
  if (devices_by_id_.size() > kMostDevicesInAFile) {
    throw Error("it is past the limit of {} GPUs", kMostDevicesInAFile);
  }
  return devices_by_id_[id];
}

int64_t Catalogue::device(int64_t id, int64_t ordinal) {
  if (ordinal < 0) return kNull;
  Devices::Row& row = describe_device(id);
  if (row.device != kNull) return row.device;
  if (const auto known = devices_by_uuid_.find(row.uuid); known != devices_by_uuid_.end()) {
    return row.device = known->second;
  }
  const bool keeps_ordinal = ordinal < kMaxDevice / 2 && !device_numbers_.contains(ordinal);
  row.device = keeps_ordinal ? ordinal : device_numbers_.empty() ? 0 : *device_numbers_.rbegin() + 1;
  if (row.device > kMaxDevice) throw Error("the run is past the limit of {} GPUs", kMaxDevice / 2);
  device_numbers_.insert(row.device);
  if (!row.uuid.empty()) devices_by_uuid_[row.uuid] = row.device;
  return row.device;
}

void Catalogue::note(std::string_view code, std::string message, bool incomplete, int64_t lost) {
  const auto [entry, is_new] = notes_.try_emplace(code, Note{std::move(message), incomplete, lost});
  if (is_new) return;
  ++entry->second.others;
  if (lost != kNull) entry->second.lost += lost;
}

void Catalogue::note_cut_short() {
  note("cut_short", input().path + " is cut short, or still being written: only what is whole is shown", true);
}

void Catalogue::note_separate_runs(const std::vector<int64_t>& shifts) {
  std::multimap<int64_t, size_t> by_start;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (is_dated(inputs_[i]) && inputs_[i].first_ns != kNull) by_start.emplace(origin_of(inputs_[i]), i);
  }
  const Input* last = nullptr;  // to end, so far
  int64_t last_end = kNull;
  for (const auto& [origin, i] : by_start) {
    const Input& next = inputs_[i];
    const int64_t start = (next.starts_at_zero ? 0 : next.first_ns) + shifts[i];
    if (last != nullptr && start > last_end) {
      return note("separate_runs", separate_runs_warning(last->path, next.path, start - last_end).message);
    }
    if (next.last_ns + shifts[i] > last_end) last = &next;
    last_end = std::max(last_end, next.last_ns + shifts[i]);
  }
}

void Catalogue::write_recording(const std::vector<int64_t>& shifts, int64_t origin_unix_ns) {
  Recordings::Row row{.origin_unix_ns = origin_unix_ns, .version = version()};
  uint64_t identity = origin_unix_ns;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Input& file = inputs_[i];
    Imports::Row imported{file.path, file.format, file.producer, kNull, kNull, file.rank, file.world_size};
    if (file.first_ns != kNull) {
      imported.start_ns = file.first_ns + shifts[i];
      imported.end_ns = file.last_ns + shifts[i];
      row.start_ns = row.start_ns == kNull ? imported.start_ns : std::min(row.start_ns, imported.start_ns);
      row.end_ns = std::max(row.end_ns, imported.end_ns);
    }
    writer_.add(imported);
    identity = hash_bytes(file.path, identity + file.last_ns);
    if (is_null(row.host)) row.host = file.host;
    if (is_null(row.command)) row.command = file.command;
  }
  if (row.start_ns == kNull) row.start_ns = row.end_ns = 0;
  const std::string id = fmt::format("{:016x}", identity);
  row.recording = row.run = id;
  writer_.add(row);
}

std::vector<int64_t> Catalogue::write_definitions() {
  std::map<bool, int64_t> origins;  // of the files with a date, and of those without
  for (const Input& file : inputs_) {
    if (file.first_ns == kNull) continue;
    int64_t& origin = origins.try_emplace(is_dated(file), origin_of(file)).first->second;
    origin = std::min(origin, origin_of(file));
  }
  std::vector<int64_t> shifts;
  for (const Input& file : inputs_) {
    shifts.push_back(file.first_ns == kNull ? 0 : (is_dated(file) ? file.unix_ns : 0) - origins[is_dated(file)]);
    if (file.first_ns != kNull && file.last_ns + shifts.back() > kMaxTime) {
      throw Error("{} has times that are past the limit of 73 years apart", file.path);
    }
  }
  write_recording(shifts, origins.contains(true) ? origins[true] : kNull);
  note_separate_runs(shifts);

  for (Processes::Row& row : processes_) {
    const Input& file = inputs_[input_of(row.process)];
    if (row.rank == kNull) row.rank = file.rank;
    if (row.world_size == kNull) row.world_size = file.world_size;
    if (is_null(row.host)) row.host = file.host;
    if (is_null(row.command)) row.command = file.command;
    writer_.add(row);
  }
  for (auto& [code, note] : notes_) {
    if (note.others > 0) note.message += fmt::format("; likewise {} more", note.others);
    writer_.add(Notes::Row{.code = code, .message = note.message, .incomplete = note.incomplete, .lost = note.lost});
  }
  return shifts;
}

}  // namespace warpglass::importer
