#include "record/drain/troubles.h"

#include <fmt/core.h>

namespace warpglass::record {
namespace {

using spool::Problem;

constexpr std::string_view kOneClient = "CUPTI serves one tool at a time";

Note describe(Problem problem, std::string_view detail) {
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
  }
  return {"unknown", "the collector reported an unknown problem"};
}

}  // namespace

void note_trouble(ProcessContext& context, const spool::Trouble& trouble, std::string_view detail) {
  const Note note = describe(trouble.problem, detail);
  if (trouble.count > 0 && note.incomplete) {
    context.router.count_loss(context.process, note, static_cast<int64_t>(trouble.count));
  } else {
    context.router.note(context.process, note);
  }
}

void note_corruption(ProcessContext& context, int64_t count) {
  context.router.count_loss(
      context.process,
      {"spool_corrupt", "the program wrote over the collector's memory; look for a stray pointer in it"}, count);
}

}  // namespace warpglass::record
