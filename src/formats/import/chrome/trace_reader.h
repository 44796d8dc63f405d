#pragma once

#include <cstdint>

#include "formats/import/chrome/trace_event.h"
#include "formats/import/io/byte_stream.h"

namespace warpglass::importer {

class TraceVisitor {
 public:
  virtual ~TraceVisitor() = default;
  // A member of the top-level object, other than the events.
  virtual void property(std::string_view key, const JsonValue& value) = 0;
  virtual void event(const TraceEvent& event) = 0;
};

struct TraceOutcome {
  bool is_trace = false;  // otherwise no event was visited
  bool cut_short = false;
  bool has_more = false;  // after the trace's end, and not read
  int64_t unreadable_events = 0;
};

constexpr size_t kTraceChunkBytes = size_t{1} << 20;

// Visits all in file order, on the calling thread, while other threads parse ahead.
TraceOutcome read_trace(ByteStream& stream, TraceVisitor& visitor, size_t chunk_bytes = kTraceChunkBytes);

}  // namespace warpglass::importer
