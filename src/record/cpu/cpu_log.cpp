#include "record/cpu/cpu_log.h"

#include <fmt/core.h>

#include "base/error.h"
#include "report/cpu_tables.h"

namespace warpglass::record {
namespace {

using spool::CpuProblem;

// Operators nest among themselves, as the ranges of an NVTX domain do.
constexpr uint32_t kOperatorDomain = spool::kNoId;
constexpr size_t kMostOperatorsKept = 100'000;

Note describe(const spool::CpuTrouble& trouble, std::string_view detail) {
  const std::string cause = errno_text(trouble.error);
  switch (trouble.problem) {
    case CpuProblem::kNoPerfEvents:
      return {"cpu_timer",
              fmt::format("CPU samples came from a timer, no faster than the scheduler's tick (often 250 Hz), since "
                          "perf events are not available ({}). Times are right but coarser. For the full rate set "
                          "kernel.perf_event_paranoid to 2 or less, and let a container call perf_event_open",
                          cause),
              false};
    case CpuProblem::kNoClock:
      return {"cpu_not_sampled", fmt::format("some threads were not sampled: no timer could be made ({})", cause)};
    case CpuProblem::kThreadSanitizer:
      return {
          "cpu_not_sampled",
          "the CPU was not sampled in a process that has ThreadSanitizer, which that would crash; build it without"};
    case CpuProblem::kNoKernelTime:
      return {"cpu_user_only",
              fmt::format("CPU samples leave out time in system calls and page faults: {}",
                          trouble.error == 0 ? "this Linux is too old to sample that safely" : cause),
              false};
    case CpuProblem::kUnknownPython:
      return {"python_unknown",
              fmt::format("call stacks have no Python frames: this is Python {}, and only CPython 3.8 to 3.14 with "
                          "the GIL can be read",
                          detail)};
    case CpuProblem::kUnknownTorch:
      return {"torch_unknown",
              fmt::format("PyTorch's {} were not recorded: this version is not understood; 2.2 and later are", detail)};
  }
  return {"unknown", "the collector reported an unknown problem"};
}

}  // namespace

void CpuLog::add(const spool::CpuSample& sample, const SpoolEvent& event) {
  const Window* window = context_.router.window_at(context_.process, event.time);
  if (window == nullptr || sample.cpu_ns <= 0) return;
  const Stack stack = context_.stacks.assemble(sample.outer, event.text, StackStore::Of::kSample);
  const ScopeRef scope = ranges_.scope_of_work(sample.thread);
  window->recording->add(report::CpuSamples::Row{
      event.time, context_.process, sample.thread, sample.cpu_ns, word_for(sample.mode, {"user", "kernel"}),
      context_.stacks.id_in(*window->recording, stack), innermost_id(scope), path_of(scope)});
}

void CpuLog::add(const spool::Wait& wait, const SpoolEvent& event) {
  const Stack stack = context_.stacks.assemble(wait.outer, event.text, StackStore::Of::kWait);
  if (stack.empty() || stack.back().code->kind != spool::CodeKind::kBlockingCall) return;
  const ScopeRef scope = ranges_.scope_of(wait.thread);
  const Range* parent = scope ? scope->innermost_pushed() : nullptr;
  report::Ranges::Row row{.id = ++context_.run.last_range_id,
                          .parent = parent != nullptr ? parent->id : report::kNull,
                          .start_ns = wait.start,
                          .end_ns = wait.end,
                          .name = stack.back().code->name,
                          .kind = "os",
                          .process = context_.process,
                          .thread = wait.thread,
                          .domain = "os",
                          .style = "push_pop",
                          .depth = scope ? scope->pushed_count() : 0,
                          .unfinished = 0,
                          .range_path = path_of(scope)};
  context_.router.for_each_report(context_.process, wait.start, wait.end, [&](Recording& recording) {
    row.stack = context_.stacks.id_in(recording, stack);
    recording.add(row);
  });
}

void CpuLog::add(const spool::OperatorBegin& begin, const SpoolEvent& event) {
  if (operators_.size() >= kMostOperatorsKept) operators_.clear();
  auto found = operators_.find(event.text);
  if (found == operators_.end()) found = operators_.emplace(event.text, std::make_shared<Operator>(event.text)).first;
  ranges_.push({.name = found->second->name,
                .domain = "torch",
                .process = context_.process,
                .thread = event.thread,
                .call = {found->second, context_.stacks.code(begin.module), begin.stack}},
               kOperatorDomain, begin.depth, event.time);
}

void CpuLog::add(const spool::OperatorEnd& end, const SpoolEvent& event) {
  ranges_.pop(event.thread, kOperatorDomain, end.depth, event.time);
}

void CpuLog::add(const spool::CpuTrouble& trouble, const SpoolEvent& event) {
  context_.router.note(context_.process, describe(trouble, event.text));
}

}  // namespace warpglass::record
