#pragma once

#include <memory>

#include "collect/measure/api.h"

namespace warpglass::collect::measure {

// CUPTI's range profiler in one context. Everything here throws Refusal, after which it must be closed.
//
// While it is open CUPTI keeps its first configuration, and takes that one's passes strictly in turn. Opening it costs
// as much as ten passes, and keeps every other user from the GPU's counters.
class CounterSession {
 public:
  // Reports those of `counters` that the device lacks.
  CounterSession(const Api& api, CUcontext context, uint32_t device, const std::vector<std::string>& counters);

  size_t passes() const { return configuration_.passes; }

  // The GPU must be idle at both, with one kernel or one whole graph launched between them.
  void begin_pass(bool whole_graph);
  void end_pass();

  // Of the passes taken so far. NaN if they do not give it.
  double value_of(std::string_view counter) const;
  // Skips the passes that are left, and gives a value for each of `counters`.
  std::vector<double> finish();

  void close();

 private:
  void open(bool whole_graph);
  void clear_leftovers();
  void start();
  void stop();

  const Api& api_;
  CUcontext context_;
  std::unique_ptr<chip::Chip> chip_;
  std::vector<std::string> present_;
  std::vector<size_t> positions_;  // of `present_` in `counters`
  size_t counter_count_;
  chip::Configuration configuration_;

  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  bool whole_graph_ = false;
  size_t next_pass_ = 0;
  std::vector<uint8_t> blank_data_;
  std::vector<uint8_t> data_;
};

}  // namespace warpglass::collect::measure
