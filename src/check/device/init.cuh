// The `init` tool. New memory is filled with poison, so inline code need only compare what it loads and stores with
// that. Bytes that are written with what looks like poison get a mark.
#pragma once

#include "check/device/block.cuh"
#include "check/device/memory.cuh"

namespace warpglass::check {

struct Marks {
  uint32_t* words;  // null if this memory is not followed
  uint64_t first;
  uint32_t slot;
};

__device__ inline Marks marks_of(Block* block, uint64_t address, uint32_t bytes) {
  const Context* context = context_for(kInit);
  if (context == nullptr) return {};
  if (__isShared(at<void>(address))) {
    const uint32_t offset = __cvta_generic_to_shared(at<void>(address)) & kSharedOffsetMask;
    if (block == nullptr || offset + bytes > block->shared_end) return {};
    return {at<uint32_t>(reinterpret_cast<uint64_t>(block) + block->marks), offset, kNoSlot};
  }
  if (address - warpglass_link.arena >= warpglass_link.arena_bytes) return {};
  const uint32_t slot = (address - warpglass_link.arena) >> kSlotShift;
  const Extent& extent = context->extents[slot];
  if (!holds(extent.begin, extent.live_bytes, address, bytes)) return {};
  return {at<uint32_t>(extent.marks), address - extent.begin, slot};
}

// Accesses are aligned and at most 32 bytes long, so their marks are in one word.
__device__ inline uint32_t bits_of(uint64_t first, uint32_t bytes) { return ~0U >> (32 - bytes) << first % 32; }

WARPGLASS_CHECK void warpglass_written(Block* block, uint64_t address, uint32_t bytes) {
  const Marks marks = marks_of(block, address, bytes);
  if (marks.words == nullptr) return;
  uint32_t& word = marks.words[marks.first / 32];
  const uint32_t bits = bits_of(marks.first, bytes);
  if ((fresh(word) & bits) != bits) atomicOr(&word, bits);
}

// A load of `bytes` is at fault if it is all unwritten, or if one of the elements is whose bit is set in `used`.
WARPGLASS_CHECK void warpglass_loaded(Block* block, const Site* site, uint64_t address, uint32_t bytes,
                                      uint32_t element_bytes, uint32_t used) {
  const Marks marks = bytes == 0 ? Marks() : marks_of(block, address, bytes);
  if (marks.words == nullptr) return;
  uint32_t unwritten = ~(fresh(marks.words[marks.first / 32]) >> marks.first % 32) & bits_of(0, bytes);
#pragma unroll 1
  for (uint32_t i = 0; i < bytes && unwritten >> i != 0; ++i) {
    if (fresh(*at<uint8_t>(address + i)) != kPoison) unwritten &= ~(1U << i);
  }
  uint32_t offset = 0;
  if (unwritten != bits_of(0, bytes)) {
#pragma unroll 1
    for (; offset < bytes && ((used & 1) == 0 || (~unwritten & bits_of(offset, element_bytes)) != 0); used >>= 1)
      offset += element_bytes;
    if (offset >= bytes) return;
    bytes = element_bytes;
  }
  if (Fault* fault = fault_at(Kind::kUninitialised, site)) {
    fault->address = (marks.slot == kNoSlot ? marks.first : address) + offset;
    fault->bytes = bytes;
    fault->slot = marks.slot;
    publish(*fault);
  }
}

// Before an instruction that writes shared memory in a way that is not followed.
WARPGLASS_CHECK void warpglass_all_written(Block* block) {
  if (block == nullptr || block->shared_end == 0) return;
  uint32_t* marks = at<uint32_t>(reinterpret_cast<uint64_t>(block) + block->marks);
  const uint32_t words = block->shared_end / 32;
  if (fresh(marks[0]) == ~0U && fresh(marks[words - 1]) == ~0U && fresh(marks[words / 2]) == ~0U) return;
#pragma unroll 1
  for (uint32_t i = 0; i < words; ++i) marks[i] = ~0U;
}

}  // namespace warpglass::check
