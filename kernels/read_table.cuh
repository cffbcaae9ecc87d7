// What the kernels that fill the device with reads of a table have in common.
// They are written as ordinary kernels are: a thread makes one pass and stores one result.

constexpr unsigned kThreads = 256;
// Blocks this far apart store to the same place, so that the results stay in L2.
constexpr unsigned kStoringBlocks = 64;
constexpr int kConstantWords = 16384;

// 1 or -1, so that a polynomial of small whole numbers is exact.
static __device__ __forceinline__ float argument() { return 1.0f - 2.0f * (threadIdx.x & 1); }

// Fixed offsets: an unrolled polynomial. words is a power of two from least. The
// code ends early for a small table, and so serves every size up to most.
template <int most, int least = 16, int from = 0, typename Load>
static __device__ __forceinline__ float fixed(unsigned words, Load load, float x = argument(), float sum = 0) {
    constexpr int to = from == 0 ? least : 2 * from;
#pragma unroll
    for (int i = from; i < to; ++i) {
        sum = fmaf(sum, x, load(i));
    }
    if constexpr (to < most) {
        if (words > to) {
            return fixed<most, least, to>(words, load, x, sum);
        }
    }
    return sum;
}

// A loop at one address for the warp: the same polynomial, of a length that the
// compiler does not know.
template <int = 0, typename Load>
static __device__ __forceinline__ float loop(int words, Load load) {
    const float x = argument();
    float sum = 0;
    for (int i = 0; i < words; ++i) {
        sum = fmaf(sum, x, load(i));
    }
    return sum;
}

static __device__ __forceinline__ void store(float* out, float result) {
    out[blockIdx.x % kStoringBlocks * kThreads + threadIdx.x] = result;
}
