#pragma once

#include <unordered_map>

#include "record/drain/call_tree.h"
#include "record/drain/context.h"
#include "record/drain/scope.h"

namespace warpglass::record {

// Follows each thread's open ranges, inside windows and out, and writes them as they end. A pushed range begins
// light, as a place in the call tree, and becomes a Range in a Scope only if something must hold on to it.
class RangeTracker {
 public:
  explicit RangeTracker(ProcessContext& context) : context_(context) {}

  void push(Annotation&& annotation, uint32_t domain, uint32_t depth, int64_t time);
  // The quick way: `describe` gives the Annotation, and is called only if `key` is new in this place.
  template <class Describe>
  void push(int32_t id, const CallTree::Key& key, uint32_t domain, uint32_t depth, int64_t time, Describe describe) {
    Thread& thread = thread_of(id);
    if (tree_.full() && !renew_tree()) [[unlikely]]
      return push(describe(), domain, depth, time);
    const bool follows_on =
        !thread.light.empty() && thread.light.back().domain == domain && thread.light.back().depth < depth;
    if (!follows_on && (thread.scope || !thread.light.empty()) && is_open(thread, domain, depth)) [[unlikely]]
      close_stack(settle(thread), domain, depth, time, std::nullopt);
    if (thread.root == nullptr) [[unlikely]]
      thread.root = &tree_.root(id, thread.scope);
    CallTree::Node& node = tree_.child(thread.light.empty() ? *thread.root : *thread.light.back().node, key, describe);
    thread.light.emplace_back() = {&node, ++context_.run.last_range_id, time, domain, depth};
  }
  // For when a key has changed its meaning.
  void forget_keys();
  void pop(int32_t thread, uint32_t domain, uint32_t depth, int64_t time, std::string_view json = {},
           int64_t bytes = report::kNull) {
    Thread& popping = thread_of(thread);
    std::vector<Light>& light = popping.light;
    if (light.empty() || light.back().domain != domain || light.back().depth != depth || !json.empty()) [[unlikely]]
      return close_stack(settle(popping), domain, depth, time, json, bytes);
    CallTree::Node& node = *light.back().node;
    report::Ranges::Row& row = node.row;
    row.id = light.back().id;
    row.start_ns = light.back().start;
    row.end_ns = std::max(time, row.start_ns);
    light.pop_back();
    row.parent = light.empty() ? pushed_id(popping.scope) : light.back().id;
    if (std::exchange(row.moved_bytes, bytes) != bytes) node.hint = {};
    context_.router.for_each_report(context_.process, row.start_ns, row.end_ns,
                                    [&](Recording& recording) { recording.add(row, node.hint); });
  }
  void start(Annotation&& annotation, uint64_t id, int64_t time);
  void end(int32_t thread, uint64_t id, int64_t time, std::string_view json = {});
  void mark(const Annotation& annotation, int64_t time);

  // The ranges that a CUDA call belongs to, if `thread` makes it now.
  ScopeRef scope_of_call(int32_t thread);
  // The same for anything else that it does; and only those that are open on the thread itself.
  ScopeRef scope_of_work(int32_t thread);
  ScopeRef scope_of(int32_t thread) { return settled(thread).scope; }

  // The same as innermost_id() and path_of() give for scope_of(), but quickly. It lasts until the next event.
  struct Innermost {
    int64_t id = report::kNull;
    int64_t start = report::kNull;
    std::string_view path;
  };
  Innermost innermost(int32_t thread);

  // PyTorch runs a backward pass on a thread of its own while the caller waits, so the caller's ranges apply.
  void set_system_name(int32_t thread, std::string_view name);

  // Writes the ranges that are still open, as unfinished at `time`.
  void write_open_ranges(Recording& recording, int64_t time);

 private:
  struct Light {
    CallTree::Node* node;
    int64_t id;
    int64_t start;
    uint32_t domain;
    uint32_t depth;
  };
  struct Thread {
    ScopeRef scope;
    std::vector<Light> light;        // on top of `scope`
    CallTree::Node* root = nullptr;  // of those; found again whenever `scope` may have changed
    int64_t calls = 0;
    bool runs_backward = false;

    bool is_idle() const { return !scope && light.empty() && !runs_backward; }
  };
  static constexpr size_t kIdleThreadsKept = 1024;

  // Most events are from the same thread as the one before.
  Thread& thread_of(int32_t id) { return latest_.second != nullptr && latest_.first == id ? *latest_.second : add(id); }
  Thread& add(int32_t id);
  // With all its ranges in its scope.
  Thread& settled(int32_t id) { return settle(thread_of(id)); }
  static Thread& settle(Thread& thread);
  static bool is_open(const Thread& thread, uint32_t domain, uint32_t depth);
  bool renew_tree();
  RangeRef begin(Annotation&& annotation, const Thread& thread, int64_t time);
  void write(const Range& range, int64_t time);
  void close_stack(Thread& thread, uint32_t domain, uint32_t depth, int64_t time,
                   std::optional<std::string_view> popped_with, int64_t bytes = report::kNull);

  ProcessContext& context_;
  CallTree tree_;
  int64_t tree_begun_at_ = 0;  // a range's id
  int64_t pushes_past_tree_ = 0;
  std::unordered_map<int32_t, Thread> threads_;
  std::pair<int32_t, Thread*> latest_;
  std::pair<int64_t, int32_t> busiest_;  // the most calls of any thread but those running backward, and its id
  size_t sweep_at_ = kIdleThreadsKept;
  std::unordered_map<uint64_t, RangeRef> started_;
};

}  // namespace warpglass::record
