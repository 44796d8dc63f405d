// What checked GPU code, the runtime in the program and `warpglass check` all read. Programs that were built with
// `check --compile` hold a copy of the GPU's side, so any change here needs a new kAbi.
#pragma once

#include <cstdint>

#include "check/kinds.h"

namespace warpglass::check {

constexpr uint32_t kAbi = 1;

// Guarded allocations lie in one reserved range of addresses, the arena. Each has whole slots of it, so that an address
// leads to its allocation with one load.
constexpr int kSlotShift = 25;
constexpr uint32_t kArenaSlots = 65536;
// The rest, such as managed and pinned memory, are found by a search.
constexpr uint32_t kListedSlots = 1024;
constexpr uint32_t kNoSlot = ~0U;
constexpr uint32_t kListedSlack = 256;  // unused bytes after each of those

constexpr uint8_t kCanary = 0xCA;
constexpr uint32_t kCanaryBytes = 256;  // at most, on either side
constexpr uint8_t kPoison = 0xF7;       // fills memory that was never written

struct alignas(32) Extent {
  uint64_t begin;
  uint64_t live_bytes;  // 0 once it is freed
  uint64_t bytes;
  uint64_t marks;  // for `init`: a bit for each byte that is written, though it may look like poison
};

// A line of source and what is done there. Texts are at these offsets from the site.
struct alignas(16) Site {
  int32_t function;
  int32_t file;
  int32_t what;  // the action, the space and the variable, separated by tabs
  uint32_t line;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): GPU code has no std::array
struct SiteText {
  char function[508];
  char file[320];
  char what[192];
  uint32_t line;
};

// The first occurrence of a kind of fault at a site.
struct Fault {
  uint32_t is_written;
  Kind kind;
  uint64_t count;
  uint64_t address;
  uint64_t bytes;
  uint64_t launch;  // if the GPU knows it; else 0
  uint32_t slot;
  uint32_t other_thread;  // by its rank in the block, or kNoSlot
  uint64_t object_begin;
  uint64_t object_bytes;
  uint32_t mask;
  uint32_t lanes;  // that differ from the mask
  uint32_t thread[3];
  uint32_t block[3];
  uint32_t block_size[3];
  SiteText site;
  SiteText other;
};

constexpr uint32_t kMaxFaults = 512;
constexpr uint32_t kFaultKeys = 2 * kMaxFaults;
constexpr uint32_t kRecentLaunches = 65536;
constexpr uint32_t kMaxKernels = 65536;
constexpr uint32_t kGraphKernel = 0;  // the id that stands for any graph

struct Launch {
  uint64_t number;
  uint64_t stream;
  uint32_t kernel;
  uint32_t stack;
  uint32_t faults_after;  // 0 until it has ended; then 1 more than the faults in the log
};

// Host memory for each context that the GPU, the program and `check` share: it outlives a crash of either of the first.
struct Log {
  uint64_t launches;
  uint32_t lost_faults;
  uint32_t unchecked_blocks;
  uint64_t kernel_launches[kMaxKernels];
  Launch recent[kRecentLaunches];
  Fault faults[kMaxFaults];
};

// The start of a block's bookkeeping, which inline code uses. It goes by the parity of the epoch, since threads that
// are past a barrier run ahead of those that still look at it.
struct BlockHead {
  struct alignas(8) Barrier {
    uint32_t site;           // the low bits of its address, and in the lowest four its number in the kernel, or 0
    uint32_t skipped_epoch;  // in which a thread left that had run the sequel of some barrier
  } barriers[2];
};

// Blocks keep their bookkeeping in runs of chunks. There are 64 chunks, and a word of their bits, for each SM.
constexpr uint32_t kChunksInGroup = 64;
constexpr uint32_t kMaxGroups = 512;
constexpr uint32_t kDirectorySize = 65536;

// Device memory for each context.
struct Context {
  Extent nothing;  // stays empty
  uint64_t log;
  uint64_t chunks;
  uint32_t chunk_bytes;
  uint32_t groups;
  ToolSet tools;
  uint32_t listed;  // slots in use after the arena's
  uint32_t faults;
  uint32_t key_of_fault[kMaxFaults];
  uint64_t fault_keys[kFaultKeys];
  uint64_t fault_counts[kFaultKeys];
  uint64_t taken_chunks[kMaxGroups];
  uint64_t block_keys[kDirectorySize];
  uint64_t blocks[kDirectorySize];
  Extent extents[kArenaSlots + kListedSlots];
};

// In the constant memory of each checked module. It is all zero, and the checks pass everything, until it is set.
struct alignas(16) Link {
  uint64_t arena;
  uint64_t arena_bytes;
  uint64_t extents;
  uint64_t context;
  uint64_t shared_begin;     // where a block's own shared memory starts
  uint64_t shared_reserved;  // what the driver adds to it
};

// Of a range with gaps: the first `width` bytes in every `pitch`.
struct Rows {
  uint64_t width = 1;
  uint64_t pitch = 1;
};

// What the kernel that follows each launch is given.
struct Inspection {
  static constexpr uint32_t kMaxSlots = 24;
  uint64_t context;
  uint64_t launch;   // 0 if it follows none
  uint64_t culprit;  // broken canaries with the same one are one fault
  uint32_t place;    // in Log::recent
  uint32_t count;
  struct Guarded {
    uint64_t begin;
    uint64_t end;
    uint32_t slot;
    uint16_t before;  // bytes of canary
    uint16_t after;
  } guarded[kMaxSlots];
};
// NOLINTEND(modernize-avoid-c-arrays)

// A function whose address is taken gets the standard calling convention. That is slower, but with its own ptxas can
// run out of predicates. So this is added to checked PTX that is large, or that ptxas has refused.
constexpr const char* kStandardCalls =
    "\n.weak .global .u64 warpglass_standard[] = {warpglass_enter, warpglass_leave, warpglass_reads, warpglass_write, "
    "warpglass_tick, warpglass_epoch, warpglass_new_epoch, warpglass_barrier, warpglass_mask, warpglass_loaded, "
    "warpglass_written, warpglass_all_written};\n";

constexpr const char* kLinkName = "warpglass_link";
// With a kernel's name, a text: "ABI TOOLS", then a line "INSTRUCTION\tFILE\tLINE" for each that is not followed.
constexpr const char* kAboutPrefix = "warpglass_about_";

}  // namespace warpglass::check
