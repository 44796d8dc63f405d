"""Launches `add_one` 25 times."""

import numpy as np
from numba import cuda

# numba-cuda's compiler looks up names that recent versions of NumPy have removed.
for removed, successor in {"row_stack": "vstack", "trapz": "trapezoid", "in1d": "isin"}.items():
    if not hasattr(np, removed):
        setattr(np, removed, getattr(np, successor))


@cuda.jit
def add_one(x):
    x[cuda.threadIdx.x] += 1


values = cuda.to_device(np.zeros(128, np.float32))
for _ in range(25):
    add_one[1, 128](values)
print(f"check={values.copy_to_host()[0]:.0f}")
