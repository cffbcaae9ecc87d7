// Kernels that take their data by value.

#pragma once

template <unsigned Bytes>
struct Params {
    unsigned words[Bytes / 4];
};

// Copies params to out with the whole grid: 16 bytes at a time as the peek
// kernels do, and the rest by words.
template <unsigned Bytes>
static __device__ __forceinline__ void echo(unsigned* out, const Params<Bytes>& params) {
    const unsigned first = blockIdx.x * blockDim.x + threadIdx.x;
    // nvcc answers a variable index into a small struct with a copy in local
    // memory, so one thread reads these at fixed indices.
    if constexpr (Bytes < 128) {
        if (first == 0) {
#pragma unroll
            for (unsigned i = 0; i < Bytes / 4; i++) {
                out[i] = params.words[i];
            }
        }
    } else {
        const unsigned step = gridDim.x * blockDim.x;
#pragma unroll 1
        for (unsigned i = first; i < Bytes / 16; i += step) {
            const unsigned* w = params.words + 4 * i;
            reinterpret_cast<uint4*>(out)[i] = make_uint4(w[0], w[1], w[2], w[3]);
        }
#pragma unroll 1
        for (unsigned i = Bytes / 16 * 4 + first; i < Bytes / 4; i += step) {
            out[i] = params.words[i];
        }
    }
}

// out[0:Total-8] = params. The 8 bytes of out count towards Total, so that a
// kernel can fill the parameter space to its last byte. out is 16-aligned.
#define PARAMS_KERNEL(Total) \
    extern "C" __global__ void params_##Total(unsigned* out, const Params<Total - 8> params) { echo(out, params); }
