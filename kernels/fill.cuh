// An ordinary element-wise kernel: each thread mixes 16 of the values, at fixed
// offsets that are spread over them all, into an element of its own.

#pragma once

#include "params.cuh"

// Of Total bytes, the values are the first Total-8, as many as fit in kernel
// parameters beside the pointer.
template <unsigned Total>
static __device__ __forceinline__ void mix(unsigned* elements, const unsigned* values) {
    const unsigned mine = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned x = elements[mine];
#pragma unroll
    for (unsigned i = 0; i < 16; i++) {
        x = x * 3 + values[i * ((Total - 8) / 4) / 16];
    }
    elements[mine] = x;
}

#define FILL_PARAMS_KERNEL(Total)                                                                        \
    extern "C" __global__ void fill_params_##Total(unsigned* elements, const Params<Total - 8> params) { \
        mix<Total>(elements, params.words);                                                              \
    }
