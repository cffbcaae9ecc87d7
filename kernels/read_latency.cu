// Pointer chases that time one kind of load each, and the kernels that measure
// the clock itself. What each chase compiles to is audited on every architecture.

#include "chase.cuh"

__constant__ __align__(128) unsigned char chain_table[64 << 10];
__device__ const unsigned char* chain_pointer;

struct ParamChain {
    unsigned words[769];  // 3 KiB and the idle link
};

// How a chain in global memory is laid out: groups of layers lines each, with a
// link at the start of every line.
struct Layout {
    unsigned groups, layers, line_bytes;
};

// Follows pointers through global memory.
//
// A lap of a large chain would take too long, so the whole block first reads it
// in parallel, in the chain's order. That leaves the caches as a lap would, on
// this very multiprocessor. Such a chain has layers > 1: layer n is the nth line
// of each of its groups of lines. Thread 0 then chases alone.
template <typename Load>
static __device__ __forceinline__ void chase_pointers(Timing* out, Course course, const unsigned char* chain,
                                                      Layout layout, Load load) {
    const auto [groups, layers, line_bytes] = layout;
    const auto origin = reinterpret_cast<unsigned long long>(chain);
    if (layers > 1) {
        unsigned seen = 0;
#pragma unroll 1
        for (unsigned layer = 0; layer < layers; ++layer) {
#pragma unroll 1
            for (unsigned group = threadIdx.x; group < groups; group += blockDim.x) {
                seen |= unsigned(load(origin + (group * layers + layer) * line_bytes));
            }
            __syncthreads();
        }
        if (seen & 1) {  // never, as links are aligned, but it keeps the loads
            out->unused = seen;
        }
        if (threadIdx.x > 0) {
            return;
        }
    }
    out[threadIdx.x] = chase<kLoads>(origin, threadIdx.x & course.lanes, course, load);
}

// Constant memory, with an address for each thread.
extern "C" __global__ void chase_constant(Timing* out, Course course) {
    out[threadIdx.x] = chase_offsets(chain_table, threadIdx.x & course.lanes, course);
}

// Constant memory, with an address that the compiler knows to be the same for
// the whole warp. The end is added to the thread's number: stored as it is, the
// chain would be kept in ordinary registers.
extern "C" __global__ void chase_uniform(Timing* out, Course course) {
    Timing timing = chase_offsets(chain_table, 0, course);
    timing.end += threadIdx.x;
    out[threadIdx.x] = timing;
}

// Kernel parameters.
extern "C" __global__ void chase_param(Timing* out, Course course, const ParamChain chain) {
    out[threadIdx.x] = chase_offsets(chain.words, threadIdx.x & course.lanes, course);
}

// Shared memory, which is filled from chain as far as the idle link.
extern "C" __global__ void chase_shared(Timing* out, Course course, const uint4* chain) {
    __shared__ uint4 table[(16 << 10) / 16 + 1];
#pragma unroll 1
    for (unsigned i = threadIdx.x; i <= course.idle / 16; i += blockDim.x) {
        table[i] = chain[i];
    }
    __syncthreads();
    out[threadIdx.x] = chase_offsets(table, threadIdx.x & course.lanes, course);
}

// Global memory, with the plain load.
extern "C" __global__ void chase_global(Timing* out, Course course, const unsigned char* chain, Layout layout) {
    chase_pointers(out, course, chain, layout, GlobalLoad());
}

// Global memory, with the read-only load of __ldg and const __restrict__.
extern "C" __global__ void chase_ldg(Timing* out, Course course, const unsigned char* chain, Layout layout) {
    chase_pointers(out, course, chain, layout, [](unsigned long long at) {
        return __ldg(reinterpret_cast<const unsigned long long*>(at));
    });
}

// Global memory behind chain_pointer. As in any compiled kernel the pointer is
// read once, and the loads through it are generic: nothing says where it points.
extern "C" __global__ void chase_indirect(Timing* out, Course course, Layout layout) {
    chase_pointers(out, course, chain_pointer, layout, [](unsigned long long at) {
        asm volatile("ld.u64 %0, [%0];" : "+l"(at));
        return at;
    });
}

// A texture over global memory. Its links count words, and not bytes.
extern "C" __global__ void chase_texture(Timing* out, Course course, cudaTextureObject_t chain) {
    course.idle /= 4;
    course.start /= 4;
    Timing timing = chase<kLoads>(0u, 0, course, [=](unsigned at) { return tex1Dfetch<unsigned>(chain, at); });
    timing.end *= 4;
    out[threadIdx.x] = timing;
}

// Writes the links of a layered chain, which would take the host a thousand times
// as long. A lap goes from each group to next[group], and enters the next layer
// with the group first.
extern "C" __global__ void link_chain(unsigned char* chain, unsigned long long base, Layout layout, const unsigned* next, unsigned first) {
    const unsigned lines = layout.groups * layout.layers;
#pragma unroll 1
    for (unsigned line = blockIdx.x * blockDim.x + threadIdx.x; line <= lines; line += gridDim.x * blockDim.x) {
        unsigned to = lines;  // the idle link
        if (line < lines) {
            const unsigned group = next[line / layout.layers];
            to = group * layout.layers + (line + (group == first)) % layout.layers;
        }
        *reinterpret_cast<unsigned long long*>(chain + line * layout.line_bytes) = base + to * layout.line_bytes;
    }
}

// Rounds with no loads: what the two clock reads add to each round.
extern "C" __global__ void chase_nothing(Timing* out, Course course) {
    out[threadIdx.x] = chase<0>(0u, threadIdx.x & course.lanes, course, [](unsigned at) { return at; });
}

// Waits until the low word of %globaltimer is at least ns past since, or until
// limit cycles after began, and returns it.
static __device__ __forceinline__ unsigned await_timer(unsigned since, unsigned ns, unsigned began, unsigned limit) {
    unsigned long long now;
#pragma unroll 1
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now) : : "memory");
    } while (unsigned(now) - since < ns && read_clock() - began < limit);
    return unsigned(now);
}

// out = {cycles, nanoseconds} of one span of at least ns. The timer moves in steps
// of a microsecond on most GPUs, so the span begins and ends on a step. The
// kernel gives up after limit cycles.
extern "C" __global__ void clock_rate(unsigned* out, unsigned ns, unsigned limit) {
    const unsigned began = read_clock();
    unsigned time = await_timer(0, 0, began, limit);
    unsigned cycles = 0;
    // The first two spans are one step long: they fetch the code and find an edge.
#pragma unroll 1
    for (int span = 0; span < 3; ++span) {
        const unsigned next_time = await_timer(time, span < 2 ? 1 : ns, began, limit);
        const unsigned next_cycles = read_clock();
        if (span == 2) {
            out[0] = next_cycles - cycles;
            out[1] = next_time - time;
        }
        time = next_time;
        cycles = next_cycles;
    }
}
