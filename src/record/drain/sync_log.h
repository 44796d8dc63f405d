#pragma once

#include <unordered_map>

#include "record/drain/context.h"

namespace warpglass::record {

// Writes event records and waits, and ties each wait for an event to that event's latest record.
class SyncLog {
 public:
  explicit SyncLog(ProcessContext& context) : context_(context) {}

  void add(const spool::EventRecord& record);
  void add(const spool::Sync& sync);

 private:
  struct Use {
    int64_t id = report::kNull;
    int64_t time = 0;
    int64_t window = 0;  // between windows records go unseen
  };
  struct Event {
    int64_t number;
    Use latest;
    Use earlier;  // another thread may record the event again during a wait
  };
  Event& event_at(uint64_t handle);

  ProcessContext& context_;
  std::unordered_map<uint64_t, Event> events_;
  int64_t last_event_ = 0;
  int64_t last_record_ = 0;
};

}  // namespace warpglass::record
