#pragma once

#include <list>

#include "collect/measure/hazards.h"
#include "collect/measure/hold.h"
#include "collect/measure/measurement.h"

namespace warpglass::collect::measure {

// Measures the launches that are chosen, and gives the GPU's counters to the samplers in between.
//
// A launch is measured in one of three ways. It takes one pass as it runs. Or it runs as usual, and is then replayed
// for each pass from a copy of memory. Or, where that is not safe, it and the next launches of its class take one each.
class Measurer {
 public:
  // A launch that is held, from before it until after it.
  struct Visit {
    Visit(Measurer& measurer, const Choice& chosen);

    enum class Purpose { kWatch, kPass, kReplay };
    Hold hold;
    Choice choice;
    Purpose purpose = Purpose::kWatch;
    Site* site = nullptr;
    std::unique_ptr<SavedMemory> memory;
    int64_t began = 0;
    int64_t charged_until = 0;
    int64_t launched = 0;
  };

  Measurer(const Api& api, cuda::Tracer& tracer);

  // Null if the launch is to go on as usual. Otherwise after() must follow it.
  std::unique_ptr<Visit> before(const Work& work);
  void after(std::unique_ptr<Visit> visit, const Work& work, bool launched);

  // At any call of the program's that gives the GPU work: ends an idle burst, and starts samplers.
  void take_turns();
  // From the collector's thread.
  void tend();
  // Before tracing is turned on or off, and at the end.
  void rest(bool window_opens);

  void add_context(CUcontext context);
  void remove_context(CUcontext context);

  // Whether launches may be counted and measured now.
  bool active() const { return tracer_.is_tracing() && !hazards_.capturing(); }

  Gate& gate() { return gate_; }
  Hazards& hazards() { return hazards_; }
  Modules& modules() { return modules_; }
  Chooser& chooser() { return chooser_; }

 private:
  // In measurer.cpp: one launch.
  bool prepare(Visit& visit, const Work& work);
  void learn_from_timeline();
  bool worth_counting(const LaunchClass& chosen);
  Measurement::Parts parts_for(Visit& visit, const Work& work);
  bool may_wait_for_others(const Visit& visit, const Work& work) const;
  bool save_memory(Visit& visit, const Work& work, size_t passes);
  const char* bar_to_replay(const Work& work);
  bool finishes_alone(Visit& visit, const Work& work);
  void end_own_pass(Visit& visit, const Work& work);
  void replay(Visit& visit, const Work& work);
  void replay_pass(Visit& visit, const Work& work);
  void conclude(bool replayed);
  void drop_measurement(Site& site);
  void give_up(Site& site, const chip::Refusal& refusal);
  void charge(Visit& visit);
  void release(Visit& visit);

  // In turns.cpp: between launches.
  bool drain(Site& site, int64_t patience_ns);
  template <class Step>
  void at_each_idle_site(int64_t patience_ns, Step step);
  void end_burst(int64_t patience_ns);
  bool turn_is_due();
  int64_t patience() const;

  const Api& api_;
  cuda::Tracer& tracer_;
  const spool::Measuring& wanted_;
  const bool samples_;
  Gate gate_;
  Hazards hazards_;
  Modules modules_;
  Chooser chooser_;
  std::atomic<bool> turn_due_ = false;

  std::mutex instruments_;  // guards all below
  std::list<Site> sites_;
  std::optional<Measurement> current_;
  bool counting_instructions_ = false;  // and not counters, when CUPTI last refused
  int sampled_first_runs_ = 0;
  int64_t gpu_time_drained_ = 0;
  std::string bars_told_;
};

}  // namespace warpglass::collect::measure
