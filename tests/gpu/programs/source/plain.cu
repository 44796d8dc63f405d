#include "planted.cuh"

__global__ void without_lineinfo(float* data, int rounds) {
  data[thread_index()] = polynomial(data[thread_index()], rounds);
}
