"""Ends with 25 launches of one kernel."""

import jax
import numpy as np

add_one = jax.jit(lambda x: x + 1)
values = jax.device_put(np.zeros(1024, np.float32), jax.devices("gpu")[0])
for _ in range(25):
    values = add_one(values)
print(f"check={np.asarray(values)[0]:.0f}")
