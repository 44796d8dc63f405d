#include "record/drain/scope.h"

#include <algorithm>

#include "report/derived.h"
#include "report/format.h"

namespace warpglass::record {
namespace {

// `ranges` are innermost first.
ScopeRef rebuild(ScopeRef scope, const std::vector<RangeRef>& ranges) {
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range)
    scope = std::make_shared<const Scope>(*range, scope);
  return scope;
}

}  // namespace

Path extended(const Path& outer, std::string_view name) {
  if (view_of(outer).size() >= report::kMaxTextBytes) return outer;
  std::string path(view_of(outer));
  report::append_to_range_path(path, name);
  return std::make_shared<const std::string>(std::move(path));
}

void Range::finish(int64_t time, std::string_view json) {
  end = std::max(time, start);
  if (json.empty()) return;
  std::optional<std::string>& payload = annotation.payload;
  if (!payload) {
    payload = json;
  } else if (payload->ends_with('}')) {
    payload->back() = ',';
    *payload += json.substr(1);
  }
}

void Range::write(Recording& recording, StackStore& stacks, int64_t now) const {
  report::Ranges::Row row{id, parent, start, end == kNever ? std::max(now, start) : end};
  annotation.fill(row);
  row.style = pushed ? "push_pop" : "start_end";
  row.depth = depth;
  row.moved_bytes = bytes;
  row.end_thread = end_thread;
  row.unfinished = end == kNever ? 1 : 0;
  row.range_path = view_of(outer_path);
  if (annotation.call.described) {
    row.kind = "operator";
    row.stack = stacks.id_in(recording, annotation.call.stack);
    annotation.call.fill(row);
  }
  recording.add(row);
}

Scope::Scope(RangeRef range, ScopeRef outer, Path path)
    : range_(std::move(range)),
      outer_(std::move(outer)),
      size_(outer_ ? outer_->size_ + 1 : 1),
      pushed_count_((outer_ ? outer_->pushed_count_ : 0) + (range_->pushed ? 1 : 0)),
      innermost_pushed_(outer_ ? outer_->innermost_pushed_ : nullptr),
      working_operator_(outer_ ? outer_->working_operator_ : nullptr),
      path_(std::move(path)) {
  const bool settled =
      working_operator_ != nullptr && working_operator_->annotation.call.described->flop != report::kNull;
  if (range_->annotation.call.described && !settled) working_operator_ = range_.get();
  if (range_->pushed) innermost_pushed_ = range_.get();
}

const Path& Scope::path() const {
  if (!path_) path_ = extended(outer_ ? outer_->path() : nullptr, range_->annotation.name);
  return path_;
}

int64_t innermost_id(const ScopeRef& scope) {
  if (!scope) return report::kNull;
  return scope->innermost_pushed() != nullptr ? scope->innermost_pushed()->id : scope->range()->id;
}

bool contains(const ScopeRef& scope, const Range& range) {
  for (const Scope* link = scope.get(); link != nullptr; link = link->outer().get()) {
    if (link->range().get() == &range) return true;
  }
  return false;
}

ScopeRef without(const ScopeRef& scope, const Range& range) {
  std::vector<RangeRef> above;
  for (const Scope* link = scope.get(); link != nullptr; link = link->outer().get()) {
    if (link->range().get() == &range) return rebuild(link->outer(), above);
    above.push_back(link->range());
  }
  return scope;
}

ScopeRef stack_on(const ScopeRef& outer, const ScopeRef& inner) {
  if (!outer) return inner;
  std::vector<RangeRef> added;
  for (const Scope* link = inner.get(); link != nullptr; link = link->outer().get()) {
    if (!contains(outer, *link->range())) added.push_back(link->range());
  }
  return rebuild(outer, added);
}

}  // namespace warpglass::record
