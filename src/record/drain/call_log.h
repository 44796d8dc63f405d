#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "record/drain/context.h"
#include "record/drain/scope.h"

namespace warpglass::record {

// Where a piece of GPU work came from.
struct Launch {
  int64_t start = 0;
  int64_t end = 0;
  ScopeRef scope;
};

// Writes CUDA calls, and remembers the recent ones until the work that they launched is reported.
class CallLog {
 public:
  explicit CallLog(ProcessContext& context) : context_(context) {}

  void name_call(uint64_t id, std::string_view cupti_name);
  void add(const spool::Call& call, int32_t thread, ScopeRef scope);

  const Launch* find(int64_t correlation) const;
  // For a call that can have caused nothing more.
  void forget(int64_t correlation) { launches_.erase(correlation); }

  // All work launched before `complete` has been reported.
  void advance(int64_t complete);

 private:
  struct Function {
    std::string name;
    bool may_launch = true;
  };
  void forget_oldest();

  ProcessContext& context_;
  std::unordered_map<uint64_t, Function> functions_;
  std::unordered_map<int64_t, Launch> launches_;
  std::deque<std::pair<int64_t, int64_t>> arrivals_;  // end time and correlation
};

}  // namespace warpglass::record
