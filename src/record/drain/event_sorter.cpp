#include "record/drain/event_sorter.h"

#include <cstring>

#include "base/text.h"
#include "record/drain/sane_flags.h"
#include "record/drain/troubles.h"
#include "report/format.h"

namespace warpglass::record {
namespace {

using spool::Named;

constexpr size_t kMaxNamesDefined = 100'000;

template <class Event, class... Options>
constexpr bool kIsOneOf = (std::is_same_v<Event, Options> || ...);

// The report's writer relies on this, and a stray write in the program could break it.
template <class Event>
bool has_sane_times(const Event& event) {
  if constexpr (requires { event.work; }) return has_sane_times(event.work);
  if constexpr (requires { event.end; })
    return event.start >= 0 && event.start <= event.end && event.end <= report::kMaxTime;
  if constexpr (requires { event.time; }) return event.time >= 0 && event.time <= report::kMaxTime;
  if constexpr (requires { event.complete; }) return event.complete >= 0 && event.complete <= report::kMaxTime;
  return true;
}

// Field by field: a plain copy goes through memory, in wider pieces than were just written there, and stalls the CPU.
SpoolEvent copy_of(const SpoolEvent& event) {
  return {event.type,
          event.time,
          event.thread,
          {event.body.data(), event.body.size()},
          {event.text.data(), event.text.size()}};
}

}  // namespace

template <class Event>
void EventSorter::on(const Event& body, const SpoolEvent& event) {
  using namespace spool;  // NOLINT(google-build-using-namespace)
  if constexpr (kIsOneOf<Event, Kernel, Copy, Memset, WholeGraph>) {
    work_.add(body);
  } else if constexpr (kIsOneOf<Event, Call>) {
    calls_.add(body, event.thread, event.time, ranges_.scope_of_call(event.thread));
  } else if constexpr (kIsOneOf<Event, Sync, EventRecord>) {
    syncs_.add(body);
  } else if constexpr (kIsOneOf<Event, PlainPush>) {
    ranges_.push(event.thread, {.text = event.text}, 0, body.depth, event.time,
                 [&] { return names_.resolve({}, SpoolEvent(event)); });
  } else if constexpr (kIsOneOf<Event, Enter>) {
    const uint32_t stack = RegionSites::stack_of(body.paradigm);
    ranges_.push(event.thread, {stack, body.site}, stack, body.depth, event.time, [&] {
      facts_.paradigms[static_cast<size_t>(body.paradigm) % kParadigms] = true;
      return sites_.resolve(body, event.thread);
    });
  } else if constexpr (kIsOneOf<Event, Leave>) {
    ranges_.pop(event.thread, RegionSites::stack_of(body.paradigm), body.depth, event.time);
  } else if constexpr (kIsOneOf<Event, LeaveWithBytes>) {
    ranges_.pop(event.thread, RegionSites::stack_of(body.leave.paradigm), body.leave.depth, event.time, {}, body.bytes);
  } else if constexpr (kIsOneOf<Event, Muted>) {
    sites_.note_muted(body.site);
  } else if constexpr (kIsOneOf<Event, Pop>) {
    ranges_.pop(event.thread, body.domain, body.depth, event.time, event.text);
  } else if constexpr (kIsOneOf<Event, RangeStart>) {
    ranges_.start(names_.resolve(body.annotation, event), body.id, event.time);
  } else if constexpr (kIsOneOf<Event, RangeEnd>) {
    ranges_.end(event.thread, body.id, event.time, event.text);
  } else if constexpr (kIsOneOf<Event, Mark>) {
    ranges_.mark(names_.resolve(body.annotation, event), event.time);
  } else if constexpr (kIsOneOf<Event, StructuredPayload>) {
    names_.set_structured_payload(event.thread, event.text);
  } else if constexpr (kIsOneOf<Event, Allocation>) {
    memory_.add(body);
  } else if constexpr (kIsOneOf<Event, NodeCreated>) {
    calls_.audit().captured(event.thread, event.time);
    work_.node_created(body.node, {ranges_.scope_of_call(event.thread), body.stack});
  } else if constexpr (kIsOneOf<Event, NodeCloned>) {
    work_.node_cloned(body.node, body.original);
  } else if constexpr (kIsOneOf<Event, NodeDestroyed>) {
    work_.node_destroyed(body.node, event.time);
  } else if constexpr (kIsOneOf<Event, ForgetKernelNames>) {
    work_.forget_kernel_names();
  } else if constexpr (kIsOneOf<Event, Device>) {
    context_.add_device(body, event.text);
  } else if constexpr (kIsOneOf<Event, ContextCreated>) {
    context_.add_context(body);
  } else if constexpr (kIsOneOf<Event, ContextDestroyed>) {
    memory_.context_destroyed(body.context, event.time);
  } else if constexpr (kIsOneOf<Event, CubinPiece>) {
    source_.add(body, event.text);
  } else if constexpr (kIsOneOf<Event, PcSamples, SamplingTotals, InstructionCounts, CountedLaunch>) {
    source_.add(body);
  } else if constexpr (requires { cpu_.add(body, event); }) {
    cpu_.add(body, event);
  } else if constexpr (kIsOneOf<Event, Holding, Chosen, Measured, CountersMissing, NodeUnrolled, GpuMetrics>) {
    measurements_.add(body, event.text);
  } else if constexpr (kIsOneOf<Event, Trouble>) {
    facts_.silent_openmp_runtime |= body.problem == Problem::kNoOpenMpTools;
    note_trouble(context_, body, event.text);
  } else {
    static_assert(kIsOneOf<Event, TextPart>, "only the spool's reader handles an event that is missing here");
  }
}

template <class Event>
void EventSorter::decode(const SpoolEvent& event) {
  Event body{};
  if (event.body.size() == sizeof body) std::memcpy(&body, event.body.data(), sizeof body);
  if (event.body.size() == sizeof body && has_sane_times(body) && has_sane_flags(body)) return on(body, event);
  note_corruption(context_, 1);
}

[[gnu::noinline]] void EventSorter::handle(const SpoolEvent& event) {
  static constexpr auto kDecoders = []<class... Events>(const std::variant<Events...>*) {
    return std::array{&EventSorter::decode<Events>...};
  }(static_cast<const spool::AnyEvent*>(nullptr));
  if (event.type >= kDecoders.size() || event.time > report::kMaxTime) return note_corruption(context_, 1);
  facts_.first_event = std::min(facts_.first_event, event.time);
  (this->*kDecoders[event.type])(event);
}

// Ranges can come every few nanoseconds, so all that they usually need is compiled into this loop.
[[gnu::flatten]] int64_t EventSorter::handle(EventRun& given) {
  using namespace spool;  // NOLINT(google-build-using-namespace)
  EventRun run = given;
  int64_t time = 0;
  for (SpoolEvent event{}; run.next(event); time = event.time) {
    const bool usual = event.time >= facts_.first_event && event.time <= report::kMaxTime;
    switch (usual ? event.type : kTypeOf<TextPart>) {
        // clang-format off
      case kTypeOf<Enter>: decode<Enter>(event); break;
      case kTypeOf<Leave>: decode<Leave>(event); break;
      case kTypeOf<PlainPush>: decode<PlainPush>(event); break;
      case kTypeOf<Push>: decode<Push>(event); break;
      case kTypeOf<Pop>: decode<Pop>(event); break;
      default: handle(copy_of(event));
        // clang-format on
    }
  }
  given = run;
  return time;
}

void EventSorter::on(const spool::Started& started, const SpoolEvent& event) {
  std::vector<std::string> words;
  for (std::string_view rest = event.text; !rest.empty();) {
    words.emplace_back(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), words.back().size() + 1));
  }
  facts_.command = shell_join(words);
  facts_.started = started;
  ++facts_.version;
}

void EventSorter::on(const spool::CudaStarted& started, const SpoolEvent& event) {
  facts_.cuda = started;
  facts_.watermark.complete = event.time;
  ++facts_.version;
}

void EventSorter::on(const spool::Push& push, const SpoolEvent& event) {
  const spool::Annotation& raw = push.annotation;
  const auto describe = [&] { return names_.resolve(raw, event); };
  if (names_.is_nccl(raw.domain)) {
    ranges_.push(describe(), raw.domain, push.depth, event.time);
    return work_.nccl().begun(ranges_.scope_of(event.thread));
  }
  if (raw.payload_type != spool::PayloadType::kNone || raw.registered_string != 0)
    return ranges_.push(describe(), raw.domain, push.depth, event.time);
  const CallTree::Key key{uint64_t{raw.category} << 32 | raw.domain, raw.has_color ? uint64_t{raw.color} + 1 : 0,
                          event.text};
  ranges_.push(event.thread, key, raw.domain, push.depth, event.time, describe);
}

void EventSorter::on(const spool::Detail& detail, const SpoolEvent& event) {
  if (detail.paradigm != spool::Paradigm::kMpi) return;
  const bool had_rank = mpi_.rank().rank != report::kNull;
  mpi_.add(detail.type, event);
  if (had_rank || mpi_.rank().rank == report::kNull || !facts_.started) return;
  facts_.started->rank = static_cast<int32_t>(mpi_.rank().rank);
  facts_.started->world_size = static_cast<int32_t>(mpi_.rank().world_size);
  ++facts_.version;
}

bool EventSorter::has_room_for_name(size_t& count) {
  if (++count == kMaxNamesDefined + 1) {
    context_.router.note(context_.process,
                         {"too_many_names", "threads and streams past the first 100,000 have no names", false});
  }
  return count <= kMaxNamesDefined;
}

void EventSorter::name_thread(int64_t thread, std::string_view name, bool through_nvtx) {
  if (!has_room_for_name(through_nvtx ? nvtx_names_ : system_names_)) return;
  if (through_nvtx) threads_named_by_nvtx_.insert(thread);
  if (through_nvtx || !threads_named_by_nvtx_.contains(thread)) {
    context_.router.define(report::Threads::Row{context_.process, thread, name});
  }
}

void EventSorter::on(const spool::Name& name, const SpoolEvent& event) {
  const auto id = static_cast<int64_t>(name.id);
  const auto name_resource = [&](std::string_view kind) {
    if (!has_room_for_name(nvtx_names_)) return;
    context_.router.define(report::ResourceNames::Row{context_.process, kind, id, event.text});
  };
  switch (name.kind) {
    case Named::kThread:
      return name_thread(id, event.text, true);
    case Named::kSystemThread:
      ranges_.set_system_name(static_cast<int32_t>(id), event.text);
      return name_thread(id, event.text, false);
    case Named::kDomain:
      return names_.name_domain(name.id, event.text);
    case Named::kCategory:
      ranges_.forget_keys();
      return names_.name_category(name.id, event.text);
    case Named::kRegisteredString:
      return names_.register_string(name.id, event.text);
    case Named::kStream:
      return name_resource("stream");
    case Named::kContext:
      return name_resource("context");
    case Named::kDevice:
      return name_resource("device");
    case Named::kKernel:
      return work_.name_kernel(name.id, event.text);
    case Named::kCall:
      return calls_.name_call(name.id, event.text);
    case Named::kFunction:
      return source_.name_function(name.id, event.text);
    case Named::kStallReason:
      return source_.name_stall_reason(name.id, event.text);
    case Named::kSite:
      return sites_.define(name.id, event.text);
  }
}

void EventSorter::close_own_window(int64_t time) {
  for (Window& window : context_.router.windows()) {
    if (window.process == context_.process && window.end == kNever) window.end = std::max(time, window.start);
  }
}

void EventSorter::on(const spool::WindowEdge& edge, const SpoolEvent& event) {
  close_own_window(event.time);
  if (edge.open) context_.router.open_window(context_.process, event.time);
}

void EventSorter::on(const spool::Watermark& watermark, const SpoolEvent& event) {
  facts_.watermark = watermark;
  work_.advance(watermark.complete, event.time);
  calls_.advance(watermark.complete);
  memory_.advance(watermark.complete);
}

void EventSorter::on(const spool::Delay& delay, const SpoolEvent& /*event*/) {
  constexpr auto kCauses =
      std::to_array<std::string_view>({"setup", "instrumentation", "buffer", "flush", "window", "backlog", "exit",
                                       "counters", "sampling", "compile", "module", "function"});
  const auto index = static_cast<size_t>(delay.cause);
  if (index >= kCauses.size()) return;
  const int64_t thread = delay.thread == 0 ? report::kNull : delay.thread;
  if (delay.cause >= spool::Cause::kCompile) {
    context_.router.add(context_.process,
                        report::ModuleLoads::Row{delay.start, delay.end, kCauses[index], context_.process, thread,
                                                 context_.widen_or_null(delay.correlation)});
  } else {
    context_.router.add_span(report::Overhead::Row{delay.start, delay.end, kCauses[index], context_.process, thread,
                                                   delay.blocking ? 1 : 0});
  }
}

void EventSorter::on(const spool::Migration& migration, const SpoolEvent& /*event*/) {
  context_.router.add(context_.process,
                      report::Migrations::Row{
                          migration.start, migration.end, word_for(migration.direction),
                          static_cast<int64_t>(migration.bytes), static_cast<int64_t>(migration.address),
                          word_for(migration.cause, {"user", "coherence", "prefetch", "eviction", "access_counters"}),
                          context_.process, context_.device(migration.device)});
}

void EventSorter::on(const spool::PageFault& fault, const SpoolEvent& /*event*/) {
  context_.router.add(context_.process,
                      report::PageFaults::Row{fault.start, fault.end, fault.device == spool::kNoId ? "cpu" : "gpu",
                                              static_cast<int64_t>(fault.faults), static_cast<int64_t>(fault.address),
                                              word_for(fault.access, {"read", "write", "atomic", "prefetch"}),
                                              context_.process, context_.device(fault.device)});
}

void EventSorter::end_batch() {
  work_.write_new();
  if (!facts_.traces_cuda()) work_.nccl().advance(kNever);
}

void EventSorter::settle(const Window& window) {
  work_.give_up_waiting(std::max(window.end, window.last_work_end));
  work_.nccl().advance(window.end);
  memory_.advance(window.end);
}

void EventSorter::finish(Recording& recording, int64_t time) {
  work_.projector().write_all(&recording);
  work_.nccl().write_all(&recording);
  ranges_.write_open_ranges(recording, time);
}

void EventSorter::close(int64_t time) {
  work_.write_new();
  work_.give_up_waiting(kNever);
  memory_.close(time);
  mpi_.close();
  for (Recording* recording : context_.router.open_reports()) finish(*recording, time);
  close_own_window(time + 1);
}

}  // namespace warpglass::record
