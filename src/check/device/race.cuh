// The `race` tool. Each word of shared memory has its last write, and a read that stands for all since the last
// barrier. A thread stores its own use before it looks at the other kind, so that of two at the same moment one sees
// the other.
#pragma once

#include "check/device/block.cuh"

namespace warpglass::check {

struct alignas(16) Use {
  uint32_t epoch;
  uint32_t who;    // the thread, and the fields below
  uint32_t ticks;  // of that thread; and above them, how many sites further on the second read
  uint32_t where;  // the low bits of the site, and in its lowest four the bytes of the word

  static constexpr uint32_t kThread = 0x3ff;
  static constexpr uint32_t kAtomic = 1 << 10;
  static constexpr uint32_t kManyLanes = 1 << 11;  // for a read, with a second thread above
  static constexpr uint32_t kManyWarps = 1 << 12;
  static constexpr int kSecondShift = 13;
  static constexpr int kValueShift = 11;  // for a write: a hash of what it wrote
  static constexpr uint32_t kBytes = 15;

  __device__ uint32_t thread() const { return who & kThread; }
  __device__ uint32_t own_ticks() const { return ticks & kMaxTicks; }
  __device__ uint32_t second_where() const { return where + (static_cast<int32_t>(ticks) >> 16) * sizeof(Site); }
  __device__ uint32_t second() const { return who >> kSecondShift; }
};

__device__ inline Use load_use(const Use* from) {
  Use use;
  asm volatile("ld.relaxed.cta.global.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(use.epoch), "=r"(use.who), "=r"(use.ticks), "=r"(use.where)
               : "l"(from)
               : "memory");
  return use;
}
__device__ inline void store_use(Use* to, Use use) {
  asm volatile("st.relaxed.cta.global.v4.b32 [%4], {%0, %1, %2, %3};" ::"r"(use.epoch), "r"(use.who), "r"(use.ticks),
               "r"(use.where), "l"(to)
               : "memory");
}

__device__ inline Use* reads_of(Block& block) { return at<Use>(reinterpret_cast<uint64_t>(&block) + block.uses); }
__device__ inline Use* writes_of(Block& block) { return reads_of(block) + block.shared_end / 4; }

__device__ inline bool same_warp(uint32_t a, uint32_t b) { return (a ^ b) < 32; }

// Whether nothing can have ordered `earlier`, by the thread `other`, and `own`. Any doubt counts as order.
__device__ inline bool conflicts(const Block& block, Use earlier, uint32_t other, Use own) {
  if (earlier.epoch != own.epoch || other == own.thread() || (earlier.where & own.where & Use::kBytes) == 0 ||
      (earlier.who & own.who & Use::kAtomic) != 0)
    return false;
  if (earlier.own_ticks() == kMaxTicks) return false;
  if (clock_of(block, earlier.thread()).ticks == earlier.own_ticks()) return true;
  if (fresh(block.acquired_epoch) == own.epoch) return false;
  const uint64_t partners = load_in_block(&block.partners[own.thread()]);
  return !same_warp(other, own.thread()) || partners >> 32 != own.epoch || (partners >> other % 32 & 1) == 0;
}

__device__ __noinline__ void report_race(Kind kind, const Site* site, uint32_t address, uint32_t own_where,
                                         uint32_t other_where, uint32_t other_thread) {
  if (Fault* fault = fault_at(kind, site, site_near(site, other_where))) {
    const uint32_t bytes = own_where & other_where & Use::kBytes;
    fault->address = address + __ffs(bytes) - 1;
    fault->bytes = __popc(bytes);
    fault->other_thread = other_thread;
    publish(*fault);
  }
}

__device__ inline uint32_t where_of(const Site* site, uint32_t address, uint32_t bytes) {
  return static_cast<uint32_t>(reinterpret_cast<uint64_t>(site)) |
         (((1U << min(bytes, 4U)) - 1) << address % 4 & Use::kBytes);
}

// Whether `last` already stands for the read `own`.
__device__ inline bool stands_for(Use last, Use own) {
  if (last.epoch != own.epoch || (own.where & ~last.where & Use::kBytes) != 0 ||
      (last.who & ~own.who & Use::kAtomic) != 0 || last.own_ticks() != own.ticks)
    return false;
  if ((last.who & Use::kManyWarps) != 0) return true;
  if (!same_warp(last.thread(), own.thread())) return false;
  return (last.who & Use::kManyLanes) != 0 || (last.thread() == own.thread() && (own.who & Use::kManyLanes) == 0);
}

__device__ __noinline__ void note_read(Block& block, const Site* site, uint32_t word, uint32_t epoch, uint32_t who,
                                       uint32_t ticks, uint32_t where) {
  const Use own{epoch, who, ticks, where};
  Use* read = reads_of(block) + word;
  Use last = load_use(read);
  // Of threads that store at once only one is kept, so the others try again, to be its second.
#pragma unroll 1
  for (int round = 0; round < 2 && !stands_for(last, own); ++round) {
    Use next = own;
    if (last.epoch == epoch && last.own_ticks() == ticks && last.thread() != own.thread() &&
        ((last.where ^ where) & Use::kBytes) == 0 && ((last.who ^ who) & Use::kAtomic) == 0) {
      const int32_t further = static_cast<int32_t>(where - last.where) / static_cast<int32_t>(sizeof(Site));
      next = last;
      next.ticks = ticks | (further == static_cast<int16_t>(further) ? further << 16 : 0);
      next.who = (last.who & (Use::kThread | Use::kAtomic)) | own.thread() << Use::kSecondShift |
                 (same_warp(last.thread(), own.thread()) ? Use::kManyLanes : Use::kManyWarps);
    }
    store_use(read, next);
    __threadfence_block();
    last = load_use(read);
  }
  const Use write = load_use(writes_of(block) + word);
  Use reader = own;
  if ((who & Use::kManyLanes) != 0 && write.thread() == own.thread()) reader.who = (who & Use::kAtomic) | own.second();
  if (conflicts(block, write, write.thread(), reader))
    report_race(Kind::kReadAfterWrite, site, word * 4, where, write.where, write.thread());
}

// Reads of `count` words or parts of words, `stride` bytes apart.
WARPGLASS_CHECK void warpglass_reads(Block* block, const Site* site, uint32_t address, uint32_t bytes, uint32_t stride,
                                     uint32_t count, uint32_t is_atomic) {
  if (block == nullptr || block->uses == 0) return;
  address &= kSharedOffsetMask;
  const uint32_t thread = thread_rank(), shared_end = block->shared_end;
  const Clock clock = clock_of(*block, thread);
  const Use* reads = reads_of(*block);
  Use own{clock.epoch, thread | (is_atomic != 0 ? Use::kAtomic : 0), clock.ticks, 0};

  // Lanes that read the same words share them out, and each names another as its second.
  uint32_t first = 0, step = 1;
  if (count > 1) {
    const uint32_t peers = __match_any_sync(__activemask(), (reinterpret_cast<Word>(site) << 32) + address);
    step = __popc(peers);
    first = __popc(peers & ((1U << lane()) - 1));
    if (step > 1)
      own.who |= Use::kManyLanes | (thread - lane() + __ffs(peers & ~(1U << lane())) - 1) << Use::kSecondShift;
  }
  // Warps start at different words, or all would find each one unread.
  const uint32_t turn = thread / 32 < count ? thread / 32 : 0;
  const auto offset_of = [&](uint32_t i) {
    return address + (i + turn < count ? i + turn : i + turn - count) * stride;
  };
#pragma unroll 1
  for (uint32_t i = first; i < count; i += step) {
    // Once it is under way, a long run is mostly known to other warps. Those loads need not wait for each other.
    constexpr uint32_t kAhead = 6;
    if (i >= 2 && step == 1 && i + kAhead <= count && bytes == 4 && address + (count - 1) * stride < shared_end) {
      uint32_t unknown = 0;
#pragma unroll
      for (uint32_t ahead = 0; ahead < kAhead; ++ahead) {
        const Use last = load_use(reads + offset_of(i + ahead) / 4);
        unknown |= (last.epoch ^ own.epoch) | (last.own_ticks() ^ own.ticks) | (~last.where & Use::kBytes) |
                   ((last.who ^ Use::kManyWarps) & (Use::kManyWarps | Use::kAtomic));
      }
      if (unknown == 0) {
        i += kAhead - 1;
        continue;
      }
    }
    const uint32_t offset = offset_of(i);
    if (offset >= shared_end) continue;
    own.where = where_of(site, offset, bytes);
    if (!stands_for(load_use(reads + offset / 4), own))
      note_read(*block, site, offset / 4, own.epoch, own.who, own.ticks, own.where);
  }
}

WARPGLASS_CHECK void warpglass_write(Block* block, const Site* site, uint32_t address, uint32_t bytes, uint32_t value,
                                     uint32_t is_atomic) {
  if (block == nullptr || block->uses == 0) return;
  address &= kSharedOffsetMask;
  const Clock clock = clock_of(*block, thread_rank());
  const uint32_t hash = (value ^ value >> 15) * 0x9E3779B1 >> Use::kValueShift;
  const Use own{clock.epoch, thread_rank() | (is_atomic != 0 ? Use::kAtomic : 0) | hash << Use::kValueShift,
                clock.ticks, where_of(site, address, bytes)};
#pragma unroll 1
  for (uint32_t word = address / 4; word * 4 < min(address + bytes, block->shared_end); ++word) {
    Use* write = writes_of(*block) + word;
    // Threads that store the same value, as when any of them raises a flag, do no harm.
    const auto overwrites = [&](Use other) {
      return (other.who >> Use::kValueShift != hash || ((other.who | own.who) & Use::kAtomic) != 0) &&
             conflicts(*block, other, other.thread(), own);
    };
    Use other = load_use(write);
    const bool is_late = overwrites(other);
    store_use(write, own);
    __threadfence_block();
    if (is_late || overwrites(other = load_use(write)))
      report_race(Kind::kWriteWrite, site, word * 4, own.where, other.where, other.thread());

    const Use read = load_use(reads_of(*block) + word);
    uint32_t reader = read.thread();
    if ((read.who & Use::kManyWarps) != 0 ? same_warp(reader, own.thread())
                                          : (read.who & Use::kManyLanes) != 0 && reader == own.thread())
      reader = read.second();
    if (conflicts(*block, read, reader, own))
      report_race(Kind::kWriteAfterRead, site, word * 4, own.where,
                  reader == read.thread() ? read.where : read.second_where(), reader);
  }
}

// The thread has synchronised with these lanes of its warp; or if there are none, perhaps with any thread.
WARPGLASS_CHECK void warpglass_tick(Block* block, uint32_t lanes) {
  if (block == nullptr || block->uses == 0) return;
  const uint32_t thread = thread_rank();
  const Clock clock = clock_of(*block, thread);
  set_clock(*block, {clock.epoch, min(clock.ticks + 1, kMaxTicks)});
  if (lanes == 0) {
    *const_cast<volatile uint32_t*>(&block->acquired_epoch) = clock.epoch;
  } else {
    uint32_t heard = lanes;
#pragma unroll 1
    for (; lanes != 0 && heard != ~0U; lanes &= lanes - 1) {
      const uint64_t partners = load_in_block(&block->partners[thread - lane() + __ffs(lanes) - 1]);
      if (partners >> 32 == clock.epoch) heard |= partners;
    }
    store_in_block(&block->partners[thread], uint64_t{clock.epoch} << 32 | heard);
  }
  __threadfence_block();
}

}  // namespace warpglass::check
