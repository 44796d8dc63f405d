#pragma once

#include "collect/measure/cache_sweep.h"
#include "collect/measure/counter_session.h"
#include "collect/measure/instruction_counter.h"
#include "collect/measure/sampler.h"
#include "collect/measure/saved_memory.h"
#include "spool/measuring.h"

namespace warpglass::collect::measure {

// Tells `record` why CUPTI or the driver refused, and gives the kind of cause.
spool::Problem report_refusal(const Api& api, const chip::Refusal& refusal);

// The instruments of one context. Its samplers, and its counters of single launches, cannot be on at once.
class Site {
 public:
  Site(const Api& api, Modules& modules, const spool::Measuring& wanted, CUcontext handle, uint32_t ordinal);

  void add_sampler(std::unique_ptr<Sampler> sampler) { samplers_.push_back({std::move(sampler)}); }

  // Waits for all work in the context, and returns whether it has finished. Work that has outlasted one wait is not
  // waited for again.
  bool drain(int64_t patience_ns);
  // Freeing waits for the GPU, which may be waiting for the program.
  void free_when_idle(std::unique_ptr<SavedMemory> memory) { unused_memory_ = std::move(memory); }

  // Made on first use, and null if not wanted or out of order. Both throw Refusal.
  CounterSession* counters();
  InstructionCounter* instructions();
  CacheSweep& sweep() { return sweep_; }
  void give_up_counters() { wants_counters_ = false; }
  void give_up_instructions() { wants_instructions_ = false; }
  void close_counters();

  // Whether take_turn() would change anything.
  bool turn_is_due() const;
  // Starts the next sampler that works. They report their own failures.
  void take_turn();
  // Starts the one that follows kernels, out of turn.
  void sample_next_launch();
  void collect_samples();
  void stop_sampling();

  CUctx_st* const context;
  const uint32_t device;

 private:
  struct Waiting {
    std::unique_ptr<Sampler> sampler;
    int64_t retry_at = 0;
    int failures = 0;
  };
  template <class Step>
  void attempt(Step step);

  const Api& api_;
  Modules& modules_;
  const spool::Measuring& wanted_;
  CUevent drained_ = nullptr;
  bool stuck_ = false;
  std::unique_ptr<SavedMemory> unused_memory_;

  bool wants_counters_;
  bool wants_instructions_;
  std::optional<CounterSession> counters_;
  std::optional<InstructionCounter> instructions_;
  CacheSweep sweep_;

  std::vector<Waiting> samplers_;  // the first is the one that is on, if any is
  std::optional<int64_t> sampling_since_;
};

}  // namespace warpglass::collect::measure
