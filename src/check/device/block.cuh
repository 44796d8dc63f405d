// The bookkeeping of a running block, for `race`, `init` and `sync`. It is in global memory, because a kernel may need
// all of its shared memory.
#pragma once

#include "check/device/sites.cuh"

namespace warpglass::check {

constexpr uint32_t kMaxTicks = 0xffff;

struct alignas(8) Clock {
  uint32_t epoch;  // 1 more than the barriers of the whole block that the thread has passed
  uint32_t ticks;  // its other synchronisations since the last of those, up to kMaxTicks
};

struct alignas(16) Block {
  BlockHead head;
  uint32_t key_index;
  uint32_t first_chunk;
  uint32_t chunks;
  uint32_t threads_gone;
  uint32_t shared_end;
  uint32_t marks;           // offset of a bit for each byte of shared memory, as Extent::marks
  uint32_t uses;            // offset of the last write and read of each word of it; 0 without `race`
  uint32_t acquired_epoch;  // the last in which a thread waited for others by some other means than a barrier
  uint32_t diverged_epoch;  // the first at whose barrier threads disagreed: all later ones follow from that
  uint32_t skipped_barriers[2];

  Clock clocks[1024];
  uint32_t skipped_primitives[1024];
  uint64_t partners[1024];  // an epoch, and below it the lanes that the thread has heard from in that
};

// Only threads of one block share these, so they can stay in the SM's cache.
__device__ inline uint64_t load_in_block(const void* from) {
  uint64_t value;
  asm volatile("ld.relaxed.cta.global.b64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
}
__device__ inline void store_in_block(void* to, uint64_t value) {
  asm volatile("st.relaxed.cta.global.b64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

__device__ inline Clock clock_of(const Block& block, uint32_t thread) {
  const uint64_t both = load_in_block(&block.clocks[thread]);
  return {static_cast<uint32_t>(both), static_cast<uint32_t>(both >> 32)};
}
__device__ inline void set_clock(Block& block, Clock clock) {
  store_in_block(&block.clocks[thread_rank()], uint64_t{clock.ticks} << 32 | clock.epoch);
}

constexpr uint32_t kDirectoryProbes = 8;

__device__ inline Word block_key() {
  uint64_t grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  return mixed(mixed(grid + 1) + blockIdx.x + gridDim.x * (blockIdx.y + uint64_t{gridDim.y} * blockIdx.z)) | 1;
}

__device__ inline uint32_t directory_index(Word key, uint32_t probe) {
  return (static_cast<uint32_t>(key >> 32) + probe) % kDirectorySize;
}

// The first of `count` chunks in a row, or kNoSlot. The SM's own group is tried first.
__device__ inline uint32_t take_chunks(Context& context, uint32_t count) {
  if (count >= kChunksInGroup) return kNoSlot;
  uint32_t sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
#pragma unroll 1
  for (uint32_t attempt = 0; attempt < 16 * context.groups; ++attempt) {
    const uint32_t group = (sm + attempt) % context.groups;
    Word* taken = reinterpret_cast<Word*>(&context.taken_chunks[group]);
    for (Word seen = fresh(*taken);;) {
      Word starts = ~seen;
#pragma unroll 1
      for (uint32_t i = 1; i < count; ++i) starts &= ~seen >> i;
      if (starts == 0) break;
      const uint32_t first = __ffsll(starts) - 1;
      const Word held = atomicCAS(taken, seen, seen | ((Word{1} << count) - 1) << first);
      if (held == seen) return group * kChunksInGroup + first;
      seen = held;
    }
  }
  return kNoSlot;
}

__device__ inline void give_chunks(Context& context, uint32_t first, uint32_t count) {
  atomicAnd(reinterpret_cast<Word*>(&context.taken_chunks[first / kChunksInGroup]),
            ~(((Word{1} << count) - 1) << first % kChunksInGroup));
}

__device__ __noinline__ void register_block(Context& context, uint32_t shared_end, uint32_t uses, uint32_t size) {
  const uint32_t count = (size + context.chunk_bytes - 1) / context.chunk_bytes;
  const uint32_t first = take_chunks(context, count);
  const Word key = block_key();
#pragma unroll 1
  for (uint32_t probe = 0; first != kNoSlot && probe < kDirectoryProbes; ++probe) {
    const uint32_t index = directory_index(key, probe);
    if (atomicCAS(reinterpret_cast<Word*>(&context.block_keys[index]), 0, key) != 0) continue;
    Block& block = *at<Block>(context.chunks + uint64_t{first} * context.chunk_bytes);
    block.key_index = index, block.first_chunk = first, block.chunks = count, block.threads_gone = 0;
    block.shared_end = shared_end, block.marks = sizeof(Block), block.uses = uses, block.acquired_epoch = 0;
    block.head = {}, block.diverged_epoch = 0;
    context.blocks[index] = reinterpret_cast<uint64_t>(&block);
    __threadfence();
    return;
  }
  if (first != kNoSlot) give_chunks(context, first, count);
  at<Log>(context.log)->unchecked_blocks = 1;
}

// Null if this block is not checked.
WARPGLASS_CHECK Block* warpglass_block() {
  const Context* context = context_for(kRace | kInit | kSync);
  if (context == nullptr) return nullptr;
  const Word key = block_key();
#pragma unroll 1
  for (uint32_t probe = 0; probe < kDirectoryProbes; ++probe) {
    const uint32_t index = directory_index(key, probe);
    if (fresh(context->block_keys[index]) == key) return at<Block>(fresh(context->blocks[index]));
  }
  return nullptr;
}

// All threads of a kernel begin here. `tools` are those that have something to check in it. `own_shared` has the
// bits that tell its shared addresses from those of other blocks in its cluster.
WARPGLASS_CHECK Block* warpglass_enter(ToolSet tools, uint32_t own_shared) {
  Context* context = context_for(tools);
  if (context == nullptr || context->chunks == 0) return nullptr;
  tools &= shared_bytes() == 0 ? context->tools & kSync : context->tools;
  if (tools == 0) return nullptr;
  const uint32_t shared_end = (tools & (kRace | kInit)) != 0 ? warpglass_link.shared_begin + shared_bytes() : 0;
  const uint32_t marks_end = sizeof(Block) + (shared_end + 127) / 128 * 16;
  const uint32_t size = marks_end + ((tools & kRace) != 0 ? shared_end * 8 : 0);
  const uint32_t thread = thread_rank();
  if (thread == 0) register_block(*context, shared_end, (tools & kRace) != 0 ? marks_end : 0, size);
  __syncthreads();
  Block* block = warpglass_block();
  if (block == nullptr) return nullptr;

  set_clock(*block, {1, 0});
  block->skipped_primitives[thread] = 0;
  if ((tools & kRace) != 0) block->partners[thread] = 0;
#pragma unroll 1
  for (uint32_t i = sizeof(Block) / 16 + thread; i < size / 16; i += block_threads())
    reinterpret_cast<uint4*>(block)[i] = {};
  if ((tools & kInit) != 0) {
#pragma unroll 1
    for (uint32_t offset = warpglass_link.shared_begin + thread * 4; offset < shared_end; offset += block_threads() * 4)
      asm volatile("st.shared.b32 [%0], %1;" ::"r"(own_shared + offset), "r"(kPoison * 0x01010101U) : "memory");
  }
  __syncthreads();
  return block;
}

// And end here. The bits are of the barriers and warp primitives whose sequel the thread has just run.
WARPGLASS_CHECK void warpglass_leave(Block* block, uint32_t epoch, uint32_t barriers, uint32_t primitives) {
  if (block == nullptr) return;
  if (barriers != 0) {
    block->skipped_barriers[epoch % 2] = barriers;
    block->head.barriers[epoch % 2].skipped_epoch = epoch;
  }
  if (primitives != 0) block->skipped_primitives[thread_rank()] = primitives;
  __threadfence();
  const uint32_t lanes = __activemask();
  __syncwarp(lanes);
  if (lane() != __ffs(lanes) - 1 || atomicAdd(&block->threads_gone, __popc(lanes)) + __popc(lanes) != block_threads())
    return;
  Context& context = *at<Context>(warpglass_link.context);
  const uint32_t first = block->first_chunk, count = block->chunks;
  atomicExch(reinterpret_cast<Word*>(&context.block_keys[block->key_index]), 0);
  __threadfence();
  give_chunks(context, first, count);
}

}  // namespace warpglass::check
