// The Chrome trace format itself: its phases and top-level properties.
#include "base/error.h"
#include "formats/conventions/kineto.h"
#include "formats/import/chrome/spans.h"
#include "formats/import/chrome/trace_reader.h"
#include "formats/import/importers.h"
#include "formats/import/io/decimal.h"
#include "formats/import/run/carried_warning.h"
#include "formats/import/run/open_ranges.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using namespace report;

constexpr int64_t kYear2000 = 946'684'800'000'000'000;
constexpr size_t kMostBegunBytes = size_t{128} << 20;

// An event whose end is yet to come.
struct Begun {
  explicit Begun(const TraceEvent& event)
      : name(event.name),
        category(event.category),
        pid(event.pid),
        tid(event.tid),
        args(padded({event.args, event.args_size})),
        start(event.start) {}

  TraceEvent until(int64_t end) const {
    const std::string_view category_or_null = category.empty() ? std::string_view() : category;
    const int64_t duration = start == kNull || end == kNull ? kNull : wrapping_subtract(end, start);
    return {name, category_or_null, pid, tid, {}, args.data(), 0, start, duration};
  }
  size_t bytes() const { return sizeof *this + name.size() + category.size() + pid.size() + tid.size() + args.size(); }

  std::string name, category, pid, tid, args;
  int64_t start;
};

bool is_async(char phase) { return phase != 'B' && phase != 'E'; }

class ChromeImporter : public TraceVisitor {
 public:
  explicit ChromeImporter(RunBuilder& run) : run_(run), trace_{run} {}

  void property(std::string_view key, const JsonValue& value) override {
    if (key == "baseTimeNanoseconds") run_.input().unix_ns = parse_decimal(value.raw);
    if (key == "schemaVersion") run_.input().producer = "Kineto";
    if (key == "host_name" && value.is_string()) run_.input().host = run_.keep(value.unescaped());
    if (value.kind != JsonValue::Kind::kContainer) return;
    if (key == "distributedInfo") {
      run_.input().rank = trace_.args.read(value.raw.data()).integer("rank");
      run_.input().world_size = trace_.args.integer("world_size");
    } else if (key == "deviceProperties" || key == "computeProperties") {
      JsonCursor(value.raw.data()).array([&](const JsonValue& device) { describe_device(device); });
    } else if (key == "warnings") {
      JsonCursor(value.raw.data()).array([&](const JsonValue& warning) { add_warning(warning); });
    }
  }

  void event(const TraceEvent& event) override {
    switch (event.phase) {
      case 'X':
        return add_span(event, {});
      case 'B':
      case 'b':
      case 'S':
        return begin(event);
      case 'E':
      case 'e':
      case 'F':
        return end(event);
      case 'i':
      case 'I':
      case 'n':
      case 'R':
        return add_instant(event);
      case 'C':
        return add_counters(event);
      case 'M':
        return add_metadata(event);
      default:  // such as flows, which say no more than correlation ids do
        return;
    }
  }

  void finish() {
    Input& input = run_.input();
    for (const auto& [key, stack] : begun_) {
      for (size_t depth = 0; depth < stack.size(); ++depth) {
        Ranges::Row range = range_at(key.first, depth);
        range.unfinished = 1;
        // Work has no way to say that its end is not known.
        const TraceEvent event = stack[depth].until(input.last_ns);
        if (event.category == "kernel" || event.category.starts_with("gpu_mem")) {
          run_.count_unreadable();
        } else {
          add_span(event, range);
        }
      }
    }
    trace_.tracks.finish();
    trace_.measured.finish();
    if (input.unix_ns == kNull && input.first_ns >= kYear2000) input.unix_ns = 0;
  }

 private:
  using BegunKey = std::pair<bool, std::string>;  // asynchronous or not, and its thread or id

  static BegunKey key_of(const TraceEvent& event) {
    if (!is_async(event.phase)) return {false, fmt::format("{}\n{}", event.pid, event.tid)};
    return {true, fmt::format("{}\n{}\n{}", event.pid, event.category, event.id)};
  }
  static Ranges::Row range_at(bool async, size_t depth) {
    return {.style = async ? "start_end" : "push_pop", .depth = static_cast<int64_t>(depth)};
  }

  void add_span(const TraceEvent& event, const Ranges::Row& range) {
    if (!add_kineto_span(trace_, event, range) && !add_xla_span(trace_, event)) add_annotation(trace_, event, range);
  }

  void begin(const TraceEvent& event) {
    run_.cover(event.start, event.start);
    std::vector<Begun>& stack = begun_[key_of(event)];
    if (stack.size() == kDeepestRange) refuse_deep_ranges();
    begun_bytes_ += stack.emplace_back(event).bytes();
    if (begun_bytes_ > kMostBegunBytes)
      throw Error("the events that it begins and does not end are past the limit of 128 MiB");
  }

  void end(const TraceEvent& event) {
    const auto found = begun_.find(key_of(event));
    if (found == begun_.end()) return;  // it began before the trace did
    std::vector<Begun>& stack = found->second;
    TraceEvent whole = stack.back().until(event.start);
    if (*whole.args == '\0') whole.args = event.args;
    Ranges::Row range = range_at(found->first.first, stack.size() - 1);
    if (event.tid != whole.tid) range.end_thread = parse_decimal(event.tid);
    add_span(whole, range);
    begun_bytes_ -= stack.back().bytes();
    stack.pop_back();
    if (stack.empty()) begun_.erase(found);
  }

  void add_instant(const TraceEvent& event) {
    if (event.name == "[memory]") return add_allocation(event);
    const bool kinetos_own = event.name.starts_with("Iteration Start: ") || event.name == "Record Window End";
    if (kinetos_own) return;
    Marks::Row row;
    annotate(trace_, event, row);
    run_.add(row);
  }

  // PyTorch's own allocator, which hands out parts of what it has from CUDA.
  void add_allocation(const TraceEvent& event) {
    const Members& args = trace_.args.read(event.args);
    const int64_t bytes = args.integer("Bytes");
    const bool on_gpu = args.integer("Device Type") > 0;
    if (bytes == kNull) return;
    run_.add(Allocations::Row{.start_ns = event.start,
                              .operation = bytes < 0 ? "free" : "allocate",
                              .memory = on_gpu ? "device" : "pageable",
                              .bytes = std::abs(bytes),
                              .address = args.integer("Addr"),
                              .process = trace_.tracks.host_thread(event).process,
                              .device = on_gpu ? run_.device(args.integer("Device Id")) : kNull,
                              .live_bytes = on_gpu ? args.integer("Total Allocated") : kNull});
  }

  void add_counters(const TraceEvent& event) {
    const Members& args = trace_.args.read(event.args);
    for (const auto& [series, value] : args) {
      const int64_t number = parse_real(value.raw);
      if (number == kNull) continue;
      const bool alone = args.end() - args.begin() == 1;
      const std::string name = alone ? std::string(event.name) : fmt::format("{}: {}", event.name, series);
      run_.add(CounterSamples::Row{event.start, name, {}, number, trace_.tracks.host_process(event)});
    }
  }

  void add_metadata(const TraceEvent& event) {
    const std::string_view name = trace_.args.read(event.args).text("name");
    if (event.name == "process_name") trace_.tracks.name_process(event, name);
    if (event.name == "thread_name") trace_.tracks.name_thread(event, name);
  }

  void describe_device(const JsonValue& device) {
    if (device.kind != JsonValue::Kind::kContainer) return;
    Members& facts = trace_.args.read(device.raw.data());
    Devices::Row& row = run_.describe_device(facts.integer("id"));
    row.name = run_.keep(facts.text("name"));
    for (const auto& [key, column] : conventions::kineto::kDeviceProperties) row.*column = facts.integer(key);
    row.shared_bytes_per_sm = std::max(row.shared_bytes_per_sm, facts.integer("maxSharedMemoryPerMultiProcessor"));
    row.shared_bytes_per_block = std::max(row.shared_bytes_per_block, facts.integer("sharedMemPerBlock"));
    // ROCm's numbers here would pass for a compute capability.
    if (row.name.find("AMD") != std::string_view::npos || row.warp_size == 64) {
      row.compute_major = row.compute_minor = kNull;
    }
  }

  void add_warning(const JsonValue& warning) {
    if (warning.kind != JsonValue::Kind::kContainer) return;
    Members& parts = trace_.args.read(warning.raw.data());
    carry_warning(run_, parts.text("code"), parts.text("message"), parts.integer("incomplete") == 1);
  }

  RunBuilder& run_;
  TraceContext trace_;
  std::map<BegunKey, std::vector<Begun>> begun_;
  size_t begun_bytes_ = 0;
};

}  // namespace

bool import_chrome_trace(ByteStream& stream, RunBuilder& run) {
  ChromeImporter importer(run);
  const TraceOutcome outcome = read_trace(stream, importer);
  if (!outcome.is_trace) return false;
  importer.finish();
  run.input().format = "chrome";
  run.input().unreadable_events += outcome.unreadable_events;
  if (outcome.cut_short) run.note_cut_short();
  if (outcome.has_more) {
    run.note("trailing_data",
             run.input().path +
                 " goes on after its trace ends, and the rest is left out: give each trace as a file of its own",
             true);
  }
  return true;
}

}  // namespace warpglass::importer
