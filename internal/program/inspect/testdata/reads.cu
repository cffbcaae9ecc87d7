// One kernel for each way of reading constant memory.
#include <cstdio>

__constant__ float coefficients[512];
__constant__ unsigned char bits[256];
__constant__ float ax, bx;
namespace filter {
template <class T> __constant__ T taps[10];
}
namespace {
__constant__ int rows[8];
}
static __constant__ float left[64], right[64];
__device__ int counter;

__global__ void horner(float *out, int terms) {
  float x = threadIdx.x * 1e-3f, sum = 0;
  for (int i = 0; i < terms; i++) sum = sum * x + coefficients[i];
  out[threadIdx.x] = sum;
}

__global__ void lookup(const unsigned long *in, int *out) {
  unsigned long x = in[threadIdx.x];
  out[threadIdx.x] = bits[x & 255] + bits[x >> 8 & 255] + bits[x >> 56];
}

__global__ void stencil(float *out) { out[threadIdx.x] = ax * out[threadIdx.x + 1] + bx * out[threadIdx.x + 2]; }

// The unrolled loop's code reaches past the end of its table, into the next.
template <class T> __global__ void convolve(T *out, int width) {
  T sum = 0;
  for (int j = 0; j < width; j++) sum += out[threadIdx.x + j] * filter::taps<T>[j];
  out[threadIdx.x] = sum;
}
template __global__ void convolve<float>(float *, int);
template __global__ void convolve<double>(double *, int);

__global__ void by_block(int *out) { out[threadIdx.x] = rows[blockIdx.x]; }

__device__ __noinline__ float fetch(int i) { return right[i]; }
__global__ void by_call(float *out) { out[threadIdx.x] = fetch(threadIdx.x); }

__global__ void either(float *out, int which) { out[threadIdx.x] = (which ? left : right)[threadIdx.x]; }

// The compiler's own tables and strings are no symbols.
__global__ void neither(float *out) {
  if (sinf(*out) > 0) printf("%d\n", atomicAdd(&counter, 1));
}

int main() {}
