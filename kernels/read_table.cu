// Kernels that fill the device with reads of a table of any size, in three ways
// of indexing and from six memories. WAY_MEMORY is each one's name.

#include "read_table.cuh"

constexpr int kLookups = 64;

// The most words that these kinds of table hold.
constexpr int kSharedWords = 4096, kParamWords = 512;
// The most that are read unrolled. Each word takes code, on every architecture,
// so only constant and plain global memory get the longer limit.
constexpr int kLongUnroll = 2048, kShortUnroll = 512;

__constant__ __align__(256) float table_words[kConstantWords];

struct ParamTable {
    float words[kParamWords];
};

// An index for each thread: the sum of kLookups words at random places. words is
// a power of two.
template <int, typename Load>
static __device__ __forceinline__ float scattered(unsigned words, Load load) {
    const int shift = __clz(words) + 1;
    unsigned state = threadIdx.x * threadIdx.x * 2654435761u;
    float sum = 0;
#pragma unroll 8
    for (int i = 0; i < kLookups; ++i) {
        state = state * 1664525u + 1013904223u;
        sum += load(state >> shift);
    }
    return sum;
}

// Each block makes its own copy in shared memory, and that is timed too.
#define TABLE_KERNELS(way)                                                                                \
    extern "C" __global__ void way##_constant(float* out, unsigned words) {                               \
        store(out, way<kLongUnroll>(words, [](int i) { return table_words[i]; }));                        \
    }                                                                                                     \
    extern "C" __global__ void way##_global(float* out, unsigned words, const float* table) {             \
        store(out, way<kLongUnroll>(words, [=](int i) { return table[i]; }));                             \
    }                                                                                                     \
    extern "C" __global__ void way##_ldg(float* out, unsigned words, const float* table) {                \
        store(out, way<kShortUnroll>(words, [=](int i) { return __ldg(table + i); }));                    \
    }                                                                                                     \
    extern "C" __global__ void way##_texture(float* out, unsigned words, cudaTextureObject_t table) {     \
        store(out, way<kShortUnroll>(words, [=](int i) { return tex1Dfetch<float>(table, i); }));         \
    }                                                                                                     \
    extern "C" __global__ void way##_param(float* out, unsigned words, const ParamTable table) {          \
        store(out, way<kShortUnroll>(words, [&](int i) { return table.words[i]; }));                      \
    }                                                                                                     \
    extern "C" __global__ void way##_shared(float* out, unsigned words, const float* table) {             \
        __shared__ float copy[kSharedWords];                                                              \
        _Pragma("unroll 1") for (unsigned i = threadIdx.x; i < words; i += kThreads) copy[i] = table[i];  \
        __syncthreads();                                                                                  \
        store(out, way<kShortUnroll>(words, [&](int i) { return copy[i]; }));                             \
    }

TABLE_KERNELS(fixed)
TABLE_KERNELS(loop)
TABLE_KERNELS(scattered)
