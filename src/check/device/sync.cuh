// The `sync` tool, and the barriers that `race` orders accesses by.
#pragma once

#include "check/device/block.cuh"

namespace warpglass::check {

WARPGLASS_CHECK void warpglass_arrive(Block* block, const Site* site) {
  if (block == nullptr) return;
  store_in_block(&block->barriers[clock_of(*block, thread_rank()).epoch % 2].site, reinterpret_cast<uint64_t>(site));
}

// After a barrier of the whole block. `site` is null if threads may meet at different ones.
WARPGLASS_CHECK void warpglass_depart(Block* block, const Site* site, uint32_t bit) {
  if (block == nullptr) return;
  const Clock clock = clock_of(*block, thread_rank());
  set_clock(*block, {clock.epoch + 1, clock.ticks});
  if (site == nullptr) return;
  const Block::Barrier& barrier = block->barriers[clock.epoch % 2];
  const Site* other = at<Site>(load_in_block(&barrier.site));
  const uint64_t skipped = load_in_block(&barrier.skipped);
  if (other == site) other = nullptr;
  if ((other == nullptr && (skipped >> 32 != clock.epoch || (skipped & bit) == 0)) || context_for(kSync) == nullptr)
    return;
  if (Fault* fault = fault_at(Kind::kDivergentBarrier, site, other)) publish(*fault);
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
