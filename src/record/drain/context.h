#pragma once

#include <map>
#include <unordered_map>

#include "record/counters/counter_book.h"
#include "record/cpu/code_places.h"
#include "record/cpu/stack_store.h"
#include "record/drain/device_registry.h"
#include "record/output/router.h"
#include "record/source/source_store.h"
#include "spool/events.h"

namespace warpglass::record {

// What all processes of a run share.
struct RunContext {
  const Options& options;
  Router& router;
  DeviceRegistry devices;
  int64_t last_range_id = 0;  // stacks and their locations count with ranges
  SourceStore source;
  RunStacks stacks{router, last_range_id};
  CounterBook counters{options, router};
  CodePlaces code_places;
};

inline int64_t id_or_null(uint32_t id) { return id == spool::kNoId ? report::kNull : id; }

// What the parts of one process's drain share.
class ProcessContext {
 public:
  ProcessContext(RunContext& shared, int64_t number) : run(shared), router(shared.router), process(number) {}

  RunContext& run;
  Router& router;
  const int64_t process;
  StackStore stacks{run.stacks, process};
  bool lost_records = false;  // for a cause that has its warning

  void add_device(const spool::Device& described, std::string_view name) {
    devices_[described.ordinal] = run.devices.add(described, name, router);
    for (const auto& [context, ordinal] : contexts_) {
      if (ordinal == described.ordinal) run.devices.mark_used(device(ordinal));
    }
  }
  void add_context(const spool::ContextCreated& created) {
    contexts_[created.context] = created.device;
    if (devices_.contains(created.device)) run.devices.mark_used(device(created.device));
  }

  // The run's number for a device, or kNull.
  int64_t device(uint32_t ordinal) const {
    const auto found = devices_.find(ordinal);
    if (found != devices_.end()) return found->second;
    return ordinal <= kMaxOrdinal ? ordinal : report::kNull;
  }
  int64_t device_of_context(uint32_t context) const {
    const auto found = contexts_.find(context);
    return found == contexts_.end() ? report::kNull : device(found->second);
  }

  // CUPTI's ids wrap at 32 bits. Each is taken as the nearest value to the highest so far.
  int64_t widen(uint32_t correlation) {
    if (highest_correlation_ < 0) highest_correlation_ = correlation;
    int64_t wide =
        highest_correlation_ + static_cast<int32_t>(correlation - static_cast<uint32_t>(highest_correlation_));
    if (wide < 0) wide = correlation;
    highest_correlation_ = std::max(highest_correlation_, wide);
    return wide;
  }
  // For records in which 0 means that no call caused them.
  int64_t widen_or_null(uint32_t correlation) { return correlation == 0 ? report::kNull : widen(correlation); }

 private:
  static constexpr uint32_t kMaxOrdinal = 1023;

  std::map<uint32_t, int64_t> devices_;
  std::unordered_map<uint32_t, uint32_t> contexts_;
  int64_t highest_correlation_ = -1;
};

// The word for a spool enumeration's value, from a list in its order; NULL for 0, which is "unknown" in all of them.
template <class Enum>
std::string_view word_for(Enum value, std::initializer_list<std::string_view> words) {
  const auto index = static_cast<size_t>(value);
  return index == 0 || index > words.size() ? std::string_view() : words.begin()[index - 1];
}
inline std::string_view word_for(spool::Memory memory) {
  return word_for(memory, {"pageable", "pinned", "device", "array", "managed"});
}
inline std::string_view word_for(spool::Direction direction) {
  return word_for(direction, {"HtoD", "DtoH", "DtoD", "HtoH", "PtoP"});
}

}  // namespace warpglass::record
