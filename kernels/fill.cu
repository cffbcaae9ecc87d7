// The kernel of fill.cuh with its values in each memory, at each size.

#include "fill.cuh"

__constant__ unsigned fill_values[8192];

#define FILL_KERNELS(Total)                                                                                   \
    extern "C" __global__ void fill_constant_##Total(unsigned* elements) { mix<Total>(elements, fill_values); } \
    extern "C" __global__ void fill_buffer_##Total(unsigned* elements, const unsigned* __restrict__ values) { \
        mix<Total>(elements, values);                                                                         \
    }

FILL_KERNELS(16)
FILL_KERNELS(32)
FILL_KERNELS(64)
FILL_KERNELS(128)
FILL_KERNELS(256)
FILL_KERNELS(512)
FILL_KERNELS(1024)
FILL_KERNELS(2048)
FILL_KERNELS(4096)
FILL_KERNELS(8192)
FILL_KERNELS(16384)
FILL_KERNELS(32764)

// The larger ones are in large_params.cu.
FILL_PARAMS_KERNEL(16)
FILL_PARAMS_KERNEL(32)
FILL_PARAMS_KERNEL(64)
FILL_PARAMS_KERNEL(128)
FILL_PARAMS_KERNEL(256)
FILL_PARAMS_KERNEL(512)
FILL_PARAMS_KERNEL(1024)
FILL_PARAMS_KERNEL(2048)
FILL_PARAMS_KERNEL(4096)
