// What all checks in the program's kernels share.
#pragma once

#include "check/device/faults.cuh"

#define WARPGLASS_CHECK extern "C" __device__ __noinline__

extern "C" {
__constant__ warpglass::check::Link warpglass_link;
}

namespace warpglass::check {

// Null unless the program runs under `check` with one of these tools.
__device__ inline Context* context_for(ToolSet tools) {
  Context* context = at<Context>(warpglass_link.context);
  return context != nullptr && (__ldg(&context->tools) & tools) != 0 ? context : nullptr;
}

__device__ inline uint32_t thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ inline uint32_t block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ inline uint32_t lane() {
  uint32_t value;
  asm("mov.u32 %0, %%laneid;" : "=r"(value));
  return value;
}

// Static and dynamic, rounded up to the hardware's unit.
__device__ inline uint32_t shared_bytes() {
  uint32_t value;
  asm("mov.u32 %0, %%total_smem_size;" : "=r"(value));
  return value;
}

// In a cluster, the bits above these tell the blocks apart.
constexpr uint32_t kSharedOffsetMask = 0xffffff;

__device__ __noinline__ void copy_text(char* to, const char* from, uint32_t room) {
#pragma unroll 1
  for (; room > 1 && *from != 0; --room) *to++ = *from++;
}

__device__ inline void describe(SiteText& text, const Site* site) {
  const char* start = reinterpret_cast<const char*>(site);
  text.line = site->line;
  copy_text(text.function, start + site->function, sizeof text.function);
  copy_text(text.file, start + site->file, sizeof text.file);
  copy_text(text.what, start + site->what, sizeof text.what);
}

// The site whose address has these low bits, but for the lowest four.
__device__ inline const Site* site_near(const Site* site, uint32_t low_bits) {
  const auto own = reinterpret_cast<uint64_t>(site);
  return at<Site>(own + static_cast<int32_t>((low_bits & ~15U) - static_cast<uint32_t>(own)));
}

// As new_fault, for this thread at `site`.
__device__ __noinline__ Fault* fault_at(Kind kind, const Site* site, const Site* other = nullptr) {
  const uint64_t place = reinterpret_cast<uint64_t>(site) + mixed(reinterpret_cast<uint64_t>(other));
  Fault* fault = new_fault(*at<Context>(warpglass_link.context), kind, place);
  if (fault == nullptr) return nullptr;
  fault->thread[0] = threadIdx.x, fault->thread[1] = threadIdx.y, fault->thread[2] = threadIdx.z;
  fault->block[0] = blockIdx.x, fault->block[1] = blockIdx.y, fault->block[2] = blockIdx.z;
  fault->block_size[0] = blockDim.x, fault->block_size[1] = blockDim.y, fault->block_size[2] = blockDim.z;
  describe(fault->site, site);
  if (other != nullptr) describe(fault->other, other);
  return fault;
}

}  // namespace warpglass::check
