#include "check/runtime/allocations.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <shared_mutex>

namespace warpglass::check::runtime {
namespace {

constexpr uint64_t kAlignment = 256;  // as cudaMalloc promises
constexpr uint64_t kMaxQuarantinedBytes = 256 << 20;
constexpr size_t kMaxQuarantined = 64;

struct Ledger {
  // Held for reading while an inspection is launched, so that nothing in it is unmapped before it has run.
  std::shared_mutex mutex;
  Arena arena;
  std::map<uint32_t, Allocation> by_slot;  // by their first
  std::map<CUdeviceptr, uint32_t> listed;
  std::set<uint32_t> with_canaries;
  std::deque<uint32_t> quarantined;  // listed memory that the program has freed, and we have not
  uint64_t quarantined_bytes = 0;
  uint32_t listed_slots = 0;
  uint64_t wasted_bytes = 0;
  std::vector<std::pair<CUevent, uint32_t>> freed_in_streams;
};

// The arena can be reserved only once the driver has started.
std::atomic<bool> has_ledger = false;
std::atomic<bool> awaits_streams = false;

Ledger& ledger() {
  has_ledger = true;
  return immortal<Ledger>();
}

uint32_t slots_of(const Allocation& allocation) { return allocation.mapping ? allocation.mapping->slots : 1; }

void write_extent(const Gpu& gpu, const Allocation& allocation) {
  const std::vector<Extent> extents(slots_of(allocation), {allocation.begin, allocation.is_live ? allocation.bytes : 0,
                                                           allocation.bytes, allocation.marks});
  gpu.write(gpu.extent_address(allocation.slot), extents.data(), extents.size() * sizeof(Extent));
  if (!allocation.mapping) gpu.write(gpu.state + offsetof(Context, listed), &ledger().listed_slots, sizeof(uint32_t));
}

void publish(const Allocation& allocation) {
  for (const std::shared_ptr<Gpu>& gpu : Gpu::all()) {
    const Gpu::Visit visit(*gpu);
    write_extent(*gpu, allocation);
  }
}

void add(const Allocation& allocation, uint32_t stack) {
  auto& by_slot = ledger().by_slot;
  by_slot.erase(by_slot.lower_bound(allocation.slot), by_slot.lower_bound(allocation.slot + slots_of(allocation)));
  publish(by_slot[allocation.slot] = allocation);
  tell(message(Topic::kAllocated) << allocation.slot << slots_of(allocation) << allocation.begin << allocation.bytes
                                  << stack);
}

Allocation* find(CUdeviceptr address) {
  Ledger& all = ledger();
  if (address - all.arena.begin() < all.arena.bytes()) {
    const auto slot = static_cast<uint32_t>((address - all.arena.begin()) >> kSlotShift);
    const auto next = all.by_slot.upper_bound(slot);
    Allocation* allocation = next == all.by_slot.begin() ? nullptr : &std::prev(next)->second;
    return allocation != nullptr && slot < allocation->slot + slots_of(*allocation) ? allocation : nullptr;
  }
  const auto next = all.listed.upper_bound(address);
  Allocation* allocation = next == all.listed.begin() ? nullptr : &all.by_slot[std::prev(next)->second];
  return allocation != nullptr && address - allocation->begin < allocation->bytes + kListedSlack ? allocation : nullptr;
}

Inspection::Guarded canaries_of(const Allocation& allocation) {
  const uint64_t end = allocation.begin + allocation.bytes;
  if (!allocation.mapping) return {allocation.begin, end, allocation.slot, 0, kListedSlack};
  const Mapping& mapping = *allocation.mapping;
  return {allocation.begin, end, allocation.slot,
          static_cast<uint16_t>(std::min<uint64_t>(allocation.begin - mapping.begin, kCanaryBytes)),
          static_cast<uint16_t>(mapping.begin + mapping.bytes - end)};
}

void inspect_alone(const Gpu& gpu, const Allocation& allocation) {
  Inspection inspection{.culprit = allocation.begin, .count = 1};
  inspection.guarded[0] = canaries_of(allocation);
  gpu.inspect_now(inspection);
}

void give_back(Allocation& allocation, bool has_context) {
  Ledger& all = ledger();
  if (allocation.mapping) {
    all.arena.unmap(*allocation.mapping);
    all.wasted_bytes -= allocation.is_imported ? 0 : allocation.mapping->bytes - allocation.bytes;
    if (has_context && allocation.marks != 0) DRIVER(cuMemFree)(allocation.marks);
    return;
  }
  if (has_context && allocation.is_host) DRIVER(cuMemFreeHost)(reinterpret_cast<void*>(allocation.begin));
  if (has_context && !allocation.is_host) DRIVER(cuMemFree)(allocation.begin);
  all.listed.erase(allocation.begin);
  const uint32_t slot = allocation.slot;
  all.by_slot.erase(slot);
  publish({.slot = slot});
}

// Freed memory without guards is kept for a while, so that its address is not given out again.
void quarantine(const Allocation& allocation) {
  Ledger& all = ledger();
  all.quarantined.push_back(allocation.slot);
  all.quarantined_bytes += allocation.bytes;
  while (all.quarantined.size() > kMaxQuarantined || all.quarantined_bytes > kMaxQuarantinedBytes) {
    Allocation& oldest = all.by_slot[all.quarantined.front()];
    all.quarantined.pop_front();
    all.quarantined_bytes -= oldest.bytes;
    give_back(oldest, true);
  }
}

// Returns whether it had canaries. No inspection names it from here on.
bool retire(const Allocation& allocation) {
  const uint32_t stack = host_stack();
  tell(message(Topic::kFreed) << allocation.slot << stack);
  const std::lock_guard lock(ledger().mutex);
  ledger().by_slot[allocation.slot].is_live = false;
  return ledger().with_canaries.erase(allocation.slot) != 0;
}

}  // namespace

bool allocate_guarded(Gpu& gpu, CUdeviceptr& address, uint64_t bytes) {
  const uint32_t stack = host_stack();
  const OwnCalls own_calls;
  size_t capacity = 0;
  DRIVER(cuDeviceTotalMem)(&capacity, gpu.device);
  Ledger& all = ledger();
  const std::lock_guard lock(all.mutex);
  // Each takes whole pages of 2 MiB.
  const bool is_affordable = all.wasted_bytes < capacity / 4 || bytes > (16 << 20);
  const std::optional<Mapping> mapping = is_affordable ? all.arena.map(gpu.device, bytes) : std::nullopt;
  if (!mapping) return false;

  address = (mapping->begin + mapping->bytes - bytes) / kAlignment * kAlignment;
  Allocation allocation{
      .begin = address, .bytes = bytes, .slot = mapping->slot, .context = gpu.context, .mapping = mapping};
  all.wasted_bytes += mapping->bytes - bytes;
  const Inspection::Guarded canaries = canaries_of(allocation);
  if ((tools() & kMemory) != 0 && mapping->bytes != bytes) {
    gpu.fill(address - canaries.before, kCanary, canaries.before);
    gpu.fill(canaries.end, kCanary, canaries.after);
    all.with_canaries.insert(allocation.slot);
  }
  const uint64_t mark_bytes = bytes / 32 * 4 + 4;
  if ((tools() & kInit) != 0 && DRIVER(cuMemAlloc)(&allocation.marks, mark_bytes) == CUDA_SUCCESS) {
    gpu.fill(allocation.marks, 0, mark_bytes);
    gpu.fill(address, kPoison, bytes);
  } else if ((tools() & kInit) != 0) {
    report_gap("Some memory was not checked for unwritten bytes: the GPU had no room for the bookkeeping.");
  }
  add(allocation, stack);
  return true;
}

bool import_guarded(Gpu& gpu, CUdeviceptr& address, CUmemGenericAllocationHandle handle, uint64_t mapped_bytes,
                    uint64_t offset, uint64_t bytes) {
  const uint32_t stack = host_stack();
  const std::lock_guard lock(ledger().mutex);
  const std::optional<Mapping> mapping = ledger().arena.map(gpu.device, handle, mapped_bytes);
  if (!mapping) return false;
  address = mapping->begin + offset;
  add({.begin = address,
       .bytes = bytes,
       .slot = mapping->slot,
       .is_imported = true,
       .context = gpu.context,
       .mapping = mapping},
      stack);
  return true;
}

void add_listed(Gpu& gpu, CUdeviceptr address, uint64_t bytes, bool is_host) {
  const uint32_t stack = host_stack();
  Ledger& all = ledger();
  const std::lock_guard lock(all.mutex);
  uint32_t slot = kArenaSlots;
  for (auto used = all.by_slot.lower_bound(slot); used != all.by_slot.end() && used->first == slot; ++used) ++slot;
  if (slot == kArenaSlots + kListedSlots) {
    report_gap("Only " + std::to_string(kListedSlots) +
               " allocations of managed, pinned or unguarded memory are checked at a time; there were more.");
    return;
  }
  all.listed_slots = std::max(all.listed_slots, slot - kArenaSlots + 1);
  all.listed[address] = slot;
  if ((tools() & kMemory) != 0) {
    const OwnCalls own_calls;
    gpu.fill(address + bytes, kCanary, kListedSlack);
    all.with_canaries.insert(slot);
  }
  add({.begin = address, .bytes = bytes, .slot = slot, .is_host = is_host, .context = gpu.context}, stack);
}

std::optional<Allocation> allocation_near(CUdeviceptr address) {
  if (!has_ledger) return std::nullopt;
  const std::shared_lock lock(ledger().mutex);
  const Allocation* allocation = find(address);
  return allocation == nullptr ? std::nullopt : std::optional(*allocation);
}

void release(const Allocation& allocation) {
  const bool has_canaries = retire(allocation);
  const std::shared_ptr<Gpu> gpu = Gpu::find(allocation.context);
  if (!gpu) return;
  const Gpu::Visit visit(*gpu);
  if (!gpu->notice_fault(DRIVER(cuCtxSynchronize)()) && has_canaries) inspect_alone(*gpu, allocation);
  const std::lock_guard lock(ledger().mutex);
  Allocation& freed = ledger().by_slot[allocation.slot];
  publish(freed);
  freed.mapping ? give_back(freed, true) : quarantine(freed);
}

void release_after(const Allocation& allocation, CUstream stream) {
  const std::shared_ptr<Gpu> gpu = Gpu::current();
  CUevent event = nullptr;
  if (!allocation.mapping || !gpu || DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return release(allocation);
  if (retire(allocation)) {
    Inspection inspection{.culprit = allocation.begin, .count = 1};
    inspection.guarded[0] = canaries_of(allocation);
    gpu->inspect(inspection, stream);
  }
  DRIVER(cuMemsetD8Async)(gpu->extent_address(allocation.slot) + offsetof(Extent, live_bytes), 0, sizeof(uint64_t),
                          stream);
  DRIVER(cuEventRecord)(event, stream);
  const std::lock_guard lock(ledger().mutex);
  ledger().freed_in_streams.emplace_back(event, allocation.slot);
  awaits_streams = true;
}

void release_what_is_done() {
  if (!awaits_streams) return;
  const OwnCalls own_calls;
  Ledger& all = ledger();
  const std::lock_guard lock(all.mutex);
  std::erase_if(all.freed_in_streams, [&](const std::pair<CUevent, uint32_t>& freed) {
    if (DRIVER(cuEventQuery)(freed.first) != CUDA_SUCCESS) return false;
    Allocation& allocation = all.by_slot[freed.second];
    DRIVER(cuEventDestroy)(freed.first);
    publish(allocation);
    give_back(allocation, true);
    return true;
  });
  awaits_streams = !all.freed_in_streams.empty();
}

void release_allocations_of(CUcontext context) {
  if (!has_ledger) return;
  Ledger& all = ledger();
  const std::lock_guard lock(all.mutex);
  std::vector<uint32_t> slots;
  const auto is_held = [&](uint32_t slot) {
    if (all.by_slot[slot].context == context) slots.push_back(slot);
    return all.by_slot[slot].context == context;
  };
  std::erase_if(all.freed_in_streams, [&](const auto& freed) { return is_held(freed.second); });
  std::erase_if(all.quarantined, is_held);
  for (const auto& [slot, allocation] : all.by_slot) {
    if (allocation.is_live) is_held(slot);
  }
  for (const uint32_t slot : slots) {
    Allocation& allocation = all.by_slot[slot];
    if (!allocation.mapping && !allocation.is_live) all.quarantined_bytes -= allocation.bytes;
    allocation.is_live = false;
    all.with_canaries.erase(slot);
    publish(allocation);
    give_back(allocation, false);
  }
}

void mark_written(CUdeviceptr address, uint64_t bytes, Rows rows) {
  if ((tools() & kInit) == 0 || !has_ledger) return;
  const std::shared_lock lock(ledger().mutex);
  Allocation* allocation = find(address);
  if (allocation == nullptr || allocation->marks == 0 || !allocation->is_live ||
      address - allocation->begin >= allocation->bytes || std::atomic_ref(allocation->is_all_marked))
    return;
  const std::shared_ptr<Gpu> gpu = Gpu::find(allocation->context);
  if (!gpu) return;
  const uint64_t offset = address - allocation->begin;
  bytes = std::min(bytes, allocation->bytes - offset);
  const Gpu::Visit visit(*gpu);
  gpu->mark(allocation->marks, offset, offset + bytes, rows);
  if (bytes == allocation->bytes && rows.width == rows.pitch) std::atomic_ref(allocation->is_all_marked).store(true);
}

void mark_all_written(std::span<const uint64_t> pointers) {
  for (const uint64_t pointer : pointers) {
    if (const std::optional<Allocation> allocation = allocation_near(pointer))
      mark_written(allocation->begin, allocation->bytes);
  }
}

void inspect_after(Gpu& gpu, CUstream stream, Inspection inspection, std::span<const uint64_t> pointers) {
  Ledger& all = ledger();
  const std::shared_lock lock(all.mutex);
  const auto add = [&](const Allocation* allocation) {
    const std::span added(inspection.guarded, inspection.count);
    if (allocation != nullptr && allocation->context == gpu.context && all.with_canaries.contains(allocation->slot) &&
        inspection.count < Inspection::kMaxSlots &&
        std::ranges::count(added, allocation->slot, &Inspection::Guarded::slot) == 0)
      inspection.guarded[inspection.count++] = canaries_of(*allocation);
  };
  for (const uint64_t pointer : pointers) add(find(pointer));
  gpu.inspect(inspection, stream);
}

void inspect_all(Gpu& gpu) {
  if (!has_ledger || gpu.has_faulted()) return;
  const std::shared_lock lock(ledger().mutex);
  for (const uint32_t slot : ledger().with_canaries) {
    const Allocation& allocation = ledger().by_slot.at(slot);
    if (allocation.context == gpu.context) inspect_alone(gpu, allocation);
  }
}

void copy_extents_to(const Gpu& gpu) {
  const std::shared_lock lock(ledger().mutex);
  for (const auto& [slot, allocation] : ledger().by_slot) write_extent(gpu, allocation);
}

std::pair<uint64_t, uint64_t> arena_range() { return {ledger().arena.begin(), ledger().arena.bytes()}; }

}  // namespace warpglass::check::runtime
