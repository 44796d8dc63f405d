#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "record/drain/context.h"
#include "record/drain/range_tracker.h"

namespace warpglass::record {

// Where a piece of GPU work came from.
struct Launch {
  int64_t start = 0;
  int64_t end = 0;
  ScopeRef scope;
  bool polls = false;  // the call only asked whether work had finished
};

// Writes CUDA calls, and remembers the recent ones until the work that they launched is reported.
class CallLog {
 public:
  CallLog(ProcessContext& context, RangeTracker& ranges) : context_(context), ranges_(ranges) {}

  void name_call(uint64_t id, std::string_view cupti_name);
  void add(const spool::Call& call);

  const Launch* find(int64_t correlation) const;
  // For a call that can have caused nothing more.
  void forget(int64_t correlation) { launches_.erase(correlation); }

  // Every call that ended before `complete` has been added.
  void advance(int64_t complete);
  // Writes the driver calls that were kept in case a runtime call turned out to contain them.
  void release_driver_calls(int64_t ended_before);

 private:
  struct Logged {
    spool::Call call;
    int64_t correlation;
    ScopeRef scope;
  };
  void write(const Logged& logged, bool nested);
  void forget_oldest();

  ProcessContext& context_;
  RangeTracker& ranges_;
  std::unordered_map<uint64_t, std::string> names_;
  std::unordered_map<int32_t, std::vector<Logged>> driver_calls_;  // by thread
  std::unordered_map<int64_t, Launch> launches_;
  std::deque<std::pair<int64_t, int64_t>> arrivals_;  // end time and correlation
};

// "cudaMemcpyAsync" for "cudaMemcpyAsync_ptsz_v7000".
std::string_view plain_call_name(std::string_view cupti_name);

}  // namespace warpglass::record
