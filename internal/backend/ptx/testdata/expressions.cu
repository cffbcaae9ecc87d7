// Expressions of two 64-bit words. nvcc makes a kernel of each. A host compiler
// makes a program that reads pairs of words and prints every expression's value.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint64_t u64;
typedef uint32_t u32;

#ifdef __CUDACC__
#define SHARED static __device__ __forceinline__
#else
#define SHARED static
#define __popcll __builtin_popcountll
#define __clz __builtin_clz
#define __umul64hi(a, b) u64((unsigned __int128)(a) * (b) >> 64)
#define __mul64hi(a, b) u64((__int128)(a) * (b) >> 64)
#endif

SHARED float single(u64 a) { return int32_t(a) / 1024.0f; }
SHARED double real(u64 a) { return int64_t(a) / 4096.0; }
SHARED u64 bits(float f) { u32 b; memcpy(&b, &f, 4); return b; }
SHARED u64 bits(double f) { u64 b; memcpy(&b, &f, 8); return b; }

SHARED u64 collatz(u32 n) {
    u64 steps = 0;
    for (; n > 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

SHARED u64 nested(u64 a, u64 b) {
    u64 sum = 0;
    for (u32 i = 0; i < (a & 7); i++) {
        for (u32 j = 0; j < (b & 15); j++) {
            if ((a >> j & 3) == 3) break;
            if (b >> (i + j) & 1) continue;
            sum = sum * 31 + i * j;
        }
        if (sum % 5 == 4) return ~sum;
    }
    return sum;
}

SHARED u64 local_array(u64 a, u64 b) {
    int16_t table[24];
    for (int i = 0; i < 24; i++) table[i] = int16_t(a >> i);
    table[a % 24] ^= int16_t(b);
    return table[b % 24];
}

SHARED u64 cases(u64 a, u64 b) {
    switch (a % 7) {
        case 0: return b * b;
        case 1: return b / 3;
        case 2: b ^= a;  // falls through
        case 5: return b + 9;
        default: return a;
    }
}

#define EXPRESSIONS(X) \
    X(wrap32, u32(a) * u32(b) + u32(a >> 32) - 7) \
    X(wide, int64_t(int32_t(a)) * int32_t(b) ^ u64(u32(a)) * u32(b >> 9)) \
    X(high, __umul64hi(a, b) ^ __mul64hi(int64_t(a), int64_t(b >> 1 | b << 63))) \
    X(divide, a / (b >> 20 | 1) + u32(a) % (u32(b) >> 9 | 1)) \
    X(divide_signed, int32_t(a) / (int16_t(b) * 2 | 2) + int64_t(a) % (int32_t(b) | 1)) \
    X(by_constant, u32(a) / 7 + int32_t(b) / 13 + a % 1000003) \
    X(shifts, (a << (b & 63)) ^ (int64_t(a) >> (b >> 8 & 63)) ^ (u32(a) >> (b & 31)) ^ (int32_t(a) >> (b >> 3 & 31))) \
    X(rotate, u32(a) << (b & 31) | u32(a) >> (-b & 31)) \
    X(fields, (u32(a) >> 5 & 0x3ff) + (int32_t(u32(b) << 7) >> 20) + ((u32(a) & ~0xff00u) | (u32(b) & 0xff) << 8)) \
    X(narrow, int8_t(a) * uint8_t(b) + int16_t(a >> 8) + uint16_t(uint16_t(a) + uint16_t(b))) \
    X(swap_bytes, u32(a) >> 24 | (u32(a) >> 8 & 0xff00) | (u32(a) << 8 & 0xff0000) | u32(a) << 24) \
    X(counts, __popcll(a) + 100 * __clz(u32(b) | 1)) \
    X(compare, (a < b) + 2 * (int64_t(a) <= int64_t(b)) + 4 * (u32(a) > u32(b)) + 8 * (int32_t(a) >= int32_t(b)) + 16 * (int16_t(a) < int16_t(b))) \
    X(extremes, (int32_t(a) < int32_t(b) ? int32_t(a) : int32_t(b)) + (a > b ? a : b) + llabs(int64_t(a) / 2)) \
    X(logic, (a & 1 && !(b & 2)) != (a & 4 || b & 8) ? ~a : -b) \
    X(singles, bits(single(a) * single(b) - single(a >> 7) / (single(b | 1)))) \
    X(fused, bits(fmaf(single(a), single(b), single(a >> 32)))) \
    X(doubles, bits(fma(real(a), real(b), sqrt(fabs(real(a)))) / real(b | 1))) \
    X(roundings, int64_t(floorf(single(a))) + int32_t(ceilf(single(b))) + int32_t(single(a)) + llrint(real(b)) + u32(fabsf(single(b)))) \
    X(conversions, bits(float(a)) + bits(double(single(a))) + bits(float(real(b))) + bits(double(u32(b)))) \
    X(order, bits(fminf(single(a), -single(b | 1))) + bits(fmax(real(a), real(b))) + (single(a) < single(b)) + 2 * !(real(a) >= real(b))) \
    X(loop, collatz(a & 255)) \
    X(loops, nested(a, b)) \
    X(array, local_array(a, b)) \
    X(choice, cases(a, b))

#ifdef __CUDACC__
#define KERNEL(name, value) \
    extern "C" __global__ void name(u64* out, const u64* in) { \
        const u32 i = blockIdx.x * blockDim.x + threadIdx.x; \
        const u64 a = in[2 * i], b = in[2 * i + 1]; \
        out[i] = value; \
    }
EXPRESSIONS(KERNEL)
#else
#define PRINT(name, value) printf(#name " %llu\n", (unsigned long long)(value));
int main() {
    for (u64 in[2]; fread(in, sizeof in, 1, stdin) == 1;) {
        const u64 a = in[0], b = in[1];
        EXPRESSIONS(PRINT)
    }
}
#endif
