// Chrome's trace format, laid out as Kineto does: on a GPU's tracks `pid` is the device and `tid` the stream.
#include <fmt/core.h>

#include <algorithm>

#include "base/plain_text.h"
#include "formats/export/chrome/kineto.h"
#include "formats/export/io/file_sink.h"
#include "formats/export/timeline/lanes.h"
#include "formats/export/timeline/launch_counters.h"
#include "formats/export/timeline/timeline.h"
#include "report/import_tables.h"

namespace warpglass::exporter {
namespace {

using namespace report;

struct Run {
  explicit Run(const Job& of) : job(of), names(of.report), timeline(of) {}

  const Job& job;
  Names names;
  Timeline timeline;
};

template <class Item, class Describe>
std::string json_array(const std::vector<Item>& items, const Describe& describe) {
  std::string json;
  for (const Item& item : items) json += (json.empty() ? "" : ", ") + describe(item).json();
  return '[' + json + ']';
}

JsonObject head_of(const Run& run, int64_t rank) {
  JsonObject head;
  head.add("schemaVersion", 1);
  if (rank != kNull) {
    int64_t world_size = std::min(*run.names.ranks().rbegin(), INT64_MAX - 1) + 1;
    for (const Imports::Row& file : run.job.report.rows<Imports>()) world_size = std::max(world_size, file.world_size);
    for (const Processes::Row& row : run.job.report.rows<Processes>())
      world_size = std::max(world_size, row.world_size);
    head.add("distributedInfo", JsonObject().add("rank", rank).add("world_size", world_size));
  }
  return head.add_json("deviceProperties", json_array(run.job.report.rows<Devices>(), device_properties))
      .add("displayTimeUnit", "ms")
      .add("baseTimeNanoseconds", run.names.recording().origin_unix_ns);
}

class TraceWriter {
 public:
  TraceWriter(const Run& run, std::vector<int64_t> processes, const std::filesystem::path& path)
      : run_(run),
        processes_(std::move(processes)),
        several_processes_(std::ssize(processes_) - std::ranges::count(processes_, kNull) > 1),
        file_(path),
        counters_(run.job),
        lanes_([this](size_t /*lane*/, const Track& track, bool first) { add_lane(track, first); },
               [](size_t, int64_t, uint32_t) {}) {}

  void write(int64_t rank) {
    JsonObject head = head_of(run_, rank);
    if (!processes_.empty()) head.add("host_name", run_.names.process(processes_[0]).host);
    const auto [start, end] = run_.timeline.extent();
    JsonObject whole;
    whole.add("ph", "X").add("cat", "Trace").add("name", "Warpglass").add("pid", "Spans").add("tid", "Warpglass");
    whole.add_microseconds("ts", start).add_microseconds("dur", end - start);
    file_.write(fmt::format("{{{},\n\"traceEvents\": [\n{}", head.members(), whole.json()));
    for (const int64_t process : processes_) write_process(process);
    const auto describe = [](const Warning& warning) {
      return JsonObject()
          .add("code", warning.code)
          .add("message", warning.message)
          .add("incomplete", warning.incomplete ? 1 : 0);
    };
    file_.write(fmt::format("\n],\n\"warnings\": {}}}\n", json_array(run_.job.report.warnings(), describe)));
    file_.close();
  }

 private:
  struct Place {
    int64_t pid;
    int64_t tid;
  };

  static JsonObject at(std::string_view phase, std::string_view category, std::string_view name, Place place,
                       int64_t time) {
    JsonObject event;
    event.add("ph", phase).add("cat", category).add("name", is_null(name) ? "" : name);
    event.add("pid", place.pid).add("tid", place.tid).add_microseconds("ts", time);
    return event;
  }

  void put(const JsonObject& event) { file_.write(",\n" + event.json()); }

  void put_name(std::string_view of, Place place, std::string_view name) {
    put(at("M", {}, of, place, 0).add("args", JsonObject().add("name", name)));
  }

  void write_process(int64_t process) {
    if (process != kNull) put_name("process_name", {run_.names.pid(process), 0}, run_.names.process_title(process));
    KinetoDescriber describer;
    // An imported trace has its own producer's projections.
    const bool has_annotations = !run_.job.report.frames(GpuAnnotations::kTable).empty();
    run_.timeline.visit(process, [&](const Event& event) {
      if (holds_samples(event.table())) return add_samples(event);
      if (has_annotations && event.is<GpuRanges>()) return;
      if (auto described = describer.describe(event)) add(event, *described);
    });
    lanes_.finish();
  }

  int64_t pid_of(int64_t process, int64_t device) {
    if (device == kNull) return run_.names.pid(process);
    if (named_devices_.insert(device).second) put_name("process_name", {device, 0}, fmt::format("GPU {}", device));
    return device;
  }

  // A lane has its stream's number if that is free, and otherwise one that no stream or thread has.
  void add_lane(const Track& track, bool first) {
    Place place{pid_of(track.process, track.device), track.stream};
    const bool is_own =
        first && track.is_stream() && track.stream != kNull && streams_.emplace(place.pid, place.tid).second;
    if (!is_own) place.tid = ++last_spare_tid_;
    std::string title = title_of(track, run_.names);
    if (several_processes_ && track.device != kNull) title += fmt::format(" of pid {}", run_.names.pid(track.process));
    put_name("thread_name", place, title);
    places_.push_back(place);
  }

  // Readers tie calls to ranges by their thread, so those stay on it however they overlap.
  Place place_of(const Event& event) {
    if (event.is<GpuAnnotations>() && event.stream != kNull) return {pid_of(event.process, event.device), event.stream};
    const bool on_thread = event.is<Ranges>() || event.is<ApiCalls>() || event.is<Marks>();
    if (!on_thread) return places_[lanes_.begin(track_of(event), event.start, event.end)];
    const Place place{run_.names.pid(event.process), event.thread == kNull ? 0 : event.thread};
    if (threads_.emplace(place.pid, place.tid).second) {
      const std::string_view name = run_.names.thread_name(event.process, event.thread);
      if (!name.empty()) put_name("thread_name", place, name);
    }
    return place;
  }

  void add(const Event& event, KinetoEvent& described) {
    auto& [category, name, args] = described;
    const Place place = place_of(event);
    if (several_processes_ && event.process != kNull && track_of(event).device != kNull) {
      args.add("pid", run_.names.pid(event.process));
    }
    add_counters(event, args);
    if (event.is<Marks>()) return put(at("i", category, name, place, event.start).add("s", "t").add("args", args));
    if (is_start_end_range(event)) {
      const int64_t id = event.value(Ranges::id);
      const int64_t end_thread = event.value(Ranges::end_thread);
      put(at("b", category, name, place, event.start).add("id", id).add("args", args));
      return put(
          at("e", category, name, {place.pid, end_thread == kNull ? place.tid : end_thread}, event.end).add("id", id));
    }
    put(at("X", category, name, place, event.start).add_microseconds("dur", event.end - event.start).add("args", args));
    add_flow(event, place);
  }

  void add_counters(const Event& event, JsonObject& args) {
    std::string json;
    counters_.for_each(event, [&](std::string_view name, double value) {
      append_json_string(json += json.empty() ? "{" : ", ", name);
      json += fmt::format(": {}", value);
    });
    if (!json.empty()) args.add_json("counters", json + '}');
  }

  void add_flow(const Event& event, Place place) {
    if (event.correlation == kNull || event.process == kNull) return;
    constexpr int kCorrelationBits = 36;  // with the process, still exact in a double
    const int64_t id = several_processes_ ? event.process << kCorrelationBits ^ event.correlation : event.correlation;
    if (is_launch(event)) put(at("s", "ac2g", "ac2g", place, event.start).add("id", id));
    if (is_gpu_work(event)) put(at("f", "ac2g", "ac2g", place, event.start).add("id", id).add("bp", "e"));
  }

  void add_samples(const Event& event) {
    for_each_sample(event, [&](const Sample& sample) {
      std::string name(sample.name);
      if (!sample.unit.empty()) name += fmt::format(" ({})", sample.unit);
      if (several_processes_ && event.is<Allocations>())
        name += fmt::format(" of pid {}", run_.names.pid(event.process));
      put(at("C", {}, name, {pid_of(event.process, event.device), 0}, event.start)
              .add("args", JsonObject().add_cell("value", sample.value)));
    });
  }

  const Run& run_;
  std::vector<int64_t> processes_;
  bool several_processes_;
  FileSink file_;
  LaunchCounters counters_;
  Lanes lanes_;
  std::vector<Place> places_;  // by lane
  std::set<int64_t> named_devices_;
  std::set<std::pair<int64_t, int64_t>> streams_, threads_;
  int64_t last_spare_tid_ = 1'000'000'000;
};

}  // namespace

void write_chrome_file(const Job& job, const std::filesystem::path& file) {
  const Run run(job);
  const std::set<int64_t> ranks = run.names.ranks();
  TraceWriter(run, run.timeline.processes(), file).write(ranks.size() == 1 ? *ranks.begin() : kNull);
}

// What is of no rank, such as the launcher and the GPUs' counters, goes with the lowest.
void write_chrome_folder(const Job& job, const std::filesystem::path& folder) {
  const Run run(job);
  const std::set<int64_t> ranks = run.names.ranks();
  const int64_t lowest = ranks.empty() ? 0 : *ranks.begin();
  std::map<int64_t, std::vector<int64_t>> by_rank = {{lowest, {}}};
  for (const int64_t process : run.timeline.processes()) {
    by_rank[std::max(run.names.process(process).rank, lowest)].push_back(process);
  }
  std::filesystem::create_directory(folder);
  for (const auto& [rank, processes] : by_rank) {
    TraceWriter(run, processes, folder / fmt::format("rank-{}.json", rank)).write(ranks.empty() ? kNull : rank);
  }
}

}  // namespace warpglass::exporter
