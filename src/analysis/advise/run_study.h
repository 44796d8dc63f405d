// The studies of all processes, and what they come to for the whole run.
#pragma once

#include "analysis/advise/study.h"
#include "analysis/scan.h"

namespace warpglass::analysis::advise {

struct ProcessStudy {
  int64_t process;
  Study study;
  double slack_ns = 0;       // how much sooner than the last of its job it would end, if none waited for another
  double done_early_ns = 0;  // the part of that which follows its steady time
  std::vector<double> joint_saved_ns;  // with peers, by question: what they all gain, joined where they meet
};

// Processes that work at the same time, or that exchange data. The one with no slack sets its pace, and comes first.
using Job = std::vector<ProcessStudy>;

// What waiting costs the ranks that exchange data.
struct Waiting {
  double all_ns = 0;          // if none ever waited
  double for_slowest_ns = 0;  // if none waited for the slowest
};

struct RunStudy {
  std::vector<Job> jobs;  // they follow each other; the longest is first here
  bool is_partial = false;
  std::map<int64_t, Waiting> waiting;  // by the slowest process of a job with peers

  const ProcessStudy& lead() const { return jobs.front().front(); }
  double expected_ns() const;
  // A process gains only until another sets the pace.
  double saved_ns(size_t question) const;
  // Where the question's change does most.
  const ProcessStudy& most_affected(size_t question) const;
};

// With `most_rows` it studies only the beginning of a longer run. 0 is no limit.
RunStudy study_run(const StretchReader& reader, const Questions& questions, size_t most_rows, const Progress& progress);

}  // namespace warpglass::analysis::advise
