// A correct kernel that fills shared memory by an asynchronous bulk copy.
#include "harness.cuh"
#include "mbarrier.cuh"

namespace {

constexpr int kTile = 256;
constexpr int kTileBytes = kTile * sizeof(float);

__global__ void reverse_tiles(const float* values, float* reversed) {
  __shared__ alignas(128) float tile[kTile];
  __shared__ uint64_t filled;
  if (threadIdx.x == 0) {
    set_up(&filled, 1);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned barrier = shared_address(&filled);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(kTileBytes) : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                 :
                 : "r"(shared_address(tile)), "l"(__cvta_generic_to_global(values + blockIdx.x * kTile)),
                   "n"(kTileBytes), "r"(barrier)
                 : "memory");
  }
  await(&filled, 0);
  reversed[global_index()] = tile[kTile - 1 - threadIdx.x];
}

}  // namespace

int main() {
  Array<float> values(4 * kTile), reversed(4 * kTile, kUnwritten);
  reverse_tiles<<<4, kTile>>>(values, reversed);
  print_checksum(reversed, 4 * kTile);
}
