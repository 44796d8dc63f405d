// The `sync` tool, and the barriers that `race` orders accesses by.
#pragma once

#include "check/device/block.cuh"

namespace warpglass::check {

// Inline code keeps the epoch in a register. These pass it on, to other functions and to `race`.
WARPGLASS_CHECK uint32_t warpglass_epoch(Block* block) {
  return block == nullptr ? 1 : clock_of(*block, thread_rank()).epoch;
}
WARPGLASS_CHECK void warpglass_new_epoch(Block* block, uint32_t epoch) {
  if (block != nullptr) set_clock(*block, {epoch, 0});
}

// For a thread that has seen something odd at the barrier that ended `epoch`. `any_site` is of the same module.
WARPGLASS_CHECK void warpglass_barrier(Block* block, const Site* any_site, uint32_t own, uint32_t epoch) {
  constexpr uint32_t kNumber = 15;
  if (block == nullptr || context_for(kSync) == nullptr) return;
  const uint32_t seen = fresh(block->head.barriers[epoch % 2].site);
  const bool was_skipped = fresh(block->head.barriers[epoch % 2].skipped_epoch) == epoch && (own & kNumber) != 0 &&
                           (fresh(block->skipped_barriers[epoch % 2]) >> (own & kNumber) & 1) != 0;
  if (seen == own && !was_skipped) return;
  if (const uint32_t first = atomicCAS(&block->diverged_epoch, 0, epoch); first != 0 && first != epoch) return;
  const Site* other = seen == own || seen == 0 ? nullptr : site_near(any_site, seen);
  if (Fault* fault = fault_at(Kind::kDivergentBarrier, site_near(any_site, own), other)) publish(*fault);
}

// Before a warp primitive. Returns the mask to run it with, since a wrong one can hang the warp.
WARPGLASS_CHECK uint32_t warpglass_mask(Block* block, const Site* site, uint32_t mask, uint32_t bit) {
  if (block == nullptr || context_for(kSync) == nullptr) return mask;
  const uint32_t present = __activemask();
  const uint32_t own = 1U << lane();
  const uint32_t agreed = __match_any_sync(present, mask);
  uint32_t wrong = (mask & own) == 0 ? own : mask & present & ~agreed;
  // Lanes that name a lane at fault must not wait for it.
  const uint32_t at_fault = __ballot_sync(present, wrong != 0);
  uint32_t usable = wrong != 0 || (mask & at_fault) != 0 ? agreed : mask;

  const uint32_t first_thread = thread_rank() - lane();
  const uint32_t existing = block_threads() - first_thread >= 32 ? ~0U : (1U << block_threads() % 32) - 1;
  if (usable == mask && wrong == 0 && (mask & existing & ~present) != 0) {
#pragma unroll 1
    for (uint32_t gone = mask & existing & ~__ballot_sync(mask, true); gone != 0; gone &= gone - 1) {
      if ((fresh(block->skipped_primitives[first_thread + __ffs(gone) - 1]) & bit) != 0) wrong |= gone & -gone;
    }
  }
  if (wrong == 0) return usable;
  if (Fault* fault = fault_at(Kind::kWrongMask, site)) {
    fault->mask = mask;
    fault->lanes = wrong;
    publish(*fault);
  }
  return usable;
}

}  // namespace warpglass::check
