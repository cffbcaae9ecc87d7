// Kernels that tell whether two memories share a cache. One thread laps a short
// chain, reads far more than any first cache holds by another path, and laps the
// chain again. If that lap is cold, the other path has pushed the chain out.

#include "chase.cuh"

__constant__ __align__(128) unsigned char chain_table[2 << 10];

constexpr unsigned kReadsOfLine = 4;

enum Path : unsigned { kGlobal, kReadOnly, kTexture };

// Reads so many lines of 128 bytes, which words and texture both cover. Each is
// read several times, since an H100's L1 keeps lines that were hit in
// preference to ones that were read once.
static __device__ __forceinline__ unsigned intrude(Path path, const unsigned* words, cudaTextureObject_t texture, unsigned lines) {
    unsigned seen = 0;
#pragma unroll 1
    for (unsigned turn = 0; turn < lines / 8 * kReadsOfLine; ++turn) {
        const unsigned first = turn / kReadsOfLine * 8 * 32 + turn % kReadsOfLine;
        if (path == kGlobal) {
#pragma unroll
            for (unsigned i = 0; i < 8; ++i) seen |= words[first + 32 * i];
        } else if (path == kReadOnly) {
#pragma unroll
            for (unsigned i = 0; i < 8; ++i) seen |= __ldg(words + first + 32 * i);
        } else {
#pragma unroll
            for (unsigned i = 0; i < 8; ++i) seen |= tex1Dfetch<unsigned>(texture, first + 32 * i);
        }
    }
    return seen;
}

// Reports a chase before the intrusion in out[0], and the same one after it in out[1].
template <typename Chase>
static __device__ __forceinline__ void around_intrusion(Timing* out, Chase follow, Path path, const unsigned* words,
                                                        cudaTextureObject_t texture, unsigned lines) {
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
        Timing timing = follow();
        timing.unused = intrude(path, words, texture, pass == 0 ? lines : 0);
        out[pass] = timing;
    }
}

extern "C" __global__ void sharing_constant(Timing* out, Course course, Path path, const unsigned* words,
                                            cudaTextureObject_t texture, unsigned lines) {
    around_intrusion(out, [=] { return chase_offsets(chain_table, threadIdx.x & course.lanes, course); }, path, words, texture, lines);
}

extern "C" __global__ void sharing_global(Timing* out, Course course, const unsigned char* chain, Path path, const unsigned* words,
                                          cudaTextureObject_t texture, unsigned lines) {
    const auto origin = reinterpret_cast<unsigned long long>(chain);
    around_intrusion(out, [=] { return chase<kLoads>(origin, threadIdx.x & course.lanes, course, GlobalLoad()); }, path, words, texture, lines);
}
