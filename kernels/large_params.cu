// Kernels for up to 32,764 bytes of parameters, which take sm_70 and driver 530.
// They are a module of their own, so that no other kernel needs as much.

//build:min-arch 70

#include "fill.cuh"

PARAMS_KERNEL(8192)
PARAMS_KERNEL(16384)
PARAMS_KERNEL(32764)

FILL_PARAMS_KERNEL(8192)
FILL_PARAMS_KERNEL(16384)
FILL_PARAMS_KERNEL(32764)
