// An imported event while it waits to be put in order.
#pragma once

#include <cstdint>
#include <tuple>
#include <variant>

#include "report/import_tables.h"
#include "report/rank_tables.h"
#include "report/tables.h"

namespace warpglass::importer {

using report::kNull;

// Of events with the same span, those that come first here hold the others.
using EventRow =
    std::variant<report::Ranges::Row, report::ApiCalls::Row, report::Kernels::Row, report::Copies::Row,
                 report::Memsets::Row, report::GraphLaunches::Row, report::Syncs::Row, report::EventRecords::Row,
                 report::Collectives::Row, report::Marks::Row, report::Allocations::Row, report::Migrations::Row,
                 report::PageFaults::Row, report::Overhead::Row, report::ModuleLoads::Row, report::Messages::Row,
                 report::GpuAnnotations::Row, report::CounterSamples::Row>;

template <class Row, size_t kIndex = 0>
constexpr uint8_t type_of() {
  if constexpr (std::is_same_v<Row, std::variant_alternative_t<kIndex, EventRow>>) {
    return kIndex;
  } else {
    return type_of<Row, kIndex + 1>();
  }
}

template <class Row>
constexpr bool kIsGpuWork =
    type_of<Row>() >= type_of<report::Kernels::Row>() && type_of<Row>() <= type_of<report::GraphLaunches::Row>();

// The columns that differ from event to event. The others repeat, and are kept once in a RowPool. Times are its file's.
struct Event {
  int64_t start = kNull;
  int64_t end = kNull;
  int64_t correlation = kNull;  // a message has none, and keeps its `wait_ns` here
  // Where it belongs among the ranges: for GPU work, the thread and span of the call that launched it.
  int64_t thread = kNull;
  int64_t at = kNull;
  int64_t until = kNull;
  uint64_t row = 0;    // in the pool
  int32_t owner = 0;   // its process; or without one, the complement of its file's number
  uint16_t depth = 0;  // of a range, if the file gives it
  uint8_t type = 0;    // in EventRow
  bool apart = false;  // a range that nests only with others of its kind, and holds no calls

  // By time within each process, and what is outer first.
  bool operator<(const Event& other) const {
    return std::tie(owner, at, other.until, type, depth) <
           std::tie(other.owner, other.at, until, other.type, other.depth);
  }
};

// Calls `visit` with each column of `row` that an Event holds instead, and with the Event's field.
template <class Row, class AnyEvent, class Visit>
void for_event_columns(Row& row, AnyEvent& event, Visit visit) {
  if constexpr (requires { row.start_ns; }) visit(row.start_ns, event.start);
  if constexpr (requires { row.end_ns; }) visit(row.end_ns, event.end);
  if constexpr (requires { row.send_ns; }) visit(row.send_ns, event.start), visit(row.receive_ns, event.end);
  if constexpr (requires { row.wait_ns; }) visit(row.wait_ns, event.correlation);
  if constexpr (requires { row.correlation; }) visit(row.correlation, event.correlation);
}

}  // namespace warpglass::importer
