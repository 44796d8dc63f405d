#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "record/drain/context.h"
#include "record/drain/launch_audit.h"
#include "record/drain/scope.h"

namespace warpglass::record {

// Where a piece of GPU work came from.
struct Launch {
  int64_t start = 0;
  int64_t end = 0;
  ScopeRef scope;
  uint64_t stack = 0;
};

// Writes CUDA calls, and remembers the recent ones until the work that they launched is reported.
class CallLog {
 public:
  explicit CallLog(ProcessContext& context) : context_(context) {}

  void name_call(uint64_t id, std::string_view cupti_name);
  void add(const spool::Call& call, int32_t thread, int64_t returned, ScopeRef scope);

  const Launch* find(int64_t correlation) const;
  // For a call that can have caused nothing more.
  void forget(int64_t correlation) { launches_.erase(correlation); }

  LaunchAudit& audit() { return audit_; }

  // When the latest kernel, graph, copy or memset was launched.
  int64_t last_launch() const { return last_launch_; }

  // All work launched before `complete` has been reported.
  void advance(int64_t complete);

 private:
  enum class Effect { kNone, kMayLaunch, kLaunches, kLaunchesKernel };
  struct Function {
    std::string name;
    Effect effect = Effect::kMayLaunch;
  };
  void forget_oldest();
  void make_room();

  ProcessContext& context_;
  LaunchAudit audit_{context_};
  int64_t last_launch_ = 0;
  std::unordered_map<uint64_t, Function> functions_;
  std::unordered_map<int64_t, Launch> launches_;
  std::deque<std::pair<int64_t, int64_t>> arrivals_;  // end time and correlation
};

}  // namespace warpglass::record
