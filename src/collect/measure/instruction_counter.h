#pragma once

#include <map>

#include "collect/measure/modules.h"

namespace warpglass::collect::measure {

// CUPTI's SASS metrics in one context: it patches a kernel so that each instruction counts itself. Throws Refusal.
class InstructionCounter {
 public:
  InstructionCounter(const Api& api, Modules& modules, CUcontext context, uint32_t device);

  // The GPU must be idle at both. The second sends the counts.
  void begin();
  void end();
  void cancel();

 private:
  using Field = uint64_t spool::InstructionCounts::*;

  const Api& api_;
  Modules& modules_;
  CUcontext context_;
  std::map<uint64_t, Field> fields_;  // by CUPTI's id of the metric
  std::optional<int64_t> began_;
};

}  // namespace warpglass::collect::measure
