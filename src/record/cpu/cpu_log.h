#pragma once

#include <unordered_map>

#include "record/drain/range_tracker.h"
#include "record/drain/spool_reader.h"

namespace warpglass::record {

// Turns the events of spool/cpu_events.h into rows.
class CpuLog {
 public:
  CpuLog(ProcessContext& context, RangeTracker& ranges) : context_(context), ranges_(ranges) {}

  void add(const spool::CodeDefined& code, const SpoolEvent& event) { context_.stacks.define(code, event.text); }
  void add(const spool::StackDefined& stack, const SpoolEvent& event) { context_.stacks.define(stack, event.text); }
  void add(const spool::CpuSample& sample, const SpoolEvent& event);
  void add(const spool::Wait& wait, const SpoolEvent& event);
  void add(const spool::OperatorBegin& begin, const SpoolEvent& event);
  void add(const spool::OperatorEnd& end, const SpoolEvent& event);
  void add(const spool::CpuTrouble& trouble, const SpoolEvent& event);

  bool saw_operators() const { return !operators_.empty(); }

 private:
  struct TextHash {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  };

  ProcessContext& context_;
  RangeTracker& ranges_;
  std::unordered_map<std::string, std::shared_ptr<const Operator>, TextHash, std::equal_to<>> operators_;
};

}  // namespace warpglass::record
