#include "collect/cuda/flusher.h"

#include <pthread.h>

#include <thread>

#include "collect/attachment.h"
#include "collect/cuda/devices.h"
#include "collect/guard.h"
#include "collect/measure/hooks.h"
#include "collect/proc_files.h"

namespace warpglass::collect::cuda {
namespace {

constexpr int64_t kPeriodNs = 250'000'000;
constexpr int64_t kHurriedPeriodNs = 5'000'000;
constexpr int64_t kHurryNs = 1'000'000'000;
constexpr int64_t kRequestPatienceNs = 500'000'000;

spool::Spool* shared = nullptr;
std::atomic<int64_t> window_closed = 0;  // when, for as long as we hurry to collect its work
std::atomic<bool> devices_described = false;
std::atomic<bool> process_ending = false;
std::atomic<uint32_t> flushes_requested = 0;
std::atomic<uint32_t> flushes_done = 0;

class Flusher {
 public:
  Flusher(Tracer& tracer, const Driver& driver) : tracer_(tracer), driver_(driver) {}

  void run() {
    CallTracer::ignore_this_thread();
    tracer_.translator().set_own_thread(this_thread());
    while (!is_last_thread()) {
      const uint32_t bell = shared->doorbell;
      guarded([&] { step(); });
      const int64_t until_flush = std::max<int64_t>(next_flush_ - spool::now(), 0);
      const bool starting = !devices_described && spool::now() - started_ < 10 * kPeriodNs;
      spool::wait_for_change(shared->doorbell, bell, window_closed != 0 || starting ? kHurriedPeriodNs : until_flush);
    }
  }

 private:
  void step() {
    obey();
    const uint32_t requested = flushes_requested;
    // After that, so that the last flush of a short program is never answered without them.
    if (!devices_described) devices_described = describe_devices(driver_);
    const bool due = spool::now() >= next_flush_;
    int64_t closed = window_closed;
    if (process_ending) {
      tracer_.finish(0);
    } else if (due || closed != 0 || requested != flushes_done) {
      const int64_t complete = tracer_.flush(requested != flushes_done);
      if (complete >= closed || spool::now() > closed + kHurryNs) window_closed.compare_exchange_strong(closed, 0);
    }
    if (flushes_done.exchange(requested) != requested) spool::wake_waiters(flushes_done);
    if (!due) return;
    next_flush_ = spool::now() + kPeriodNs;
    tracer_.finish_closing();
    if (!process_ending) measure::tend();
    tracer_.buffers().next_period();
    if (tracer_.translator().saw_managed_memory()) tracer_.trace_unified_memory();
  }

  void obey() {
    const uint32_t order = shared->order;
    if (order == shared->obeyed_order) return;
    const int64_t start = spool::now();
    if (tracer_.follow_window()) {
      report_delay(spool::Cause::kWindow, start, false);
      if (!spool::orders_open(order)) window_closed = spool::now();
    }
    shared->obeyed_order = order;
  }

  Tracer& tracer_;
  const Driver driver_;
  const int64_t started_ = spool::now();
  int64_t next_flush_ = started_ + kPeriodNs;
};

}  // namespace

void start_flusher(Tracer& tracer, const Driver& driver) {
  shared = attached_spool();
  std::thread thread([flusher = Flusher(tracer, driver)]() mutable { flusher.run(); });
  pthread_setname_np(thread.native_handle(), "warpglass");  // from here, so that it never passes for the program's
  thread.detach();
}

void hurry_flusher() {
  window_closed = spool::now();
  spool::ring_doorbell(*shared);
}

void flush_and_wait(bool ending) {
  if (ending) process_ending = true;
  const uint32_t request = ++flushes_requested;
  spool::ring_doorbell(*shared);
  const int64_t deadline = spool::now() + kRequestPatienceNs;
  for (;;) {
    const uint32_t done = flushes_done;
    const int64_t remaining = deadline - spool::now();
    if (done >= request || remaining <= 0) return;
    spool::wait_for_change(flushes_done, done, remaining);
  }
}

void wait_for_devices() {
  if (!devices_described) flush_and_wait(false);
}

}  // namespace warpglass::collect::cuda
