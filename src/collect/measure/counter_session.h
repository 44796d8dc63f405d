#pragma once

#include <memory>

#include "collect/measure/api.h"
#include "spool/measuring.h"

namespace warpglass::collect::measure {

// CUPTI's range profiler in one context. Everything here throws Refusal, after which it must be closed.
//
// While it is open CUPTI keeps its first configuration, and takes that one's passes strictly in turn. Opening it costs
// as much as twenty passes, and keeps every other user from the GPU's counters.
class CounterSession {
 public:
  // Reports the counters that the device lacks.
  CounterSession(const Api& api, CUcontext context, uint32_t device, const spool::Measuring& wanted);

  CounterSession(const CounterSession&) = delete;
  CounterSession& operator=(const CounterSession&) = delete;

  // What the next measurement counts. One that is given up after a pass still pays for all, so where many have been,
  // one that is likely to be is better taken with the basic counters alone.
  void count_all() { chosen_ = &all_; }
  void expect_one_pass();
  bool counts_all() const { return chosen_ == &all_; }
  size_t passes() const { return chosen_->configuration.passes; }

  // The GPU must be idle at both, with one kernel or one whole graph launched between them.
  void begin_pass(bool whole_graph);
  void end_pass();

  // Of the passes taken so far. NaN if they do not give it.
  double value_of(std::string_view counter) const;
  // Skips the passes that are left, and gives a value for each counter wanted.
  std::vector<double> finish();

  void close();

 private:
  struct Counters {
    std::vector<std::string> names;
    chip::Configuration configuration;
    std::vector<uint8_t> blank_data;
  };

  void open(bool whole_graph);
  void clear_leftovers();
  void start();
  void stop();

  const Api& api_;
  CUcontext context_;
  std::unique_ptr<chip::Chip> chip_;
  Counters all_;                   // that the device has
  Counters basic_;                 // the first of those; configured when they are first needed
  std::vector<size_t> positions_;  // of all those among the counters wanted
  size_t counter_count_;
  Counters* chosen_ = &all_;
  size_t passes_skipped_ = 0;  // since the last whole measurement

  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  const Counters* opened_with_ = nullptr;
  bool whole_graph_ = false;
  size_t next_pass_ = 0;
  std::vector<uint8_t> data_;
};

}  // namespace warpglass::collect::measure
