#include "formats/export/timeline/names.h"

#include <fmt/core.h>

namespace warpglass::exporter {
namespace {

using namespace report;

constexpr int64_t kPidLimit = 1 << 22;  // Linux's

template <class Map>
Map::mapped_type found_or_empty(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type() : found->second;
}

}  // namespace

Names::Names(const Report& report) {
  std::set<int64_t> taken;
  for (const Devices::Row& device : report.rows<Devices>()) taken.insert(device.device);
  for (const Processes::Row& row : report.rows<Processes>()) {
    processes_[row.process] = row;
    if (row.pid > 0 && row.pid < kPidLimit && taken.insert(row.pid).second) pids_[row.process] = row.pid;
  }
  for (const Threads::Row& row : report.rows<Threads>()) threads_[{row.process, row.thread}] = row.name;
  for (const ResourceNames::Row& row : report.rows<ResourceNames>()) {
    if (row.kind == "stream") streams_[{row.process, row.id}] = row.name;
  }
  for (const Recordings::Row& row : report.rows<Recordings>()) {
    const bool earlier = row.origin_unix_ns != kNull && row.origin_unix_ns < recording_.origin_unix_ns;
    if (recording_.origin_unix_ns == kNull || earlier) recording_ = row;
  }
}

Processes::Row Names::process(int64_t process) const { return found_or_empty(processes_, process); }

int64_t Names::pid(int64_t process) const {
  if (const int64_t real = found_or_empty(pids_, process)) return real;
  return kPidLimit + (process < 0 ? 0 : 1 + process % kPidLimit);
}

std::string Names::process_title(int64_t process) const {
  const Processes::Row row = this->process(process);
  std::string title(row.command);
  if (title.empty()) title = process == kNull ? "run" : fmt::format("process {}", process);
  return row.rank == kNull ? title : fmt::format("rank {}: {}", row.rank, title);
}

std::set<int64_t> Names::ranks() const {
  std::set<int64_t> ranks;
  for (const auto& [process, row] : processes_) {
    if (row.rank >= 0) ranks.insert(row.rank);
  }
  return ranks;
}

std::string_view Names::thread_name(int64_t process, int64_t thread) const {
  return found_or_empty(threads_, {process, thread});
}

std::string_view Names::stream_name(int64_t process, int64_t stream) const {
  return found_or_empty(streams_, {process, stream});
}

}  // namespace warpglass::exporter
