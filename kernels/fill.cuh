// An ordinary element-wise kernel: each thread replaces an element of its own by a
// polynomial in it, whose 61 coefficients lie at fixed offsets spread over the values.
// That count is prime, so that the offsets do not crowd into a few of a cache's sets.

#pragma once

#include "params.cuh"

// Of Total bytes, the values are the first Total-8, as many as fit in kernel
// parameters beside the pointer.
template <unsigned Total>
static __device__ __forceinline__ void mix(unsigned* elements, const unsigned* values) {
    const unsigned mine = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned x = elements[mine] | 1;  // odd, so that no coefficient is multiplied away
    unsigned y = elements[mine];
#pragma unroll
    for (unsigned i = 0; i < 61; i++) {
        y = y * x + values[i * ((Total - 8) / 4) / 61];
    }
    elements[mine] = y;
}

#define FILL_PARAMS_KERNEL(Total)                                                                        \
    extern "C" __global__ void fill_params_##Total(unsigned* elements, const Params<Total - 8> params) { \
        mix<Total>(elements, params.words);                                                              \
    }
