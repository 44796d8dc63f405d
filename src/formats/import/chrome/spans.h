// What an event with a start and an end means, in each producer's conventions.
#pragma once

#include "formats/import/chrome/tracks.h"
#include "formats/import/run/measured_launches.h"

namespace warpglass::importer {

struct TraceContext {
  RunBuilder& run;
  Tracks tracks{run};
  MeasuredLaunches measured{run};
  Members args;  // of the event in hand, once they are read
};

// `range` has what its begin and end events tell, should it be a range. Each returns false if the event is not its own.
bool add_kineto_span(TraceContext& trace, const TraceEvent& event, const report::Ranges::Row& range);
bool add_xla_span(TraceContext& trace, const TraceEvent& event);

// For a range or a mark.
template <class Row>
void annotate(TraceContext& trace, const TraceEvent& event, Row& row) {
  const Tracks::Thread thread = trace.tracks.host_thread(event);
  Members& args = trace.args.read(event.args);
  row.start_ns = event.start;
  row.name = event.name;
  row.process = thread.process;
  row.thread = thread.thread;
  row.domain = args.text("domain");
  row.category = args.text("category");
  if (report::is_null(row.category) && event.category != "user_annotation") row.category = event.category;
  row.color = args.integer("color");
  row.payload = args.text("payload");
}

void add_annotation(TraceContext& trace, const TraceEvent& event, report::Ranges::Row range);
void add_call(TraceContext& trace, const TraceEvent& event, int64_t correlation);

}  // namespace warpglass::importer
