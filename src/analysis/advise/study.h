// All that is worked out from one stretch's graph. It adds up over the stretches of a process.
#pragma once

#include "analysis/advise/change.h"
#include "analysis/advise/kernel_rules.h"
#include "analysis/advise/legs.h"
#include "analysis/advise/steps.h"
#include "analysis/advise/time_split.h"
#include "analysis/advise/what_if.h"

namespace warpglass::analysis::advise {

// Each question gets an effect: the run rules first, then the faults, the what-ifs, and all the what-ifs together.
struct Questions {
  std::vector<KernelFault> faults;
  std::vector<WhatIf> what_ifs;

  size_t of_fault(size_t index) const;
  size_t of_what_if(size_t index) const { return of_fault(faults.size() + index); }
  // The question whose fix this one's comes on top of; size() for none.
  size_t baseline_of(size_t question) const;
  size_t size() const { return of_what_if(what_ifs.size() + (what_ifs.size() > 1 ? 1 : 0)); }
};

struct Step {
  int64_t number;  // from 1, warm-up included
  int64_t start_ns;
  double ns;
};

struct PathShare {
  double on_path_ns = 0;
  double all_ns = 0;  // 0 for what is no GPU work
};

struct Study {
  TimeSplit split;
  double retimed_ns = 0;   // the span of `split`, as the unchanged graph gives it
  double expected_ns = 0;  // without the profiler
  double alone_ns = 0;     // and without waiting for other ranks: savings are taken from this
  double waited_ns = 0;    // for other ranks
  bool has_peers = false;
  bool is_host_only = false;  // a rank with no GPU work
  int64_t operations = 0;

  std::optional<StepPattern> pattern;
  int64_t steps = 0;
  std::vector<Step> outliers;  // the slowest first

  std::map<std::pair<std::string_view, std::string>, PathShare> path;  // by kind and name
  std::map<int64_t, double> path_by_class;
  std::vector<Effect> effects;
  std::vector<Journey> journeys;  // with peers, one for each stretch

  bool empty() const { return operations == 0 && !is_host_only; }
  void append(const Study& later, const RecordedTime& time);
};

// The first stretch of a process finds the step by itself; the others are given its `pattern`, if there is one.
Study study_stretch(const StretchReader& reader, const StretchPlan& plan, const Questions& questions,
                    const StepPattern* pattern);

// For a rank with no GPU work, of which only what-ifs can be asked.
Study study_host(const StretchReader& reader, int64_t process, const Questions& questions);

}  // namespace warpglass::analysis::advise
