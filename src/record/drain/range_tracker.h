#pragma once

#include <unordered_map>

#include "record/drain/context.h"
#include "record/drain/scope.h"

namespace warpglass::record {

// Follows each thread's open ranges, inside windows and out, and writes them as they end.
class RangeTracker {
 public:
  explicit RangeTracker(ProcessContext& context) : context_(context) {}

  void push(Annotation&& annotation, uint32_t domain, uint32_t depth, int64_t time);
  void pop(int32_t thread, uint32_t domain, uint32_t depth, int64_t time, std::string_view json = {});
  void start(Annotation&& annotation, uint64_t id, int64_t time);
  void end(int32_t thread, uint64_t id, int64_t time, std::string_view json = {});
  void mark(const Annotation& annotation, int64_t time);

  // The ranges that a CUDA call belongs to, if `thread` makes it now.
  ScopeRef scope_of_call(int32_t thread);
  // The same for anything else that it does; and only those that are open on the thread itself.
  ScopeRef scope_of_work(int32_t thread);
  ScopeRef scope_of(int32_t thread) { return thread_of(thread).scope; }

  // PyTorch runs a backward pass on a thread of its own while the caller waits, so the caller's ranges apply.
  void set_system_name(int32_t thread, std::string_view name);

  // Writes the ranges that are still open, as unfinished at `time`.
  void write_open_ranges(Recording& recording, int64_t time) const;

 private:
  struct Thread {
    ScopeRef scope;
    int64_t calls = 0;
    bool runs_backward = false;

    bool is_idle() const { return !scope && !runs_backward; }
  };
  static constexpr size_t kIdleThreadsKept = 1024;

  Thread& thread_of(int32_t id);
  RangeRef begin(Annotation&& annotation, const Thread& thread, int64_t time);
  void write(const Range& range, int64_t time);
  void close_stack(Thread& thread, uint32_t domain, uint32_t depth, int64_t time,
                   std::optional<std::string_view> popped_with);

  ProcessContext& context_;
  std::unordered_map<int32_t, Thread> threads_;
  std::pair<int32_t, Thread*> latest_;
  std::pair<int64_t, int32_t> busiest_;  // the most calls of any thread but those running backward, and its id
  size_t sweep_at_ = kIdleThreadsKept;
  std::unordered_map<uint64_t, RangeRef> started_;
};

}  // namespace warpglass::record
