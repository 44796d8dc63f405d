// The program's memory: what is allocated, and what was.
#pragma once

#include <span>

#include "check/runtime/arena.h"

namespace warpglass::check::runtime {

struct Allocation {
  CUdeviceptr begin = 0;
  uint64_t bytes = 0;
  uint32_t slot = kNoSlot;
  bool is_live = true;
  bool is_host = false;
  bool is_imported = false;
  bool is_all_marked = false;
  CUcontext context = nullptr;
  std::optional<Mapping> mapping;  // if it has guards
  CUdeviceptr marks = 0;
};

// False if it cannot have guards.
bool allocate_guarded(Gpu& gpu, CUdeviceptr& address, uint64_t bytes);
// Memory that another process has guarded, and that begins `offset` into its mapping.
bool import_guarded(Gpu& gpu, CUdeviceptr& address, CUmemGenericAllocationHandle handle, uint64_t mapped_bytes,
                    uint64_t offset, uint64_t bytes);
// Memory from the driver, with kListedSlack more than `bytes`.
void add_listed(Gpu& gpu, CUdeviceptr address, uint64_t bytes, bool is_host);

// The allocation, live or freed, that holds `address` or has it in its guards.
std::optional<Allocation> allocation_near(CUdeviceptr address);

// Frees it once the context's work is done, or the work that is now in the stream.
void release(const Allocation& allocation);
void release_after(const Allocation& allocation, CUstream stream);
void release_what_is_done();
void release_allocations_of(CUcontext context);

// For `init`: these bytes hold data, whatever they look like.
void mark_written(CUdeviceptr address, uint64_t bytes, Rows rows = {});
void mark_all_written(std::span<const uint64_t> pointers);

// Has the canaries that `pointers` lead to checked after the work in `stream`. The rest wait for their end.
void inspect_after(Gpu& gpu, CUstream stream, Inspection inspection, std::span<const uint64_t> pointers);
void inspect_all(Gpu& gpu);

void copy_extents_to(const Gpu& gpu);
std::pair<uint64_t, uint64_t> arena_range();

}  // namespace warpglass::check::runtime
