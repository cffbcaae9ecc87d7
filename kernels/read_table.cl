// The kernels of read_table.cu in OpenCL C, which has no __ldg. Textures and
// parameters are left out.

#define THREADS 256
#define STORING_BLOCKS 64
#define LOOKUPS 64
#define SHARED_WORDS 4096

#define ARGUMENT (1.0f - 2.0f * (get_local_id(0) & 1))

#define TERMS(table, from, to)                                    \
    if (words > from) {                                           \
        _Pragma("unroll") for (int i = from; i < to; ++i) {       \
            sum = sum * x + table[i];                             \
        }                                                         \
    }

#define fixed(table)                                                                                \
    const float x = ARGUMENT;                                                                       \
    TERMS(table, 0, 16) TERMS(table, 16, 32) TERMS(table, 32, 64) TERMS(table, 64, 128)             \
    TERMS(table, 128, 256) TERMS(table, 256, 512) TERMS(table, 512, 1024) TERMS(table, 1024, 2048)

#define loop(table)                         \
    const float x = ARGUMENT;               \
    for (int i = 0; i < (int)words; ++i) {  \
        sum = sum * x + table[i];           \
    }

#define scattered(table)                                                      \
    const uint shift = clz(words) + 1;                                        \
    uint state = (uint)(get_local_id(0) * get_local_id(0)) * 2654435761u;     \
    _Pragma("unroll 8") for (int i = 0; i < LOOKUPS; ++i) {                   \
        state = state * 1664525u + 1013904223u;                               \
        sum += table[state >> shift];                                         \
    }

#define READ(way, table)  \
    float sum = 0;        \
    way(table)            \
    out[get_group_id(0) % STORING_BLOCKS * THREADS + get_local_id(0)] = sum;

#define TABLE_KERNELS(way)                                                                           \
    __kernel void way##_constant(__global float* out, uint words, __constant float* table_words) {   \
        READ(way, table_words)                                                                       \
    }                                                                                                \
    __kernel void way##_global(__global float* out, uint words, __global const float* table) {       \
        READ(way, table)                                                                             \
    }                                                                                                \
    __kernel void way##_shared(__global float* out, uint words, __global const float* table) {       \
        __local float copy[SHARED_WORDS];                                                            \
        for (uint i = get_local_id(0); i < words; i += THREADS) {                                    \
            copy[i] = table[i];                                                                      \
        }                                                                                            \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                \
        READ(way, copy)                                                                              \
    }

TABLE_KERNELS(fixed)
TABLE_KERNELS(loop)
TABLE_KERNELS(scattered)
