// JAX and TensorFlow give no categories. A GPU is a process named "/device:GPU:N", whose tracks named "Stream #N" hold
// the work; its other tracks repeat that time. The particulars are in one string of "key:value" words.
#include <array>

#include "formats/import/chrome/spans.h"
#include "formats/import/cuda_words.h"
#include "formats/import/io/decimal.h"

namespace warpglass::importer {
namespace {

using namespace report;

std::string_view detail(std::string_view details, std::string_view key) {
  while (!details.empty()) {
    const std::string_view word = details.substr(0, details.find_first_of(" \n"));
    if (word.starts_with(key) && word.substr(key.size()).starts_with(':')) return word.substr(key.size() + 1);
    details.remove_prefix(std::min(word.size() + 1, details.size()));
  }
  return {};
}

std::array<int64_t, 3> dimensions(std::string_view list) {
  std::array<int64_t, 3> sizes{};
  for (int64_t& size : sizes) {
    size = number_in(list);
    list.remove_prefix(std::min(list.find(','), list.size() - 1) + 1);
  }
  return sizes;
}

int64_t bytes_in(std::string_view details) {
  return std::max(number_in(detail(details, "size")), number_in(detail(details, "num_bytes")));
}

template <class Row>
void add_work(TraceContext& trace, const GpuAnnotations::Row& where, Row row) {
  row.start_ns = where.start_ns;
  row.end_ns = where.end_ns;
  row.device = where.device;
  row.stream = where.stream;
  row.context = number_in(trace.args.text("context_id"));
  row.correlation = trace.args.integer("correlation_id");
  if (const int64_t graph = trace.args.integer("cuda_graph_id"); graph > 0) row.graph = graph;
  trace.run.add(row);
}

Kernels::Row kernel(std::string_view name, std::string_view details) {
  Kernels::Row row{.name = name, .registers = number_in(detail(details, "regs"))};
  std::tie(row.grid_x, row.grid_y, row.grid_z) = std::tuple_cat(dimensions(detail(details, "grid")));
  std::tie(row.block_x, row.block_y, row.block_z) = std::tuple_cat(dimensions(detail(details, "block")));
  row.dynamic_shared_bytes = number_in(detail(details, "dynamic_shared"));
  row.shared_bytes = sum_or_null(number_in(detail(details, "static_shared")), row.dynamic_shared_bytes);
  return row;
}

void add_on_gpu(TraceContext& trace, const TraceEvent& event, int64_t device) {
  GpuAnnotations::Row where{event.start, event.end(), event.name, trace.tracks.thread_name(event), kNull, device};
  if (!where.track.starts_with("Stream #")) return trace.run.add(where);
  where.stream = number_in(where.track);
  Members& args = trace.args;
  const std::string_view copy = args.text("memcpy_details");
  const std::string_view fill = args.text("memset_details");
  const std::string_view launch = args.text("kernel_details");
  if (!is_null(copy) || (is_null(launch) && event.name.starts_with("Memcpy"))) {
    add_work(trace, where,
             Copies::Row{.direction = copy_direction(event.name),
                         .bytes = bytes_in(copy),
                         .source_memory = memory_kind(detail(copy, "kind_src")),
                         .destination_memory = memory_kind(detail(copy, "kind_dst"))});
  } else if (!is_null(fill) || (is_null(launch) && event.name.starts_with("Memset"))) {
    add_work(trace, where, Memsets::Row{.bytes = bytes_in(fill), .memory = memory_kind(detail(fill, "kind"))});
  } else if (args["memalloc_details"].is_string() || args["memfree_details"].is_string()) {
    trace.run.add(where);
  } else {
    add_work(trace, where, kernel(event.name, launch));
  }
}

}  // namespace

bool add_xla_span(TraceContext& trace, const TraceEvent& event) {
  const int64_t correlation = trace.args.read(event.args).integer("correlation_id");
  if (const int64_t ordinal = trace.tracks.xla_device(event); ordinal != kNull) {
    add_on_gpu(trace, event, trace.run.device(ordinal));
    return true;
  }
  if (correlation != kNull) add_call(trace, event, correlation);
  return correlation != kNull;
}

}  // namespace warpglass::importer
