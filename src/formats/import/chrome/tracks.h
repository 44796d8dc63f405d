#pragma once

#include <map>
#include <string>

#include "formats/import/chrome/trace_event.h"
#include "formats/import/run/run_builder.h"

namespace warpglass::importer {

// What a trace's `pid` and `tid` stand for. Either may be a number or any text, and only those of the host become
// processes and threads: others hold a GPU's streams, or the profiler's own remarks.
class Tracks {
 public:
  struct Thread {
    int64_t process = kNull;
    int64_t thread = kNull;
  };

  explicit Tracks(RunBuilder& run) : run_(run) {}

  void name_process(const TraceEvent& event, std::string_view name);
  void name_thread(const TraceEvent& event, std::string_view name);
  std::string_view thread_name(const TraceEvent& event);
  // The GPU, if XLA named the event's process after one; otherwise kNull.
  int64_t xla_device(const TraceEvent& event);

  Thread host_thread(const TraceEvent& event);
  // For an event that may be on a GPU's track: kNull if it is.
  int64_t host_process(const TraceEvent& event);

  // Names come at any place in the file.
  void finish();

 private:
  struct Track {
    std::string name;
    int64_t thread = kNull;
  };
  struct Group {
    std::string name;
    int64_t xla_device = kNull;
    report::Processes::Row* process = nullptr;
    std::map<std::string, Track, std::less<>> tracks;
  };

  template <class Value>
  Value& entry(std::map<std::string, Value, std::less<>>& entries, std::string_view key);

  RunBuilder& run_;
  std::map<std::string, Group, std::less<>> groups_;
  size_t entries_ = 0;
  int64_t unnumbered_threads_ = 0;
  // Most events are on the thread of the one before.
  std::string last_pid_;
  std::string last_tid_;
  Thread last_;
};

}  // namespace warpglass::importer
