"""Sets a constant through CuPy, ten times to the same value."""

import cupy as cp
import numpy as np

module = cp.RawModule(code="""
__constant__ float weights[4];
extern "C" __global__ void weigh(float *x) { x[threadIdx.x] *= weights[threadIdx.x]; }
""")
weights = cp.ndarray((4,), cp.float32, module.get_global("weights"))
x = cp.asarray(np.ones(4, np.float32))
for _ in range(10):
    weights.set(np.array([1, 2, 1, 1], np.float32))
    module.get_function("weigh")((1,), (4,), (x,))
print(x.get()[1])
