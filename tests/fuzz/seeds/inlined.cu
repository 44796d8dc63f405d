// The source of inlined.cubin and small.ptx: see ../README.md.
__device__ __forceinline__ float twice(const float* in) { return 2 * in[threadIdx.x]; }
__device__ __noinline__ float halved(float value) { return value / 2; }

__global__ void scale(const float* in, float* out) {
  __shared__ float tile[32];
  tile[threadIdx.x] = twice(in);
  __syncthreads();
  atomicAdd(out, halved(tile[31 - threadIdx.x]));
}
