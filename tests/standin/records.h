// The activity records that a capture holds, as CUPTI 13.0 lays them out.
#pragma once

#include <cupti.h>

#include <cstdint>

namespace standin {

// Calls `function` with the record as its own type. Does nothing for a kind that captures leave out.
template <class Function>
void visit_record(CUpti_Activity* record, Function function) {
  switch (record->kind) {
    // clang-format off
#define KIND(kind, Type) case CUPTI_ACTIVITY_KIND_##kind: return function(*reinterpret_cast<Type*>(record));
    KIND(CONCURRENT_KERNEL, CUpti_ActivityKernel10)
    KIND(MEMCPY, CUpti_ActivityMemcpy6)
    KIND(MEMSET, CUpti_ActivityMemset4)
    KIND(GRAPH_TRACE, CUpti_ActivityGraphTrace2)
    KIND(MEMORY2, CUpti_ActivityMemory4)
    KIND(UNIFIED_MEMORY_COUNTER, CUpti_ActivityUnifiedMemoryCounter3)
    KIND(OVERHEAD, CUpti_ActivityOverhead3)
#undef KIND
      // clang-format on
    default:
      return;
  }
}

// Replaces each of the record's times that is known by `function` of it.
template <class Record, class Function>
void change_times(Record& record, Function function) {
  const auto updated = [&](uint64_t time) { return time == 0 ? 0 : function(time); };
  if constexpr (requires { record.timestamp; }) record.timestamp = updated(record.timestamp);
  if constexpr (requires { record.start; }) {
    record.start = updated(record.start);
    record.end = updated(record.end);
  }
}

}  // namespace standin
