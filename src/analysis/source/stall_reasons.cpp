#include "analysis/source/stall_reasons.h"

#include <algorithm>
#include <array>

namespace warpglass::analysis::source {
namespace {

constexpr auto kReasons = std::to_array<StallReason>({
    {"long_scoreboard", "wait for global memory",
     "The warp needs a value that is still on its way from global, local or texture memory, or from an asynchronous "
     "copy. The samples fall on the "
     "first use of the value, not on the load. Coalesce, reuse data through shared memory, or keep more loads in "
     "flight"},
    {"short_scoreboard", "wait for shared or math",
     "The warp needs a value from shared or constant memory, a shuffle, or a function such as exp or rsqrt. Remove "
     "any bank conflicts, "
     "and keep reused values in registers"},
    {"mio_throttle", "shared or math queue full",
     "The queue for shared memory, shuffles and special math has no room. Remove any bank conflicts, and use fewer, "
     "wider "
     "accesses"},
    {"lg_throttle", "global-memory queue full",
     "The queue for global and local accesses has no room. Coalesce, use fewer and wider accesses, and avoid spills"},
    {"tex_throttle", "texture queue full", "The queue for texture and surface accesses has no room. Fetch less often"},
    {"math_pipe_throttle", "math unit busy",
     "The unit that the instruction needs is taken by other warps. Do less of that arithmetic, or use a cheaper type"},
    {"barrier", "wait at a barrier",
     "The warp has reached __syncthreads or the like before others of its block. Even out the work before it, or use "
     "smaller blocks"},
    {"membar", "wait for a memory fence",
     "A fence such as __threadfence waits until earlier writes are visible. Use fewer fences, or a narrower scope"},
    {"wait", "instruction latency",
     "An instruction takes a fixed few cycles to give its result. More warps, or independent work between, hide that"},
    {"gmma", "wait for tensor cores", "The warp waits for an asynchronous matrix product of its warp group to finish"},
    {"branch_resolving", "wait for a branch",
     "The target of a branch is still being worked out. Unroll short loops, and branch less"},
    {"no_instructions", "wait for instructions",
     "The next instruction has not been fetched yet: the kernel is very short, or its code outgrows the instruction "
     "cache"},
    {"imc_miss", "wait for constant memory",
     "A constant or a kernel parameter was not in its cache, as is usual at the start of a short kernel"},
    {"dispatch_stall", "dispatch held up",
     "The instruction was chosen but could not be handed to its unit, as when register reads collide"},
    {"drain", "wait for stores at exit", "The warp has finished, and waits for its last writes to reach memory"},
    {"sleeping", "asleep", "The warp's threads have yielded, or are in __nanosleep or a timed wait"},
    {"not_selected", "ready, not chosen",
     "The warp could have run, and its scheduler chose another. There are warps enough: only fewer instructions help"},
    {"selected", "running", "No stall: the warp issued an instruction"},
    {"misc", "other hardware reason", "The hardware does not say why the warp waited"},
});

}  // namespace

StallReason explain_stall(std::string_view name) {
  // Some versions of CUPTI spell this one in the singular.
  const auto found =
      std::ranges::find(kReasons, name == "no_instruction" ? "no_instructions" : name, &StallReason::name);
  if (found == kReasons.end()) return {name, name, "A reason that this version of Warpglass has no words for"};
  return {name, found->label, found->meaning};
}

}  // namespace warpglass::analysis::source
