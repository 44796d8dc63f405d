#pragma once

#include <functional>
#include <mutex>

#include "collect/cuda/buffer_pool.h"
#include "collect/cuda/call_tracer.h"
#include "collect/cuda/libraries.h"
#include "collect/cuda/translator.h"

namespace warpglass::collect::cuda {

// CUPTI's activity tracing in this process. There is one, and it is never destroyed: detaching CUPTI crashes.
class Tracer {
 public:
  explicit Tracer(const Cupti& cupti);

  // Becomes CUPTI's subscriber. If that fails it reports why and returns false, and CUPTI must be left alone.
  bool subscribe(CUpti_CallbackFunc callback);
  void enable_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id) const;

  // Turns tracing on or off, as window_is_open() says. Returns whether that changed anything.
  bool follow_window();
  // Turning it off is put off while a thread stays inside a launch or a copy. This tries again.
  void finish_closing();

  bool is_tracing() const { return tracing_ && !finished_; }
  // Tracing adds instructions to each kernel, which counters would count.
  void pause_kernels(bool paused);
  // For allocations that are not the program's.
  void without_allocations(const std::function<void()>& work) const;

  // Costs start-up time, so it waits until the program uses managed memory.
  void trace_unified_memory();

  // Collects all finished work. Returns the time before which all that was launched has been collected.
  int64_t flush(bool before_exec = false);

  // At the end of the process: waits up to `patience_ns` for the GPU, then counts what is unfinished as lost.
  void finish(int64_t patience_ns);

  // Finishes, and leaves CUPTI free for another client.
  void stand_down();

  // After a fatal error CUPTI detaches itself, and must not be called again.
  void abandon() { finished_ = true; }

  const Cupti& cupti() const { return cupti_; }
  BufferPool& buffers() { return buffers_; }
  CallTracer& calls() { return calls_; }
  Translator& translator() { return translator_; }

 private:
  bool start_tracing();
  void set_kind(CUpti_ActivityKind kind, bool on) const;
  void set_window_kinds(bool on);
  void end_tracing_between_launches();
  void set_attribute(CUpti_ActivityAttribute attribute, bool on) const;
  bool check(const char* call, CUptiResult result) const;
  void deliver(uint8_t* buffer, size_t used_bytes);
  void count_dropped() const;

  const Cupti cupti_;
  BufferPool buffers_;
  Translator translator_{cupti_};
  CallTracer calls_{cupti_};
  CUpti_SubscriberHandle subscriber_ = nullptr;

  std::mutex window_mutex_;
  std::atomic<bool> tracing_ = false;
  bool window_kinds_on_ = false;
  bool kernels_paused_ = false;
  std::atomic<bool> unified_memory_tried_ = false;
  std::atomic<bool> finished_ = false;
};

}  // namespace warpglass::collect::cuda
