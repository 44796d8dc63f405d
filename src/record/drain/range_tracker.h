#pragma once

#include <deque>
#include <unordered_map>

#include "record/drain/context.h"
#include "record/drain/scope.h"

namespace warpglass::record {

// Follows each thread's open ranges, inside windows and out, and writes them as they end. CUPTI reports a call long
// after it was made, so it also remembers what was open when.
class RangeTracker {
 public:
  explicit RangeTracker(ProcessContext& context) : context_(context) {}

  void push(Annotation&& annotation, uint32_t domain, uint32_t depth, int64_t time);
  void pop(int32_t thread, uint32_t domain, uint32_t depth, int64_t time, std::string_view json = {});
  void start(Annotation&& annotation, uint64_t id, int64_t time);
  void end(int32_t thread, uint64_t id, int64_t time, std::string_view json = {});
  void mark(const Annotation& annotation, int64_t time);

  void start_remembering() { remembering_ = true; }
  void forget_before(int64_t time);

  // The ranges that a CUDA call made by `thread` at `time` belongs to.
  ScopeRef scope_of_call(int32_t thread, int64_t time);

  // PyTorch runs a backward pass on a thread of its own while the caller waits, so the caller's ranges apply.
  void set_system_name(int32_t thread, std::string_view name);

  // Writes the ranges that are still open, as unfinished at `time`.
  void write_open_ranges(Recording& recording, int64_t time) const;

 private:
  struct Change {
    int64_t time;
    ScopeRef before;
  };
  struct Thread {
    ScopeRef scope;
    std::deque<Change> history;
    int64_t forgotten_before = 0;  // for want of room
    int64_t calls = 0;
    bool runs_backward = false;

    bool is_idle() const { return !scope && history.empty() && !runs_backward; }
  };
  static constexpr size_t kIdleThreadsKept = 1024;

  Thread& thread_of(int32_t id);
  RangeRef begin(Annotation&& annotation, const Thread& thread, int64_t time);
  void set_scope(Thread& thread, ScopeRef scope, int64_t time) const;
  void close_stack(Thread& thread, uint32_t domain, uint32_t depth, int64_t time,
                   std::optional<std::string_view> popped_with);
  ScopeRef scope_at(const Thread& thread, int64_t time);
  ScopeRef callers_scope(int64_t time);

  ProcessContext& context_;
  bool remembering_ = false;
  std::unordered_map<int32_t, Thread> threads_;
  std::pair<int32_t, Thread*> latest_;
  size_t sweep_at_ = kIdleThreadsKept;
  std::unordered_map<uint64_t, RangeRef> started_;
};

}  // namespace warpglass::record
