// Ranges, and the set of them that is open on a thread at one moment.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "record/cpu/operators.h"
#include "record/cpu/stack_store.h"
#include "record/output/router.h"

namespace warpglass::record {

struct OperatorCall {
  std::shared_ptr<const Operator> described;  // null for a range that is no operator
  const Code* module = nullptr;
  uint64_t stack = 0;

  // The columns that `ranges` and `gpu_operators` share.
  template <class Row>
  void fill(Row& row) const {
    if (!described->shapes.empty()) row.shapes = described->shapes;
    if (module != nullptr) row.module = module->name;
  }
};

// Where a function or a directive is in the source.
struct SiteOrigin {
  std::string file;
  int64_t line = report::kNull;
};

// What ranges and marks share. Optional text that is absent is NULL in the report.
struct Annotation {
  std::string name;
  std::string_view domain;
  std::optional<std::string> category;
  std::optional<std::string> payload;
  int64_t color = report::kNull;
  int64_t process = 0;
  int32_t thread = 0;
  OperatorCall call;
  std::string_view kind = "nvtx";
  const SiteOrigin* origin = nullptr;

  template <class Row>
  void fill(Row& row) const {
    row.name = name;
    row.domain = domain;
    if (category) row.category = *category;
    if (payload) row.payload = *payload;
    row.color = color;
    row.process = process;
    row.thread = thread;
    if constexpr (requires { row.kind; }) {
      row.kind = kind;
      if (origin == nullptr) return;
      row.site_file = report::or_null(origin->file);
      row.site_line = origin->line;
    }
  }
};

// A range_path; null where there is no range.
using Path = std::shared_ptr<const std::string>;
inline std::string_view view_of(const Path& path) { return path ? std::string_view(*path) : std::string_view(); }
Path extended(const Path& outer, std::string_view name);

struct Range {
  Range(Annotation&& described, int64_t number, int64_t time)
      : annotation(std::move(described)), id(number), start(time) {}

  Annotation annotation;
  int64_t id;
  int64_t start;
  int64_t parent = report::kNull;
  int64_t end = kNever;
  int64_t end_thread = report::kNull;
  int64_t depth = 0;
  int64_t bytes = report::kNull;
  Path outer_path;
  bool pushed = false;
  // Its place in its NVTX domain's stack, if it was pushed.
  uint32_t stack_domain = 0;
  uint32_t stack_depth = 0;

  // `json` is empty, or an object with more fields for its payload.
  void finish(int64_t time, std::string_view json);
  // One that has not ended is shown as unfinished, up to `now`.
  void write(Recording& recording, StackStore& stacks, int64_t now = 0) const;
};
using RangeRef = std::shared_ptr<Range>;

// An immutable list from the latest range outwards; null is the empty scope. Keeping one costs a reference, so a
// call or a graph node can hold on to the ranges of its moment for as long as it needs them.
class Scope;
using ScopeRef = std::shared_ptr<const Scope>;

class Scope {
 public:
  // `path` is its own, if that is known already.
  Scope(RangeRef range, ScopeRef outer, Path path = nullptr);

  const RangeRef& range() const { return range_; }
  const ScopeRef& outer() const { return outer_; }
  size_t size() const { return size_; }
  uint32_t pushed_count() const { return pushed_count_; }
  // The latest range that was pushed, or null.
  const Range* innermost_pushed() const { return innermost_pushed_; }
  // The operator that GPU work counts for: the outermost one whose arithmetic is known, or else the innermost.
  const Range* working_operator() const { return working_operator_; }
  const Path& path() const;

 private:
  RangeRef range_;
  ScopeRef outer_;
  uint32_t size_;
  uint32_t pushed_count_;
  const Range* innermost_pushed_;
  const Range* working_operator_;
  mutable Path path_;
};

inline int64_t pushed_id(const ScopeRef& scope) {
  return scope && scope->innermost_pushed() != nullptr ? scope->innermost_pushed()->id : report::kNull;
}
// The id of the latest pushed range, or else of the latest started one, or kNull.
int64_t innermost_id(const ScopeRef& scope);
inline std::string_view path_of(const ScopeRef& scope) { return scope ? view_of(scope->path()) : std::string_view(); }

bool contains(const ScopeRef& scope, const Range& range);
ScopeRef without(const ScopeRef& scope, const Range& range);
// `outer` with those ranges of `inner` on top that it lacks.
ScopeRef stack_on(const ScopeRef& outer, const ScopeRef& inner);

}  // namespace warpglass::record
