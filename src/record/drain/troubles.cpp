#include "record/drain/troubles.h"

#include <fmt/core.h>

#include <array>

#include "base/demangle.h"
#include "base/text.h"
#include "record/doctor/gather.h"
#include "record/doctor/judges.h"

namespace warpglass::record {
namespace {

using spool::Problem;

constexpr std::string_view kOneClient = "CUPTI serves one tool at a time";

Note counters_forbidden(const doctor::System& system) {
  return {"counters_forbidden",
          "no counters or samples were taken, since the driver keeps them for administrators; the timeline is whole. " +
              doctor::open_counters_fix(system)};
}

// A driver that keeps the counters for administrators does not always say so.
Note counters_failed(std::string_view detail) {
  const doctor::System system = doctor::read_system("/");
  if (system.counters_admin_only.value_or(false) && (!system.cap_sys_admin || system.user_namespace))
    return counters_forbidden(system);
  return {
      "counters_failed",
      fmt::format("counters or samples are missing, but the timeline is whole: {}. MPS, vGPU and some sandboxes have "
                  "none; `warpglass doctor` checks the rest",
                  detail)};
}

}  // namespace

std::string option_to_exclude(const std::string& symbol) {
  const std::string name = demangle(symbol);
  // Up to its parameters, which "(anonymous namespace)" is not.
  size_t end = name.find('(');
  while (end != std::string::npos && name.compare(end, 2, "(a") == 0) end = name.find('(', end + 1);
  std::string pattern;
  for (const char c : name.substr(0, end)) {
    if (std::string_view(R"(\^$.|?*+()[{)").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return shell_join(std::to_array<std::string>({"--exclude-kernel", pattern}));
}

Note describe_trouble(Problem problem, std::string_view detail) {
  switch (problem) {
    case Problem::kNoCupti:
      return {"no_cupti",
              fmt::format(
                  "GPU work was not recorded: CUPTI could not be loaded ({}). `warpglass doctor` says how to get it",
                  detail)};
    case Problem::kCuptiFailed:
      return {
          "cupti_failed",
          fmt::format(
              "GPU work is missing: {}. Most often CUPTI and the driver do not match; `warpglass doctor` checks that",
              detail)};
    case Problem::kCuptiHeldByOther:
      return {"cupti_in_use",
              fmt::format("Warpglass lost its GPU data: another CUPTI client{} was there first and keeps its own. {}; "
                          "turn the other off, or use `--trace nvtx`",
                          detail.empty() ? "" : fmt::format(" ({})", detail), kOneClient)};
    case Problem::kCuptiTakenOver:
      return {
          "cupti_taken_over",
          fmt::format(
              "Warpglass lost its GPU data from the moment that a profiler inside the program (torch.profiler, say) "
              "started; that profiler keeps its own. {}: turn it off, or use `--trace nvtx`",
              kOneClient)};
    case Problem::kNoUnifiedMemory:
      return {"no_unified_memory", fmt::format("unified-memory migrations and faults were not recorded: {}", detail)};
    case Problem::kDroppedByCupti:
      return {"dropped_by_cupti", "CUPTI dropped them for want of memory; record a shorter window"};
    case Problem::kUntimed:
      return {"untimed",
              "CUPTI gave no valid times for them; most often the work was still unfinished when the process ended. "
              "CUPTI 12.6 to 13.0 can also lose times, which 13.1 mends"};
    case Problem::kNameTruncated:
      return {"name_truncated", "names longer than the limit of 64 KiB were truncated", false};
    case Problem::kTooDeep:
      return {
          "ranges_too_deep",
          "ranges were nested past the limit of 1,000 deep, or in more than 32 domains at once; a pop may be missing"};
    case Problem::kCountersForbidden:
      return counters_forbidden(doctor::read_system("/"));
    case Problem::kCountersFailed:
      return counters_failed(detail);
    case Problem::kNoCounterLibraries:
      return {
          "counters_failed",
          fmt::format("counters or samples are missing, but the timeline is whole: {}, since libnvperf_host.so or "
                      "libnvperf_target.so is not beside CUPTI. `warpglass doctor` says how to get them without root",
                      detail)};
    case Problem::kCountersBusy:
      return {"counters_busy",
              "counters or samples are missing, since another process held the GPU's counters; the timeline is whole. "
              "Most often that is DCGM: run `dcgmi profile --pause` on the host, and `--resume` afterwards"};
    case Problem::kNeverAlone:
      return {"never_alone",
              fmt::format("{} was not measured: it did not finish while the rest of the program was held, and may be "
                          "waiting for that. Spare the wait with {}, or if it is only slow, raise --watchdog",
                          detail.empty() ? "a graph" : demangle(std::string(detail)),
                          detail.empty() ? "--kernel ." : option_to_exclude(std::string(detail))),
              false};
    case Problem::kNotReplayed:
      return {"not_replayed",
              fmt::format("kernels were not replayed, since {}. Their passes were spread over successive launches, so "
                          "those launched only a few times lack some metrics",
                          detail),
              false};
    case Problem::kRestoreFailed:
      return {
          "replay_failed",
          fmt::format("THE PROGRAM'S RESULTS MAY BE WRONG: while a launch was being measured, {}. Run it again with "
                      "`--replay never --graphs whole`",
                      detail)};
    case Problem::kBudgetSpent:
      return {"budget_spent",
              "the time for measuring ran out, so some kernels lack some or all of their counters. Raise --budget, or "
              "choose kernels with --kernel",
              false};
    case Problem::kGpuMetricsLost:
      return {"gpu_metrics_lost",
              "they are samples of GPU metrics, which came faster than they could be read; raise "
              "--gpu-metrics-interval"};
    case Problem::kNoOpenMpTools:
      if (!detail.empty()) {
        return {"openmp_partial",
                fmt::format("the OpenMP runtime reports no {}, so their time counts as the region's own", detail),
                false};
      }
      return {"openmp_runtime",
              "OpenMP was not recorded: the program uses GCC's runtime, which reports nothing to tools. "
              "`--llvm-openmp` runs it on LLVM's instead, with no rebuild",
              false};
  }
  return {"unknown", "the collector reported an unknown problem"};
}

void note_trouble(ProcessContext& context, const spool::Trouble& trouble, std::string_view detail) {
  if (trouble.problem == Problem::kCountersBusy) return context.run.counters.note_busy();
  for (const Problem loses :
       {Problem::kCuptiFailed, Problem::kCuptiTakenOver, Problem::kDroppedByCupti, Problem::kUntimed})
    context.lost_records |= trouble.problem == loses;
  const Note note = describe_trouble(trouble.problem, detail);
  if (note.code.starts_with("counters_") || trouble.problem == Problem::kNoOpenMpTools) {
    context.router.note(report::kNull, note);  // once, however many processes it stops
  } else if (trouble.count > 0 && note.incomplete) {
    context.router.count_loss(context.process, note, static_cast<int64_t>(trouble.count));
  } else {
    context.router.note(context.process, note);
  }
}

void note_corruption(ProcessContext& context, int64_t count) {
  context.lost_records = true;
  context.router.count_loss(
      context.process,
      {"spool_corrupt", "the program wrote over the collector's memory; look for a stray pointer in it"}, count);
}

}  // namespace warpglass::record
