// The chases of read_latency.cu that OpenCL C can express. There is no clock to
// read, so the host times whole launches, of two lengths, and takes the slope.
// Every chain is followed by byte offsets, with the same arithmetic.

#define LOADS 61

typedef struct {
    uint idle;
    uint start;
    uint lanes;
    uint cold_rounds;
    uint warm_rounds;
} Course;

typedef struct {
    uint groups;
    uint layers;
    uint line_bytes;
} Layout;

// Follows the links of table, which lies in space, and reports where they end.
// The start depends on the work-item. Were it known to be the same for all, AMD's
// compiler could read global memory through the scalar cache, as it does constants.
#define CHASE(space, table, link_bytes)                                            \
    uint at = course.start + ((uint)get_local_id(0) & course.lanes) * link_bytes;  \
    for (uint left = course.cold_rounds + course.warm_rounds; left > 0; --left) {  \
        _Pragma("unroll") for (int i = 0; i < LOADS; ++i) {                        \
            at = *(space const uint*)((space const uchar*)table + at);             \
        }                                                                          \
    }                                                                              \
    vstore4((uint4)(at, 0, 0, 0), get_local_id(0), out);

__kernel void chase_constant(__global uint* out, const Course course, __constant uint* chain_table) {
    CHASE(__constant, chain_table, 4)
}

// Local memory, which is filled from chain as far as the idle link.
__kernel void chase_shared(__global uint* out, const Course course, __global const uint4* chain) {
    __local uint4 table[(16 << 10) / 16 + 1];
    for (uint i = get_local_id(0); i <= course.idle / 16; i += get_local_size(0)) {
        table[i] = chain[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    CHASE(__local, table, 4)
}

// Global memory. A link is a 64-bit device address, whose low half is its offset
// in the buffer. With layers > 1 the whole group first reads the chain, in the
// order of a lap, and then its first work-item chases alone.
__kernel void chase_global(__global uint* out, const Course course, __global const uint* chain, const Layout layout) {
    const uint groups = layout.groups, layers = layout.layers;
    uint seen = 0;
    for (uint layer = 0; layers > 1 && layer < layers; ++layer) {
        for (uint group = get_local_id(0); group < groups; group += get_local_size(0)) {
            seen |= chain[(group * layers + layer) * (layout.line_bytes / 4)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (seen & 1) {  // never, as links are aligned, but it keeps the loads
        out[3] = seen;
    } else if (layers <= 1 || get_local_id(0) == 0) {
        CHASE(__global, chain, 8)
    }
}

__kernel void link_chain(__global ulong* chain, ulong base, const Layout layout, __global const uint* next, uint first) {
    const uint lines = layout.groups * layout.layers;
    for (uint line = get_global_id(0); line <= lines; line += get_global_size(0)) {
        uint to = lines;
        if (line < lines) {
            const uint group = next[line / layout.layers];
            to = group * layout.layers + (line + (group == first)) % layout.layers;
        }
        chain[line * (layout.line_bytes / 8)] = base + to * layout.line_bytes;
    }
}
