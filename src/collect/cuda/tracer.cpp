#include "collect/cuda/tracer.h"

#include <array>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "collect/capture.h"
#include "collect/guard.h"
#include "collect/measure/hooks.h"
#include "collect/settings.h"

namespace warpglass::collect::cuda {
namespace {

using spool::Problem;

// CUPTI's buffer callbacks carry no pointer of ours.
Tracer* tracer = nullptr;

}  // namespace

Tracer::Tracer(const Cupti& cupti) : cupti_(cupti) { tracer = this; }

bool Tracer::check(const char* call, CUptiResult result) const {
  if (result != CUPTI_SUCCESS) report_trouble(Problem::kCuptiFailed, 0, cupti_.describe(call, result));
  return result == CUPTI_SUCCESS;
}

bool Tracer::subscribe(CUpti_CallbackFunc callback) {
  std::array<char, 256> holder{};
  // As in 13.0, whichever headers this is built with.
  constexpr size_t kSize = offsetof(CUpti_SubscriberParams, oldSubscriberSize) + sizeof(size_t);
  CUpti_SubscriberParams names{kSize, "Warpglass", holder.data(), holder.size() - 1};
  const CUptiResult result = cupti_.cuptiSubscribe_v2 != nullptr
                                 ? cupti_.cuptiSubscribe_v2(&subscriber_, callback, this, &names)
                                 : cupti_.cuptiSubscribe(&subscriber_, callback, this);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    report_trouble(Problem::kCuptiHeldByOther, 0, holder.data());
    return false;
  }
  if (!check("cuptiSubscribe", result)) return false;
  if (start_tracing()) return true;
  cupti_.cuptiUnsubscribe(subscriber_);
  return false;
}

bool Tracer::start_tracing() {
  const auto lend = [](uint8_t** buffer, size_t* size, size_t* max_records) {
    std::span<uint8_t> lent;
    guarded([&] { lent = tracer->buffers_.lend(); });
    *buffer = lent.data();
    *size = lent.size();
    *max_records = 0;
  };
  const auto deliver = [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used_bytes) {
    guarded([&] { tracer->deliver(buffer, used_bytes); });
  };
  set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, true);
  set_attribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, true);
  if (!check("cuptiSetThreadIdType", cupti_.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)) ||
      !check("cuptiActivityRegisterTimestampCallback", cupti_.cuptiActivityRegisterTimestampCallback(cupti_clock)) ||
      !check("cuptiActivityRegisterCallbacks", cupti_.cuptiActivityRegisterCallbacks(lend, deliver))) {
    return false;
  }
  for (const CUpti_ActivityKind kind : kStandingKinds) set_kind(kind, true);
  // This must be on when a graph is instantiated, which may be long before a window.
  if (settings().has(spool::kWholeGraphs)) set_kind(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, true);
  return true;
}

void Tracer::enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
  cupti_.cuptiEnableCallback(1, subscriber_, domain, id);
}

void Tracer::set_attribute(CUpti_ActivityAttribute attribute, bool on) const {
  uint8_t value = on ? 1 : 0;
  size_t size = sizeof value;
  cupti_.cuptiActivitySetAttribute(attribute, &size, &value);
}

void Tracer::set_kind(CUpti_ActivityKind kind, bool on) const {
  if (on) {
    check("cuptiActivityEnable", cupti_.cuptiActivityEnable(kind));
  } else {
    cupti_.cuptiActivityDisable(kind);
  }
}

// Calls are on for longer at both ends, so that no work is recorded without its call.
void Tracer::set_window_kinds(bool on) {
  if (std::exchange(window_kinds_on_, on) == on) return;
  if (on) calls_.start_recording(subscriber_);
  for (const CUpti_ActivityKind kind : kWindowKinds) {
    if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !kernels_paused_) set_kind(kind, on);
  }
  if (!on) calls_.stop_recording();
}

// If tracing ends in the middle of a thread's launch, CUPTI may never report a kernel of that thread again.
void Tracer::end_tracing_between_launches() {
  constexpr int64_t kPatienceNs = 5'000'000;
  if (!window_kinds_on_) return;
  const auto open = [](Gate* gate) { gate->open(); };
  const std::unique_ptr<Gate, decltype(open)> gate(&calls_.gate());
  if (gate->close(kPatienceNs)) set_window_kinds(false);
}

void Tracer::pause_kernels(bool paused) {
  const std::lock_guard lock(window_mutex_);
  if (std::exchange(kernels_paused_, paused) != paused && window_kinds_on_ && !finished_)
    set_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, !paused);
}

void Tracer::without_allocations(const std::function<void()>& work) const {
  const auto trace_again = [](const Tracer* self) { self->set_kind(CUPTI_ACTIVITY_KIND_MEMORY2, true); };
  const std::unique_ptr<const Tracer, decltype(trace_again)> afterwards(this);
  set_kind(CUPTI_ACTIVITY_KIND_MEMORY2, false);
  work();
}

bool Tracer::follow_window() {
  if (const bool opens = window_is_open(); opens != tracing_ && !finished_) measure::rest(opens);
  const std::lock_guard lock(window_mutex_);
  const bool open = window_is_open();
  if (open == tracing_ || finished_) return false;
  tracing_ = open;
  const SignalsBlocked blocked;
  open ? set_window_kinds(true) : end_tracing_between_launches();
  return true;
}

void Tracer::finish_closing() {
  const std::lock_guard lock(window_mutex_);
  if (!tracing_ && !finished_) end_tracing_between_launches();
}

void Tracer::trace_unified_memory() {
  if (finished_ || unified_memory_tried_.exchange(true)) return;
  const SignalsBlocked blocked;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  CUptiResult result =
      cupti_.cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), static_cast<uint32_t>(counters.size()));
  if (result == CUPTI_SUCCESS) result = cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result != CUPTI_SUCCESS) report_trouble(Problem::kNoUnifiedMemory, 0, cupti_.describe("CUPTI", result));
}

// All buffers are of the global queue.
void Tracer::count_dropped() const {
  size_t dropped = 0;
  cupti_.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  if (dropped > 0) report_trouble(Problem::kDroppedByCupti, dropped);
}

void Tracer::deliver(uint8_t* buffer, size_t used_bytes) {
  if (!buffers_.is_lent(buffer)) return;  // an earlier client's
  translator_.translate({buffer, used_bytes});
  count_dropped();
  buffers_.take_back(buffer, used_bytes);
}

int64_t Tracer::flush(bool before_exec) {
  const int64_t start = spool::now();
  if (finished_) return start;
  if (cupti_.cuptiActivityFlushAll(0) != CUPTI_SUCCESS) return 0;
  count_dropped();  // also those for which it had no buffer to return
  const int64_t complete = std::min(start, buffers_.oldest_loan().value_or(start));
  translator_.send_watermark({complete, before_exec && complete == start}, false);
  return complete;
}

void Tracer::finish(int64_t patience_ns) {
  const int64_t start = spool::now();
  while (flush() < start && spool::now() - start < patience_ns)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (finished_.exchange(true)) return;
  const int64_t forced = spool::now();
  const CUptiResult flushed = cupti_.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  if (flushed == CUPTI_SUCCESS) count_dropped();
  // A forced flush returns every buffer, unless it goes to another client's callback.
  const int64_t complete = std::min(forced, buffers_.oldest_loan().value_or(forced));
  if (complete < forced && check("cuptiActivityFlushAll", flushed)) report_trouble(Problem::kCuptiTakenOver, 0);
  translator_.send_watermark({complete, complete == forced}, true);
}

void Tracer::stand_down() {
  constexpr int64_t kPatienceNs = 1'000'000'000;
  if (!finished_) measure::rest(false);
  const std::lock_guard lock(window_mutex_);
  if (finished_) return;
  calls_.stop_recording();
  finish(kPatienceNs);
  tracing_ = false;
  end_tracing_between_launches();
  set_window_kinds(false);  // it cannot be put off
  for (const CUpti_ActivityKind kind : kStandingKinds) set_kind(kind, false);
  if (settings().has(spool::kWholeGraphs)) set_kind(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, false);
  if (unified_memory_tried_.exchange(true)) set_kind(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, false);
  cupti_.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, false);
  cupti_.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
  cupti_.cuptiUnsubscribe(subscriber_);
  report_trouble(Problem::kCuptiTakenOver, 0);
}

}  // namespace warpglass::collect::cuda
