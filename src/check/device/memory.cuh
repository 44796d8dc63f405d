// The `memory` tool. Inline code passes nearly all accesses; these functions judge the rest.
#pragma once

#include "check/device/sites.cuh"

namespace warpglass::check {

// The allocation whose slot or slack holds `address`, or null.
__device__ inline const Extent* extent_near(const Context& context, uint64_t address) {
  const uint64_t offset = address - warpglass_link.arena;
  if (offset < warpglass_link.arena_bytes) return &context.extents[offset >> kSlotShift];
  const Extent* listed = &context.extents[kArenaSlots];
#pragma unroll 1
  for (const Extent* end = listed + context.listed; listed < end; ++listed) {
    if (listed->bytes != 0 && address - listed->begin < listed->bytes + kListedSlack) return listed;
  }
  return nullptr;
}

__device__ inline bool holds(uint64_t begin, uint64_t length, uint64_t address, uint32_t bytes) {
  return address - begin < length && length - (address - begin) >= bytes;
}

// An access to a variable, or with a `length` of 0 and `begin` at the address, to somewhere in its space.
WARPGLASS_CHECK uint32_t warpglass_variable(const Site* site, uint64_t address, uint32_t bytes, uint32_t alignment,
                                            uint64_t begin, uint64_t length) {
  const bool is_inside = holds(begin, length, address, bytes);
  if (bytes == 0 || (is_inside && (address & (alignment - 1)) == 0) || context_for(kMemory) == nullptr) return 1;
  if (Fault* fault = fault_at(is_inside ? Kind::kMisaligned : Kind::kOutOfBounds, site)) {
    fault->address = address;
    fault->bytes = bytes;
    fault->object_begin = begin;
    fault->object_bytes = length;
    publish(*fault);
  }
  return 0;
}

// An access to shared memory whose variable is not known.
WARPGLASS_CHECK uint32_t warpglass_shared(const Site* site, uint64_t address, uint32_t bytes, uint32_t alignment) {
  return warpglass_variable(site, address & kSharedOffsetMask, bytes, alignment, warpglass_link.shared_begin,
                            shared_bytes() + warpglass_link.shared_reserved - warpglass_link.shared_begin);
}

// An access through a generic address, computed from the pointer `root` if that is not 0. Returns the Extent to try
// first next time, plus 1 if the access may go ahead.
WARPGLASS_CHECK uint64_t warpglass_pointer(const Site* site, uint64_t address, uint32_t bytes, uint32_t alignment,
                                           uint64_t root) {
  constexpr uint64_t kNullPage = 65536;
  const Context* context = context_for(kMemory);
  if (context == nullptr) return 1;
  const auto nothing = reinterpret_cast<uint64_t>(&context->nothing);
  if (bytes == 0) return nothing + 1;
  if (__isShared(at<void>(address)))
    return nothing + warpglass_shared(site, __cvta_generic_to_shared(at<void>(address)), bytes, alignment);

  // A pointer that starts outside its allocation, as for counting from 1, is judged by where it ends up.
  const Extent* extent = root == 0 ? nullptr : extent_near(*context, root);
  if (extent == nullptr || root - extent->begin > extent->bytes) extent = extent_near(*context, address);

  Kind kind = Kind::kMisaligned;
  if (extent == nullptr ? address < kNullPage : !holds(extent->begin, extent->bytes, address, bytes)) {
    kind = Kind::kOutOfBounds;
  } else if (extent != nullptr && extent->live_bytes == 0) {
    kind = Kind::kUseAfterFree;
  } else if ((address & (alignment - 1)) == 0) {
    return (extent == nullptr ? nothing : reinterpret_cast<uint64_t>(extent)) + 1;
  }
  if (Fault* fault = fault_at(kind, site)) {
    fault->address = address;
    fault->bytes = bytes;
    if (extent != nullptr) fault->slot = extent - context->extents;
    publish(*fault);
  }
  return nothing;
}

}  // namespace warpglass::check
