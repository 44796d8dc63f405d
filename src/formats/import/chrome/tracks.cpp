#include "formats/import/chrome/tracks.h"

#include "base/error.h"
#include "formats/import/io/decimal.h"

namespace warpglass::importer {

template <class Value>
Value& Tracks::entry(std::map<std::string, Value, std::less<>>& entries, std::string_view key) {
  constexpr size_t kMostTracks = 500'000;
  if (const auto found = entries.find(key); found != entries.end()) return found->second;
  check_name_length(key);
  if (++entries_ > kMostTracks) throw Error("it is past the limit of {} threads and other tracks", kMostTracks);
  return entries[std::string(key)];
}

void Tracks::name_process(const TraceEvent& event, std::string_view name) {
  Group& group = entry(groups_, event.pid);
  group.name = run_.keep(name);
  const size_t device = name.find("/device:GPU:");
  if (device != name.npos) group.xla_device = number_in(name.substr(device));
}

void Tracks::name_thread(const TraceEvent& event, std::string_view name) {
  check_name_length(name);
  entry(entry(groups_, event.pid).tracks, event.tid).name = name;
}

std::string_view Tracks::thread_name(const TraceEvent& event) {
  return entry(entry(groups_, event.pid).tracks, event.tid).name;
}

int64_t Tracks::xla_device(const TraceEvent& event) { return entry(groups_, event.pid).xla_device; }

Tracks::Thread Tracks::host_thread(const TraceEvent& event) {
  if (last_.process != kNull && event.tid == last_tid_ && event.pid == last_pid_) return last_;
  Group& group = entry(groups_, event.pid);
  if (group.process == nullptr) {
    const int64_t pid = group.name.find("/host:") == std::string::npos ? parse_decimal(event.pid) : kNull;
    group.process = pid != kNull ? &run_.process(pid) : &run_.add_process();
    if (pid == kNull && group.name.empty()) group.name = event.pid;
  }
  Track& track = entry(group.tracks, event.tid);
  if (track.thread == kNull) track.thread = parse_decimal(event.tid);
  if (track.thread == kNull) {
    track.thread = -++unnumbered_threads_;
    if (track.name.empty()) track.name = event.tid;
  }
  last_pid_ = event.pid;
  last_tid_ = event.tid;
  return last_ = {group.process->process, track.thread};
}

int64_t Tracks::host_process(const TraceEvent& event) {
  const Group& group = entry(groups_, event.pid);
  const bool on_gpu = group.xla_device != kNull || run_.has_device(parse_decimal(event.pid));
  return group.process == nullptr && on_gpu ? kNull : host_thread(event).process;
}

void Tracks::finish() {
  for (const auto& [pid, group] : groups_) {
    if (group.process == nullptr) continue;
    if (!group.name.empty()) group.process->command = run_.keep(group.name);
    for (const auto& [tid, track] : group.tracks) {
      if (track.thread != kNull && !track.name.empty()) {
        run_.name_thread(group.process->process, track.thread, track.name);
      }
    }
  }
}

}  // namespace warpglass::importer
