"""Launches `add_one` 25 times."""

import cupy

add_one = cupy.RawKernel('extern "C" __global__ void add_one(float* x) { x[threadIdx.x] += 1; }', "add_one")
values = cupy.zeros(128, cupy.float32)
for _ in range(25):
    add_one((1,), (128,), (values,))
print(f"check={values.get()[0]:.0f}")
