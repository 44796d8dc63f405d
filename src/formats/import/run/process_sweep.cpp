#include "formats/import/run/process_sweep.h"

#include <array>

namespace warpglass::importer {

using namespace report;

ProcessSweep::ProcessSweep(const Settings& settings, RowPool& rows, Writer& writer, int64_t& next_range)
    : settings_(settings),
      rows_(rows),
      writer_(writer),
      next_range_(next_range),
      write_projection_([this](GpuRanges::Row& row) {
        row.process = settings_.process;
        writer_.add(row);
      }) {}

void ProcessSweep::place(Ranges::Row& row, const Event& event, Thread& thread) {
  OpenRanges& around = event.apart ? thread.ranges_apart : thread.ranges;
  row.id = next_range_++;
  row.parent = around.parent();
  row.depth = static_cast<int64_t>(around.depth());
  row.range_path = around.path();
  writer_.add(row);
  around.open(event, row);
}

void ProcessSweep::place(ApiCalls::Row& row, const Event& event, Thread& thread) {
  // Nsight Systems has a call twice if it took its backtrace.
  const Event& outer = thread.outer_call;
  const bool repeats = event.correlation != kNull && event.correlation == outer.correlation;
  const bool nested = (row.api == "driver" || repeats) && event.start < outer.end && event.end <= outer.end;
  row.nested = nested ? 1 : 0;
  if (!nested) thread.outer_call = event;
  if (row.name.find("GraphLaunch") != std::string_view::npos) {
    thread.graph_launch = {{.process = row.process, .correlation = row.correlation}};
  }
  place<ApiCalls::Row>(row, event, thread);
}

template <class Row>
void ProcessSweep::place(Row& row, const Event& /*event*/, Thread& thread) {
  if constexpr (std::is_same_v<Row, Collectives::Row>) {
    // The file then has each of them twice.
    if (settings_.collectives_on_gpu && row.device == kNull && row.library != "mpi") return;
  }
  if constexpr (requires { row.range; }) {
    row.range = thread.ranges.innermost();
    row.range_path = thread.ranges.path();
  }
  if constexpr (kIsGpuWork<Row>) thread.ranges.add_work(row.device, row.start_ns, row.end_ns);
  if constexpr (requires { row.graph_node; }) {
    if (thread.graph_launch) {
      auto& [launch, extent] = *thread.graph_launch;
      // Branches run in streams of their own; the first node's is the one launched into.
      if (row.start_ns < extent.start) {
        std::tie(launch.graph, launch.device, launch.context, launch.stream) =
            std::tie(row.graph, row.device, row.context, row.stream);
      }
      extent.add(row.start_ns, row.end_ns);
    }
  }
  writer_.add(row);
}

void ProcessSweep::end_graph_launch(Thread& thread) {
  auto [row, extent] = *std::exchange(thread.graph_launch, std::nullopt);
  if (extent.operations == 0) return;
  row.start_ns = extent.start;
  row.end_ns = extent.end;
  row.nodes = extent.operations;
  row.range = thread.ranges.innermost();
  row.range_path = thread.ranges.path();
  writer_.add(row);
}

template <class Row>
void ProcessSweep::write(const Event& event, Thread& thread) {
  auto row = rows_.get<Row>(event.row);
  Event in_run = event;
  if (event.start != kNull) in_run.start += settings_.time_shift;
  if (event.end != kNull) in_run.end += settings_.time_shift;
  for_event_columns(row, in_run, [](int64_t& column, int64_t value) { column = value; });
  if constexpr (requires { row.wait_ns; }) row.wait_ns += row.wait_ns == kNull ? 0 : settings_.time_shift;
  if constexpr (requires { row.process; }) row.process = settings_.process;
  place(row, event, thread);
}

void ProcessSweep::add(const Event& event) {
  static constexpr auto kWriters = []<size_t... kTypes>(std::index_sequence<kTypes...>) {
    return std::array{&ProcessSweep::write<std::variant_alternative_t<kTypes, EventRow>>...};
  }(std::make_index_sequence<std::variant_size_v<EventRow>>());

  auto found = threads_.find(event.thread);
  if (found == threads_.end()) {
    found = threads_.emplace(event.thread, Thread{{rows_, write_projection_}, {rows_, write_projection_}}).first;
  }
  Thread& thread = found->second;
  // A call's work follows it directly.
  if (thread.graph_launch && thread.graph_launch->row.correlation != event.correlation) end_graph_launch(thread);
  (event.apart ? thread.ranges_apart : thread.ranges).advance_to(event);
  (this->*kWriters[event.type])(event, thread);
}

void ProcessSweep::finish() {
  for (auto& [id, thread] : threads_) {
    if (thread.graph_launch) end_graph_launch(thread);
    thread.ranges.close_all();
  }
  writer_.flush();
}

}  // namespace warpglass::importer
