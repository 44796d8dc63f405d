// The runtime's own kernels.
#include "check/device/faults.cuh"

namespace warpglass::check {

// Follows each launch, with a block of kCanaryBytes threads for each allocation, and at least one. It mends the
// canaries that it finds broken, so that the next launch is not blamed too.
extern "C" __global__ void warpglass_inspect(const __grid_constant__ Inspection inspection) {
  Context& context = *at<Context>(inspection.context);
  // Another stream may have freed it since.
  if (blockIdx.x < inspection.count && fresh(context.extents[inspection.guarded[blockIdx.x].slot].live_bytes) != 0) {
    const Inspection::Guarded& guarded = inspection.guarded[blockIdx.x];
    __shared__ uint32_t nearest;
    for (int is_after = 0; is_after < 2; ++is_after) {
      uint8_t* byte = at<uint8_t>(is_after ? guarded.end + threadIdx.x : guarded.begin - 1 - threadIdx.x);
      const bool is_broken = threadIdx.x < (is_after ? guarded.after : guarded.before) && *byte != kCanary;
      nearest = kCanaryBytes;
      const uint32_t broken = __syncthreads_count(is_broken);
      if (broken == 0) continue;
      if (is_broken) atomicMin(&nearest, threadIdx.x), *byte = kCanary;
      __syncthreads();
      if (threadIdx.x == nearest) {
        if (Fault* fault = new_fault(context, Kind::kOverwrittenGuard, inspection.culprit)) {
          fault->address = reinterpret_cast<uint64_t>(byte) - (is_after ? 0 : broken - 1);
          fault->bytes = broken;
          fault->slot = guarded.slot;
          fault->launch = inspection.launch;
          publish(*fault);
        }
      }
      __syncthreads();
    }
  }
  if (blockIdx.x != 0) return;
  Log& log = *at<Log>(context.log);
  const uint32_t faults = min(fresh(context.faults), kMaxFaults);
  for (uint32_t i = threadIdx.x; i < faults; i += blockDim.x)
    log.faults[i].count = fresh(context.fault_counts[context.key_of_fault[i]]);
  if (threadIdx.x == 0 && inspection.launch != 0) log.recent[inspection.place].faults_after = faults + 1;
}

// Sets the bits from `begin` up to `end`.
extern "C" __global__ void warpglass_mark(uint32_t* marks, uint64_t begin, uint64_t end, Rows rows) {
  for (uint64_t word = begin / 32 + blockIdx.x * blockDim.x + threadIdx.x; word * 32 < end;
       word += gridDim.x * blockDim.x) {
    uint32_t bits = ~0U;
    if (word * 32 < begin) bits <<= begin % 32;
    if (word * 32 + 32 > end) bits &= ~(~0U << end % 32);
    for (uint32_t bit = 0; rows.width < rows.pitch && bit < 32; ++bit) {
      if ((word * 32 + bit - begin) % rows.pitch >= rows.width) bits &= ~(1U << bit);
    }
    atomicOr(&marks[word], bits);
  }
}

}  // namespace warpglass::check
