// Usage: alone [faulty]. A whole program in one file.
#include "harness.cuh"

__global__ void ramp(float* values, int last) {
  if (global_index() <= last) values[global_index()] = threadIdx.x;  // expect: out_of_bounds global write
}

int main(int argc, char**) {
  Array<float> values(1000);                        // expect: allocated
  ramp<<<4, 256>>>(values, argc > 1 ? 1000 : 999);  // expect: launch
  print_checksum(values, 1000);
}
