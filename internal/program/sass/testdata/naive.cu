// Latency kernels with the steps that one would first write. Each is timed as
// the real ones are, so that it fails the audit for its steps alone.

__constant__ unsigned table[1024];

template <typename Link, typename Step>
static __device__ __forceinline__ void chase(Link* out, Link at, int rounds, Step step) {
    unsigned cycles = 0;
#pragma unroll 1
    for (; rounds > 0; --rounds) {
        unsigned before, after = 0;
        asm volatile("mov.u32 %0, %%clock;" : "=r"(before) : : "memory");
#pragma unroll
        for (int i = 0; i < 61; ++i) {
            at = step(at);
        }
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 1; @p mov.u32 %0, %%clock; }" : "+r"(after) : "r"(unsigned(size_t(at))) : "memory");
        cycles += after - before;
    }
    out[0] = at + cycles;
}

// Indices put a multiplication between the loads.
extern "C" __global__ void by_index(unsigned* out, int rounds) {
    chase(out, threadIdx.x, rounds, [](unsigned j) { return table[j]; });
}

// Plain pointers get the generic load, and not the global one.
extern "C" __global__ void by_pointer(void*** out, void** start, int rounds) {
    chase(out, start, rounds, [](void** at) { return static_cast<void**>(*at); });
}
