#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "record/drain/context.h"

namespace warpglass::record {

// Counts as lost each kernel that was launched in a window and never reported: CUPTI does not always tell.
class LaunchAudit {
 public:
  explicit LaunchAudit(ProcessContext& context) : context_(context) {}

  // A call and its kernel may come in either order.
  void launched(int32_t thread, int64_t correlation, int64_t start, int64_t returned);
  void reported(int64_t correlation);
  // The call that this thread is in adds a node to a graph, and runs nothing.
  void captured(int32_t thread, int64_t time) { accounted_until_[thread] = time; }

  // All work launched before `complete` has been reported.
  void advance(int64_t complete);

 private:
  struct Call {
    int64_t start;
    int64_t returned;
  };

  ProcessContext& context_;
  // By correlation, and so nearly by age.
  std::map<int64_t, Call> awaited_;
  std::set<int64_t> early_;
  std::unordered_map<int32_t, int64_t> accounted_until_;  // by thread
};

}  // namespace warpglass::record
