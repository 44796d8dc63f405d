#pragma once

#include "collect/cuda/tracer.h"
#include "collect/measure/chooser.h"
#include "collect/measure/site.h"

namespace warpglass::collect::measure {

// The passes of one measurement: those of the counters, and then perhaps one that counts instructions. Each pass is
// one run of the kernel on an idle GPU, untraced, since tracing adds instructions to every kernel. Throws Refusal.
class Measurement {
 public:
  struct Parts {
    CounterSession* counters;  // either may be null
    InstructionCounter* instructions;
    size_t passes() const { return (counters != nullptr ? counters->passes() : 0) + (instructions != nullptr ? 1 : 0); }
  };

  Measurement(cuda::Tracer& tracer, Modules& modules, Site& site, const Parts& parts, const Choice& choice,
              const Work& work, bool cold);

  Site& site() const { return site_; }
  LaunchClass& launch_class() const { return *choice_.of; }
  bool done() const { return taken_ == parts_.passes(); }
  bool counts_instructions_next() const { return parts_.instructions != nullptr && taken_ + 1 == parts_.passes(); }

  // Tells `record` that the next record of this launch belongs here.
  void claim(const Work& work, bool estimated);

  void begin_pass(const Work& work);
  void end_pass(const Work& work);
  // In place of end_pass() after a failure. The counters must then be closed.
  void abandon_pass();
  // The kernel's duration, if a pass has given it. Otherwise NaN.
  double duration() const { return duration_; }

  // Sends what has been measured, whole or not.
  survey::Schedule::Result finish(bool replayed);

 private:
  cuda::Tracer& tracer_;
  Modules& modules_;
  Site& site_;
  Parts parts_;
  Choice choice_;
  bool cold_;
  spool::Measured measured_;
  size_t taken_ = 0;
  bool claimed_ = false;
  int64_t pass_began_ = 0;
  double duration_;
};

}  // namespace warpglass::collect::measure
