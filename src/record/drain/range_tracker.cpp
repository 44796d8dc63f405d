#include "record/drain/range_tracker.h"

#include <algorithm>

namespace warpglass::record {
namespace {

constexpr size_t kMaxStarted = 250'000;
// Ending a started range rebuilds the scope above it, so a thread that has started very many gets no more of them.
constexpr size_t kMaxScopeForStarted = 64;

}  // namespace

// Only if it is new.
RangeTracker::Thread& RangeTracker::add(int32_t id) {
  // A program may run through millions of threads.
  if (threads_.size() >= sweep_at_) {
    std::erase_if(threads_, [](const auto& entry) { return entry.second.is_idle(); });
    sweep_at_ = 2 * threads_.size() + kIdleThreadsKept;
  }
  latest_ = {id, &threads_[id]};
  return *latest_.second;
}

RangeTracker::Thread& RangeTracker::settle(Thread& thread) {
  for (const Light& light : thread.light) {
    const auto range = std::make_shared<Range>(Annotation(light.node->annotation), light.id, light.start);
    range->parent = pushed_id(thread.scope);
    range->depth = light.node->row.depth;
    range->outer_path = light.node->outer_path;
    range->pushed = true;
    range->stack_domain = light.domain;
    range->stack_depth = light.depth;
    thread.scope = std::make_shared<const Scope>(range, thread.scope, light.node->path);
  }
  thread.light.clear();
  thread.root = nullptr;
  return thread;
}

// Whether the domain has a range at `depth` or deeper.
bool RangeTracker::is_open(const Thread& thread, uint32_t domain, uint32_t depth) {
  for (auto light = thread.light.rbegin(); light != thread.light.rend(); ++light) {
    if (light->domain == domain) return light->depth >= depth;
  }
  for (const Scope* link = thread.scope.get(); link != nullptr; link = link->outer().get()) {
    if (link->range()->pushed && link->range()->stack_domain == domain) return link->range()->stack_depth >= depth;
  }
  return false;
}

// Where most names are used only once the tree is a cost, so a full one is then left aside for a while.
bool RangeTracker::renew_tree() {
  const auto nodes = static_cast<int64_t>(tree_.size());
  const bool paid_off = pushes_past_tree_ == 0 && context_.run.last_range_id - tree_begun_at_ > 2 * nodes;
  if (!paid_off && ++pushes_past_tree_ < 20 * nodes) return false;
  forget_keys();
  return true;
}

void RangeTracker::forget_keys() {
  for (auto& [id, thread] : threads_) settle(thread);
  tree_.clear();
  tree_begun_at_ = context_.run.last_range_id;
  pushes_past_tree_ = 0;
}

RangeRef RangeTracker::begin(Annotation&& annotation, const Thread& thread, int64_t time) {
  auto range = std::make_shared<Range>(std::move(annotation), ++context_.run.last_range_id, time);
  if (!thread.scope) return range;
  range->outer_path = thread.scope->path();
  range->depth = thread.scope->pushed_count();
  range->parent = pushed_id(thread.scope);
  return range;
}

void RangeTracker::write(const Range& range, int64_t time) {
  context_.router.for_each_report(context_.process, range.start, std::max(time, range.start),
                                  [&](Recording& recording) { range.write(recording, context_.stacks, time); });
}

// Ends the domain's ranges at `depth` and deeper. Only a popped one at `depth` is known to have ended now: the others
// lost their pops, or belonged to an earlier thread with this id.
void RangeTracker::close_stack(Thread& thread, uint32_t domain, uint32_t depth, int64_t time,
                               std::optional<std::string_view> popped_with, int64_t bytes) {
  for (const Scope* link = thread.scope.get(); link != nullptr;) {
    if (!link->range()->pushed || link->range()->stack_domain != domain) {
      link = link->outer().get();
      continue;
    }
    Range& range = *link->range();
    if (range.stack_depth < depth) return;
    const bool last = range.stack_depth == depth;
    if (last && popped_with) range.finish(time, *popped_with);
    if (last) range.bytes = bytes;
    write(range, time);
    range.end = std::max(time, range.start);
    thread.scope = without(thread.scope, range);
    link = last ? nullptr : thread.scope.get();
  }
}

void RangeTracker::push(Annotation&& annotation, uint32_t domain, uint32_t depth, int64_t time) {
  Thread& thread = settled(annotation.thread);
  close_stack(thread, domain, depth, time, std::nullopt);
  const RangeRef range = begin(std::move(annotation), thread, time);
  range->pushed = true;
  range->stack_domain = domain;
  range->stack_depth = depth;
  thread.scope = std::make_shared<const Scope>(range, thread.scope);
}

RangeTracker::Innermost RangeTracker::innermost(int32_t thread) {
  const Thread& asked = thread_of(thread);
  if (!asked.light.empty()) {
    const Light& light = asked.light.back();
    return {light.id, light.start, view_of(tree_.path(*light.node))};
  }
  if (!asked.scope) return {};
  const Range* pushed = asked.scope->innermost_pushed();
  const Range& range = pushed != nullptr ? *pushed : *asked.scope->range();
  return {range.id, range.start, path_of(asked.scope)};
}

void RangeTracker::start(Annotation&& annotation, uint64_t id, int64_t time) {
  if (started_.size() >= kMaxStarted) {
    return context_.router.count_loss(
        context_.process, {"too_many_open_ranges", "more than 250,000 start/end ranges were open at once"}, 1);
  }
  Thread& thread = settled(annotation.thread);
  const RangeRef& range = started_[id] = begin(std::move(annotation), thread, time);
  if (!thread.scope || thread.scope->size() < kMaxScopeForStarted) {
    thread.scope = std::make_shared<const Scope>(range, thread.scope);
  }
}

void RangeTracker::end(int32_t thread, uint64_t id, int64_t time, std::string_view json) {
  const auto entry = started_.extract(id);
  if (entry.empty()) return;
  Range& range = *entry.mapped();
  range.finish(time, json);
  if (thread != range.annotation.thread) range.end_thread = thread;
  write(range, time);
  Thread& starter = settled(range.annotation.thread);
  starter.scope = without(starter.scope, range);
}

void RangeTracker::mark(const Annotation& annotation, int64_t time) {
  report::Marks::Row row{time};
  annotation.fill(row);
  const Innermost range = innermost(annotation.thread);
  row.range = range.id;
  row.range_path = range.path;
  context_.router.add(context_.process, row);
}

// Nothing says which thread called backward(), so it is taken to be the one that makes the most CUDA calls.
ScopeRef RangeTracker::scope_of_call(int32_t thread) {
  Thread& calling = thread_of(thread);
  if (!calling.runs_backward) busiest_ = std::max(busiest_, {++calling.calls, thread});
  return scope_of_work(thread);
}

ScopeRef RangeTracker::scope_of_work(int32_t thread) {
  const Thread& working = settled(thread);
  const auto caller = working.runs_backward ? threads_.find(busiest_.second) : threads_.end();
  return caller == threads_.end() ? working.scope : stack_on(settle(caller->second).scope, working.scope);
}

void RangeTracker::set_system_name(int32_t thread, std::string_view name) {
  if (name.starts_with("pt_autograd")) thread_of(thread).runs_backward = true;
}

void RangeTracker::write_open_ranges(Recording& recording, int64_t time) {
  const auto write = [&](const Range& range) {
    if (context_.router.touches(recording, context_.process, range.start, time))
      range.write(recording, context_.stacks, time);
  };
  for (auto& [id, thread] : threads_) {
    for (const Scope* link = settle(thread).scope.get(); link != nullptr; link = link->outer().get()) {
      if (link->range()->pushed) write(*link->range());
    }
  }
  for (const auto& [id, range] : started_) write(*range);
}

}  // namespace warpglass::record
