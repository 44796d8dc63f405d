#include "formats/import/run/run_builder.h"

#include "base/demangle.h"
#include "base/error.h"
#include "formats/conventions/kineto.h"
#include "formats/import/run/process_sweep.h"
#include "report/derived.h"
#include "report/format.h"

namespace warpglass::importer {

using namespace report;

RunBuilder::RunBuilder(Writer::FrameSink sink, const formats::ImportOptions& options)
    : Catalogue(writer_),
      options_(options),
      sink_(std::move(sink)),
      writer_(sink_, next_kernel_),
      rows_(options.memory_bytes / 4),
      join_(std::make_unique<LaunchJoin>(options.memory_bytes / 2)),
      events_(options.memory_bytes / 4) {}

void RunBuilder::complete(Kernels::Row& kernel) {
  constexpr size_t kMostRemembered = 10'000;
  check_name_length(kernel.name);
  if (kernel.name.starts_with("_Z")) {
    if (demangled_.size() > kMostRemembered) demangled_.clear();
    const auto [entry, is_new] = demangled_.try_emplace(std::string(kernel.name));
    if (is_new) entry->second = demangle(entry->first).substr(0, kMaxTextBytes);
    kernel.mangled_name = std::exchange(kernel.name, entry->second);
  }
  if (kernel.mangled_name == kernel.name) kernel.mangled_name = {};
  kernel.class_ = launch_class(kernel);
}

void RunBuilder::complete(Ranges::Row& range, Event& event) {
  if (is_null(range.style)) range.style = "push_pop";
  if (range.unfinished == kNull) range.unfinished = 0;
  event.depth = std::clamp<int64_t>(std::exchange(range.depth, kNull), 0, kDeepestRange);
  event.apart = range.category == conventions::kineto::kPythonCategory;
}

bool RunBuilder::cover(int64_t start, int64_t end) {
  if (start < -kMaxTime || end > kMaxTime || end < start) return false;
  Input& file = input();
  file.first_ns = file.first_ns == kNull ? start : std::min(file.first_ns, start);
  file.last_ns = std::max(file.last_ns, end);
  return true;
}

bool RunBuilder::accept(const Event& event) {
  tick();
  if (event.type == type_of<EventRecords::Row>()) return event.correlation != kNull;  // its call has the time
  if (event.type == type_of<Messages::Row>()) {
    // It may lack either time, and between hosts can seem to arrive before it is sent.
    const bool sent = cover(event.start, event.start);
    if (cover(event.end, event.end) || sent) return true;
  } else if (cover(event.start, event.end)) {
    return true;
  }
  count_unreadable();
  return false;
}

void RunBuilder::stage(Event event, int64_t process) {
  event.owner = static_cast<int32_t>(process != kNull ? process : ~input_number());
  event.at = event.start != kNull ? event.start : kMaxTime;
  event.until = std::max(event.at, event.end);
  const bool is_call = event.type == type_of<ApiCalls::Row>();
  if (event.thread == kNull && !is_call && event.type != type_of<Ranges::Row>()) {
    // Until its call is found it is in no range, not even in those whose thread the file does not name.
    event.thread = kNull + 1;
    const bool has_call = event.correlation != kNull && event.type != type_of<Messages::Row>();
    if (has_call && !only_gpu_work()) return join_->add_effect(input_number(), event);
  }
  if (event.correlation != kNull && is_call) join_->add_call(input_number(), event);
  events_.add(event);
}

void RunBuilder::tick() {
  constexpr uint64_t kEventsBetween = 4096;
  if (++ticks_ % kEventsBetween == 0 && options_.on_progress) options_.on_progress();
}

void RunBuilder::finish() {
  const std::vector<int64_t> shifts = write_definitions();
  std::move(*std::exchange(join_, nullptr)).finish([&](Event event) {
    tick();
    if (event.owner < 0) event.owner = static_cast<int32_t>(input(~event.owner).main_process);
    events_.add(event);
  });

  events_.sort();
  int64_t next_range = 1;
  while (events_.front() != nullptr) {
    const int32_t owner = events_.front()->owner;
    const uint32_t number = owner < 0 ? ~owner : input_of(owner);
    const Input& file = input(number);
    ProcessSweep sweep({owner < 0 ? file.main_process : owner, shifts[number], file.collectives_on_gpu}, rows_, writer_,
                       next_range);
    try {
      for (; events_.front() != nullptr && events_.front()->owner == owner; events_.pop()) {
        tick();
        sweep.add(*events_.front());
      }
    } catch (const Error& error) {
      throw Error("{}: {}", file.path, error.what());
    }
    sweep.finish();
  }
  writer_.flush();
}

}  // namespace warpglass::importer
