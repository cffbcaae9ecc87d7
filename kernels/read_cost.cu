// Kernels that show what a read costs, by its instruction, width and stride, and
// what other instructions cost. Each evaluates a polynomial whose coefficients
// are `reads` entries of a table. INSTRUCTION_WIDTH_STRIDE is its name, in bytes.
// A thread's first entry is (threadIdx.x & mask) * spread entries into the table.

#include "read_table.cuh"

__constant__ __align__(1024) float cost_words[kConstantWords];

#define KERNEL(name, ...) \
    extern "C" __global__ void name(float* out, unsigned reads, unsigned mask, unsigned spread, ##__VA_ARGS__)

// The words of a wide entry are added up, so that all of them are loaded.
static __device__ __forceinline__ float total(float v) { return v; }
static __device__ __forceinline__ float total(float2 v) { return v.x + v.y; }

template <typename Entry, int stride>
static __device__ __forceinline__ float strided(const float* table, unsigned offset, unsigned reads) {
    const Entry* first = reinterpret_cast<const Entry*>(table) + offset;
    return loop(reads, [=](int i) { return total(first[i * (stride / int(sizeof(Entry)))]); });
}

#define IMMEDIATE(stride, most)                                                                  \
    KERNEL(immediate_4_##stride) {                                                               \
        store(out, fixed<most, 8>(reads, [](int i) { return cost_words[i * stride / 4]; }));     \
    }
#define UNIFORM(Entry, width, stride) \
    KERNEL(uniform_##width##_##stride) { store(out, strided<Entry, stride>(cost_words, 0, reads)); }
#define INDEXED(Entry, width, stride) \
    KERNEL(indexed_##width##_##stride) { store(out, strided<Entry, stride>(cost_words, (threadIdx.x & mask) * spread, reads)); }
#define GLOBAL(Entry, width, stride) \
    KERNEL(global_##width##_##stride, const float* table) { store(out, strided<Entry, stride>(table, (threadIdx.x & mask) * spread, reads)); }

IMMEDIATE(4, 256)
IMMEDIATE(16, 256)
IMMEDIATE(64, 128)
IMMEDIATE(256, 128)
IMMEDIATE(512, 64)
UNIFORM(float, 4, 4)
UNIFORM(float, 4, 8)
UNIFORM(float, 4, 16)
UNIFORM(float, 4, 32)
UNIFORM(float, 4, 64)
UNIFORM(float, 4, 256)
UNIFORM(float, 4, 512)
INDEXED(float, 4, 4)
INDEXED(float, 4, 16)
INDEXED(float, 4, 64)
INDEXED(float, 4, 256)
INDEXED(float, 4, 512)
INDEXED(float2, 8, 8)
GLOBAL(float, 4, 4)
GLOBAL(float, 4, 256)
GLOBAL(float2, 8, 8)

// These read one word, and then execute one kind of instruction `reads` times.
template <typename Number, typename Step>
static __device__ __forceinline__ float repeat(unsigned times, Number value, Step step) {
    constexpr int kUnroll = 64;
#pragma unroll 1
    for (unsigned done = 0; done < times; done += kUnroll) {
#pragma unroll
        for (int i = 0; i < kUnroll; ++i) {
            value = step(value);
        }
    }
    return value;
}

KERNEL(float_0_0) {
    const float x = argument(), word = cost_words[0];
    store(out, repeat(reads, 0.0f, [=](float sum) { return fmaf(sum, x, word); }));
}

KERNEL(double_0_0) {
    const double x = argument(), word = cost_words[0];
    store(out, repeat(reads, 0.0, [=](double sum) { return fma(sum, x, word); }));
}

// A population count takes the unit that sines and conversions take, and is exact.
KERNEL(special_0_0) {
    const unsigned word = cost_words[0];
    store(out, repeat(reads, threadIdx.x, [=](unsigned sum) { return __popc(sum) + word; }));
}
