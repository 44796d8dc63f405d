// Perfetto's protobuf: one sequence of track events, whose times are the run's.
#include <fmt/core.h>

#include "analysis/typed_cell.h"
#include "formats/export/io/file_sink.h"
#include "formats/export/io/numbered_texts.h"
#include "formats/export/perfetto/message.h"
#include "formats/export/timeline/lanes.h"
#include "formats/export/timeline/launch_counters.h"
#include "formats/export/timeline/stack_texts.h"
#include "formats/export/timeline/timeline.h"

namespace warpglass::exporter {
namespace {

using namespace perfetto;
using report::kNull;

class PerfettoWriter {
 public:
  PerfettoWriter(const Job& job, const std::filesystem::path& path)
      : job_(job),
        file_(path),
        names_(job.report),
        timeline_(job),
        counters_(job),
        stacks_(job.report),
        lanes_([this](size_t /*lane*/, const Track& track, bool first) { add_lane(track, first); },
               [this](size_t lane, int64_t time, uint32_t /*tag*/) {
                 start_event(TrackEvent::kEnd, lane_uuids_[lane]);
                 write_event(time);
               }) {}

  void write() {
    write_clocks();
    for (const int64_t process : timeline_.processes()) {
      begin_process(process);
      timeline_.visit(process, [&](const Event& event) {
        if (!holds_samples(event.table())) return add_slice(event);
        for_each_sample(event, [&](const Sample& sample) { add_sample(event, sample); });
      });
      lanes_.finish();
    }
    write_warnings();
    file_.close();
  }

 private:
  // Perfetto has no negative times.
  uint64_t timestamp(int64_t time) const { return time - timeline_.extent().start; }

  void write_packet(Message& packet) {
    file_.write(framed_.clear().message(Trace::kPacket, packet.integer(Packet::kSequence, 1)).bytes());
  }

  void write_clocks() {
    const auto clock = [](ClockSnapshot::Clock id, uint64_t time) {
      return Message().integer(ClockSnapshot::kClockId, id).integer(ClockSnapshot::kClockTime, time);
    };
    Message snapshot;
    snapshot.message(ClockSnapshot::kClocks, clock(ClockSnapshot::kBootTime, timestamp(0)));
    if (const int64_t origin = names_.recording().origin_unix_ns; origin != kNull) {
      snapshot.message(ClockSnapshot::kClocks, clock(ClockSnapshot::kRealTime, origin));
    }
    write_packet(Message().message(Packet::kClockSnapshot, snapshot).integer(Packet::kFlags, Packet::kStateCleared));
  }

  uint64_t add_track(Message& descriptor) {
    write_packet(Message().message(Packet::kTrack, descriptor.integer(TrackDescriptor::kUuid, ++last_uuid_)));
    return last_uuid_;
  }

  Message titled(int64_t device, std::string_view title) const {
    Message descriptor;
    descriptor.text(TrackDescriptor::kName,
                    device == kNull ? std::string(title) : fmt::format("GPU {} {}", device, title));
    return process_uuid_ == 0 ? descriptor : descriptor.integer(TrackDescriptor::kParent, process_uuid_);
  }

  void begin_process(int64_t process) {
    counter_uuids_.clear();
    process_uuid_ = 0;
    if (process == kNull) return;
    Message described;
    described.integer(ProcessDescriptor::kPid, names_.pid(process))
        .text(ProcessDescriptor::kName, names_.process_title(process));
    process_uuid_ = add_track(Message().message(TrackDescriptor::kProcess, described));
  }

  // Perfetto draws lanes of the same name as one track.
  void add_lane(const Track& track, bool first) {
    if (!first || !track.is_thread() || track.thread <= 0 || track.thread > INT32_MAX) {
      Message descriptor = titled(track.device, title_of(track, names_));
      return lane_uuids_.push_back(add_track(descriptor));
    }
    // A main thread's id is its process's, also where that was replaced.
    const int64_t pid = names_.pid(track.process);
    Message thread;
    thread.integer(ThreadDescriptor::kPid, pid)
        .integer(ThreadDescriptor::kTid, track.thread == names_.process(track.process).pid ? pid : track.thread);
    const std::string_view name = names_.thread_name(track.process, track.thread);
    if (!name.empty()) thread.text(ThreadDescriptor::kName, name);
    lane_uuids_.push_back(add_track(Message().message(TrackDescriptor::kThread, thread)));
  }

  uint64_t intern(Interned::Kind kind, std::string_view text) {
    return 1 + texts_[kind].number(text, [&](uint64_t number) {
      interned_.message(kind, Message().integer(Interned::kId, 1 + number).text(Interned::kText, text));
    });
  }

  Message& start_event(TrackEvent::Type type, uint64_t track) {
    return event_.clear().integer(TrackEvent::kType, type).integer(TrackEvent::kTrack, track);
  }

  void write_event(int64_t time) {
    packet_.clear().integer(Packet::kTimestamp, timestamp(time)).integer(Packet::kFlags, Packet::kNeedsState);
    if (!interned_.bytes().empty()) packet_.message(Packet::kInterned, interned_);
    write_packet(packet_.message(Packet::kEvent, event_));
    interned_.clear();
  }

  void annotate(std::string_view name, const analysis::Cell& cell) {
    if (std::holds_alternative<std::monostate>(cell)) return;
    annotation_.clear().integer(Annotation::kName, intern(Interned::kAnnotationNames, name));
    if (const auto* integer = std::get_if<int64_t>(&cell)) annotation_.integer(Annotation::kInteger, *integer);
    if (const auto* real = std::get_if<double>(&cell)) annotation_.real(Annotation::kReal, *real);
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      annotation_.integer(Annotation::kText, intern(Interned::kAnnotationTexts, *text));
    }
    event_.message(TrackEvent::kAnnotation, annotation_);
  }

  void add_slice(const Event& event) {
    const report::Table& table = event.table();
    if (table.find("end_ns") == report::Table::kNoColumn) {
      start_event(TrackEvent::kInstant, lane_uuids_[lanes_.instant(track_of(event), event.start)]);
    } else {
      start_event(TrackEvent::kBegin, lane_uuids_[lanes_.begin(track_of(event), event.start, event.end)]);
    }
    const StackTexts::Text& stack = stacks_.of(event.value(table.find("stack")));
    const bool named_by_stack = event.is<report::CpuSamples>() && !stack.innermost.empty();
    event_.integer(TrackEvent::kName, intern(Interned::kEventNames, named_by_stack ? std::string_view(stack.innermost)
                                                                                   : name_of(event, room_)));
    event_.integer(TrackEvent::kCategory, intern(Interned::kCategories, table.name));
    for (size_t column = 0; column < table.columns.size(); ++column) {
      const std::string_view name = table.columns[column].name;
      if (name == "start_ns" || name == "end_ns" || name == "name" || name == "process" || name == "stack") continue;
      annotate(name, analysis::typed_cell(*event.frame, column, event.row));
    }
    if (!stack.whole.empty()) annotate("stack", std::string_view(stack.whole));
    counters_.for_each(event, [&](std::string_view name, double value) { annotate(name, value); });
    constexpr int kCorrelationBits = 40;
    const uint64_t flow = process_uuid_ << kCorrelationBits ^ static_cast<uint64_t>(event.correlation);
    if (is_launch(event)) event_.fixed(TrackEvent::kFlow, flow);
    if (is_gpu_work(event) && event.correlation != kNull) event_.fixed(TrackEvent::kFlowEnd, flow);
    write_event(event.start);
  }

  void add_sample(const Event& event, const Sample& sample) {
    uint64_t& uuid = counter_uuids_[{event.device, event.thread, std::string(sample.name)}];
    if (uuid == 0) {
      Message descriptor =
          titled(event.device, event.thread == kNull ? std::string(sample.name)
                                                     : fmt::format("thread {}, {}", event.thread, sample.name));
      uuid = add_track(
          descriptor.message(TrackDescriptor::kCounter, Message().text(CounterDescriptor::kUnitName, sample.unit)));
    }
    start_event(TrackEvent::kCounter, uuid).real(TrackEvent::kValue, sample.value);
    write_event(event.start);
  }

  // Each spans the whole run, so that it is in view wherever one looks.
  void write_warnings() {
    for (const report::Warning& warning : job_.report.warnings()) {
      const uint64_t uuid = add_track(Message().text(TrackDescriptor::kName, "warnings"));
      start_event(TrackEvent::kBegin, uuid)
          .integer(TrackEvent::kName, intern(Interned::kEventNames, warning.message))
          .integer(TrackEvent::kCategory, intern(Interned::kCategories, "warnings"));
      annotate("code", std::string_view(warning.code));
      annotate("incomplete", int64_t{warning.incomplete ? 1 : 0});
      write_event(timeline_.extent().start);
      start_event(TrackEvent::kEnd, uuid);
      write_event(timeline_.extent().end);
    }
  }

  const Job& job_;
  FileSink file_;
  Names names_;
  Timeline timeline_;
  LaunchCounters counters_;
  StackTexts stacks_;
  Lanes lanes_;
  uint64_t last_uuid_ = 0;
  uint64_t process_uuid_ = 0;  // 0 for the tracks of no process
  std::vector<uint64_t> lane_uuids_;
  std::map<std::tuple<int64_t, int64_t, std::string>, uint64_t> counter_uuids_;  // by device, thread and name
  std::map<Interned::Kind, NumberedTexts> texts_;
  Message event_, annotation_, interned_, packet_, framed_;  // kept for their memory
  std::string room_;
};

}  // namespace

void write_perfetto(const Job& job, const std::filesystem::path& file) { PerfettoWriter(job, file).write(); }

}  // namespace warpglass::exporter
