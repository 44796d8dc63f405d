// What Kineto, PyTorch's profiler, would call an event, and what it would say of it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/export/chrome/json_object.h"
#include "formats/export/timeline/event.h"

namespace warpglass::exporter {

struct KinetoEvent {
  std::string_view category;
  std::string_view name;
  JsonObject args;
};

// Takes the events of one process, in order.
class KinetoDescriber {
 public:
  // Nothing for an event that has no place in such a trace. The name lasts until the next call.
  std::optional<KinetoEvent> describe(const Event& event);

 private:
  struct Record {
    int64_t stream;
    int64_t correlation;
  };

  KinetoEvent sync(const Event& event) const;
  void remember(const Event& record);

  std::map<int64_t, Record> records_;  // by `event_record`
  std::string room_;
};

JsonObject device_properties(const report::Devices::Row& device);

}  // namespace warpglass::exporter
