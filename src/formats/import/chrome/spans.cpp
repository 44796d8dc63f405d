#include "formats/import/chrome/spans.h"

#include "formats/import/cuda_words.h"

namespace warpglass::importer {

void add_annotation(TraceContext& trace, const TraceEvent& event, report::Ranges::Row range) {
  annotate(trace, event, range);
  range.end_ns = event.end();
  const std::string_view kind = trace.args.text("range kind");
  range.kind = kind.empty() ? "nvtx" : kind;
  if (trace.args.integer("unfinished") == 1) range.unfinished = 1;
  trace.run.add(range);
}

void add_call(TraceContext& trace, const TraceEvent& event, int64_t correlation) {
  const Tracks::Thread thread = trace.tracks.host_thread(event);
  report::ApiCalls::Row row = api_call(event.name, event.start, event.end());
  row.process = thread.process;
  row.thread = thread.thread;
  row.correlation = correlation;
  trace.run.add(row);
}

}  // namespace warpglass::importer
