// PyTorch's profiler tells events apart by `cat`, which it spelled with capitals until 2021.
#include <array>

#include "formats/conventions/kineto.h"
#include "formats/import/chrome/spans.h"
#include "formats/import/cuda_words.h"
#include "formats/import/io/decimal.h"
#include "metrics/names.h"

namespace warpglass::importer {
namespace {

using namespace report;
using namespace conventions::kineto;

// On a GPU's tracks, `pid` is the device and `tid` the stream. A trace of several processes adds the real `pid`.
template <class Row>
Row on_gpu(TraceContext& trace, const TraceEvent& event) {
  const Members& args = trace.args;
  const auto given = [&](std::string_view key, std::string_view track) {
    const int64_t value = args.integer(key);
    return value != kNull ? value : number_in(track);
  };
  Row row{.start_ns = event.start, .end_ns = event.end()};
  row.device = trace.run.device(given("device", event.pid));
  row.stream = id_or_null(given("stream", event.tid));
  if (const int64_t pid = args.integer("pid"); pid != kNull) row.process = trace.run.process(pid).process;
  if constexpr (requires { row.context; }) row.context = args.integer("context");
  if constexpr (requires { row.correlation; }) row.correlation = args.integer("correlation");
  if constexpr (requires { row.graph_node; }) {
    if (const int64_t graph = args.integer("graph id"); graph > 0) row.graph = graph;
    if (const int64_t node = args.integer("graph node id"); node > 0 || (node == 0 && row.graph != kNull)) {
      row.graph_node = node & 0xffffffff;  // the rest is the graph
    }
  }
  return row;
}

std::array<int64_t, 3> dimensions(const JsonValue& value) {
  std::array<int64_t, 3> sizes = {kNull, kNull, kNull};
  if (value.kind != JsonValue::Kind::kContainer) return sizes;
  size_t count = 0;
  JsonCursor(value.raw.data()).array([&](const JsonValue& size) {
    if (count < sizes.size()) sizes[count++] = parse_decimal(size.raw);
  });
  return sizes;
}

int64_t bytes_of(int64_t elements, std::string_view type) {
  static const std::map<std::string_view, int64_t> kSizes = {
      {"Byte", 1},  {"Char", 1},  {"Bool", 1},   {"Short", 2},        {"UInt16", 2},         {"Half", 2},
      {"Int", 4},   {"Float", 4}, {"UInt32", 4}, {"BFloat16", 2},     {"ComplexHalf", 4},    {"QInt32", 4},
      {"QInt8", 1}, {"Long", 8},  {"UInt64", 8}, {"ComplexFloat", 8}, {"ComplexDouble", 16}, {"QUInt8", 1},
      {"Double", 8}};
  const auto found = kSizes.find(type.starts_with("Float8") || type.starts_with("Float4") ? "Byte" : type);
  return found == kSizes.end() ? kNull : product_or_null(elements, found->second);
}

void add_collective(TraceContext& trace, Collectives::Row row) {
  Members& args = trace.args;
  const std::string operation = lower_case(args.text("Collective name"));
  if (operation.empty() || operation == "wait" || operation == "init") return;
  row.operation = operation;
  row.data_type = args.text("dtype");
  row.input_bytes = bytes_of(args.integer("In msg nelems"), row.data_type);
  row.output_bytes = bytes_of(args.integer("Out msg nelems"), row.data_type);
  row.group_name = args.text("Process Group Name");
  row.group_size = args.integer("Group size");
  row.communicator = parse_decimal(row.group_name);  // PyTorch numbers its groups alike on all ranks
  if (row.device != kNull) row.library = "nccl";
  if (row.communicator != kNull) row.sequence = id_or_null(args.integer("Seq"));
  trace.run.add(row);
}

void add_kernel(TraceContext& trace, const TraceEvent& event) {
  Members& args = trace.args;
  auto row = on_gpu<Kernels::Row>(trace, event);
  row.name = event.name;
  std::tie(row.grid_x, row.grid_y, row.grid_z) = std::tuple_cat(dimensions(args["grid"]));
  std::tie(row.block_x, row.block_y, row.block_z) = std::tuple_cat(dimensions(args["block"]));
  row.registers = args.integer("registers per thread");
  row.shared_bytes = args.integer("shared memory");
  row.measured = args.integer("measured");
  trace.run.add(row);
  if (args["Collective name"].is_string()) add_collective(trace, on_gpu<Collectives::Row>(trace, event));
}

// From the first "(", as in "Memcpy HtoD (Pageable -> Device)".
std::string_view in_brackets(std::string_view name) { return name.substr(std::min(name.find('('), name.size())); }

void add_copy(TraceContext& trace, const TraceEvent& event) {
  auto row = on_gpu<Copies::Row>(trace, event);
  row.direction = copy_direction(event.name);
  row.bytes = trace.args.integer("bytes");
  const std::string_view kinds = in_brackets(event.name);
  if (const size_t arrow = kinds.find("->"); arrow != kinds.npos) {
    row.source_memory = memory_kind(kinds.substr(0, arrow));
    row.destination_memory = memory_kind(kinds.substr(arrow));
  }
  row.source_device = trace.run.device(trace.args.integer("fromDevice"));
  row.destination_device = trace.run.device(trace.args.integer("toDevice"));
  trace.run.add(row);
}

void add_memset(TraceContext& trace, const TraceEvent& event) {
  auto row = on_gpu<Memsets::Row>(trace, event);
  row.bytes = trace.args.integer("bytes");
  row.memory = memory_kind(in_brackets(event.name));
  trace.run.add(row);
}

void add_sync(TraceContext& trace, const TraceEvent& event) {
  const Members& args = trace.args;
  auto row = on_gpu<Syncs::Row>(trace, event);
  row.kind = kSyncNames.ours(event.name);
  row.event = id_or_null(args.integer("wait_on_cuda_event_id"));
  row.event_record = id_or_null(args.integer("wait_on_cuda_event_record_corr_id"));
  trace.run.add(row);
  trace.run.add(EventRecords::Row{kNull, row.process, row.device, row.context,
                                  id_or_null(args.integer("wait_on_stream")), row.event, row.event_record,
                                  row.event_record});
}

void add_gpu_annotation(TraceContext& trace, const TraceEvent& event) {
  auto row = on_gpu<GpuAnnotations::Row>(trace, event);
  row.name = event.name;
  row.track = event.category;
  trace.run.add(row);
}

// Its span is not the kernel's: the profiler shares out the trace's time evenly.
void add_counters(TraceContext& trace, const TraceEvent& event) {
  add_gpu_annotation(trace, event);
  std::vector<MetricValue> values;
  std::set<std::string_view> names;
  for (const auto& [name, value] : trace.args) {
    const int64_t number = parse_real(value.raw);
    if (number == kNull || !metrics::looks_like_metric(name) || !names.insert(name).second) continue;
    values.push_back({std::string(name), metrics::unit_of(name), to_real(number)});
  }
  trace.measured.add(trace.run.new_measurement(),
                     {.name = event.name, .device = trace.run.device(number_in(event.pid))}, kNull, values);
}

using AddOnGpu = void (*)(TraceContext&, const TraceEvent&);

AddOnGpu gpu_category(std::string_view category) {
  if (category == "kernel" || category == "Kernel") return add_kernel;
  if (category == "gpu_memcpy" || category == "Memcpy") return add_copy;
  if (category == "gpu_memset" || category == "Memset") return add_memset;
  if (category == "cuda_sync") return add_sync;
  if (category == "gpu_user_annotation") return add_gpu_annotation;
  if (category == "cuda_profiler_range") return add_counters;
  return nullptr;
}

// As our export ends the arguments.
constexpr std::string_view kUnfinishedLast = "\"unfinished\": 1}";

void add_frame(TraceContext& trace, const TraceEvent& event, Ranges::Row range, std::string_view kind) {
  // PyTorch gives no ids for a Python thread that was running before the trace began.
  const bool unknown = event.pid == "0" && event.tid == "0" && kind == "function";
  const Tracks::Thread thread = unknown ? Tracks::Thread{trace.run.main_process(), 0} : trace.tracks.host_thread(event);
  range.start_ns = event.start;
  range.end_ns = event.end();
  range.name = event.name;
  range.kind = kind;
  range.process = thread.process;
  range.thread = thread.thread;
  // Most of a trace's events come here, and their arguments are slow to read.
  const bool may_be_unfinished = std::string_view(event.args, event.args_size).ends_with(kUnfinishedLast);
  if (may_be_unfinished && trace.args.read(event.args).integer("unfinished") == 1) range.unfinished = 1;
  trace.run.add(range);
  if (event.name != "record_param_comms") return;
  trace.args.read(event.args);
  add_collective(trace, {range.start_ns, range.end_ns, {}, range.process, range.thread});
}

// Kineto's own is on no process's track.
void add_profilers_cost(TraceContext& trace, const TraceEvent& event) {
  const Members& args = trace.args.read(event.args);
  Overhead::Row row{.start_ns = event.start, .end_ns = event.end(), .blocking = args.integer("blocking")};
  if (args.integer("thread") != kNull) {
    row.process = trace.run.process(parse_decimal(event.pid)).process;
    row.thread = args.integer("thread");
  }
  add_overhead(trace.run, event.name, row);
}

bool is_call(std::string_view category) {
  return category.ends_with("_runtime") || category.ends_with("_driver") || category == "Runtime";
}

}  // namespace

bool add_kineto_span(TraceContext& trace, const TraceEvent& event, const Ranges::Row& range) {
  const std::string_view category = event.category;
  if (category.empty()) return false;
  if (const AddOnGpu add = gpu_category(category)) {
    trace.args.read(event.args);
    add(trace, event);
  } else if (category == "Trace" || trace.run.only_gpu_work()) {
    if (!trace.run.cover(event.start, event.end())) trace.run.count_unreadable();
  } else if (category == "cpu_op" || category == "Operator") {
    add_frame(trace, event, range, "operator");
  } else if (is_call(category)) {
    add_call(trace, event, trace.args.read(event.args).integer("correlation"));
  } else if (category == kPythonCategory) {
    Ranges::Row frame = range;
    if (!event.name.starts_with(kModulePrefix)) frame.category = kPythonCategory;
    add_frame(trace, event, frame, "function");
  } else if (category == "overhead") {
    add_profilers_cost(trace, event);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpglass::importer
