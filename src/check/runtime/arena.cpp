#include "check/runtime/arena.h"

#include <algorithm>

namespace warpglass::check::runtime {
namespace {

constexpr uint64_t kSlotBytes = uint64_t{1} << kSlotShift;
constexpr uint64_t kGuardBytes = kSlotBytes / 4;  // at least, on either side

CUmemLocation location_of(CUdevice device) {
  CUmemLocation location{};
  location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = device;
  return location;
}

bool supports(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  return DRIVER(cuDeviceGetAttribute)(&value, attribute, device) == CUDA_SUCCESS && value != 0;
}

// As for cuMemAlloc's memory, once the program has enabled peer access.
void let_peers_in(CUdevice device, const Mapping& mapping) {
  int devices = 0;
  DRIVER(cuDeviceGetCount)(&devices);
  for (CUdevice peer = 0; peer < devices; ++peer) {
    int is_able = 0;
    if (peer != device) DRIVER(cuDeviceCanAccessPeer)(&is_able, peer, device);
    const CUmemAccessDesc access{location_of(peer), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (is_able != 0) DRIVER(cuMemSetAccess)(mapping.begin, mapping.bytes, &access, 1);
  }
}

}  // namespace

Arena::Arena() {
  for (uint32_t slots = kArenaSlots; slots >= 1024 && taken_.empty(); slots /= 2) {
    if (DRIVER(cuMemAddressReserve)(&begin_, slots * kSlotBytes, kSlotBytes, 0, 0) == CUDA_SUCCESS)
      taken_.resize(slots);
  }
}

std::optional<Mapping> Arena::map(CUdevice device, uint64_t bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = location_of(device);
  if (supports(device, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
    properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.allocFlags.gpuDirectRDMACapable =
      supports(device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
  size_t page = 0;
  CUmemGenericAllocationHandle handle = 0;
  if (bytes > this->bytes() ||
      DRIVER(cuMemGetAllocationGranularity)(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS)
    return std::nullopt;
  bytes = (bytes + page - 1) / page * page;
  if (DRIVER(cuMemCreate)(&handle, bytes, &properties, 0) != CUDA_SUCCESS) return std::nullopt;
  return map(device, handle, bytes);
}

std::optional<Mapping> Arena::map(CUdevice device, CUmemGenericAllocationHandle handle, uint64_t bytes) {
  const auto slots = static_cast<uint32_t>((bytes + 2 * kGuardBytes + kSlotBytes - 1) / kSlotBytes);
  const std::optional<uint32_t> slot = take_slots(slots);
  if (!slot) {
    DRIVER(cuMemRelease)(handle);
    return std::nullopt;
  }
  const uint64_t margin = (slots * kSlotBytes - bytes) / 2 / kGuardBytes * kGuardBytes;
  const Mapping mapping{*slot, slots, begin_ + *slot * kSlotBytes + margin, bytes, handle};
  const CUmemAccessDesc access{location_of(device), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (DRIVER(cuMemMap)(mapping.begin, bytes, 0, handle, 0) != CUDA_SUCCESS ||
      DRIVER(cuMemSetAccess)(mapping.begin, bytes, &access, 1) != CUDA_SUCCESS) {
    unmap(mapping);
    return std::nullopt;
  }
  let_peers_in(device, mapping);
  return mapping;
}

void Arena::unmap(const Mapping& mapping) {
  DRIVER(cuMemUnmap)(mapping.begin, mapping.bytes);
  DRIVER(cuMemRelease)(mapping.handle);
  std::fill_n(taken_.begin() + mapping.slot, mapping.slots, false);
}

std::optional<uint32_t> Arena::take_slots(uint32_t count) {
  uint32_t free = 0;
  for (size_t step = 0; step < 2 * taken_.size(); ++step) {
    const auto slot = static_cast<uint32_t>((next_ + step) % taken_.size());
    free = taken_[slot] ? 0 : slot == 0 ? 1 : free + 1;
    if (free < count) continue;
    next_ = slot + 1;
    std::fill_n(taken_.begin() + next_ - count, count, true);
    return next_ - count;
  }
  return std::nullopt;
}

}  // namespace warpglass::check::runtime
