#include "planted.cuh"

__global__ void debug_build(float* data, int rounds) {
  float x = data[thread_index()];
  for (int i = 0; i < rounds / 8; ++i) x = x * x * 0.25f + 0.5f;  // line: debug
  data[thread_index()] = x;
}
