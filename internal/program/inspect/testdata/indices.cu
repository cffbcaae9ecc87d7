// Indices whose range depends on the launch or on a parameter.
__constant__ float before[64], table[1024];
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void parity(float *out) { out[THREAD] = table[THREAD & 1]; }
__global__ void quotient(float *out, int n) { out[THREAD] = table[THREAD / n]; }
__global__ void remains(float *out, int n) { out[THREAD] = table[THREAD % n]; }
__global__ void masked(float *out, int mask) { out[THREAD] = table[THREAD & mask]; }
__global__ void hashed(float *out, int n) { out[THREAD] = table[THREAD * 2654435761u >> __clz(n)]; }
__global__ void warp(float *out) { out[THREAD] = table[THREAD / 32 % 32]; }

__global__ void leader(float *out) {
  if (threadIdx.x % 32 == 0) out[THREAD] = table[threadIdx.x];
}

__global__ void downward(float *out, int n) {
  float x = out[THREAD], sum = 0;
  for (int k = n - 1; k >= 0; k--) sum = sum * x + table[k];
  out[THREAD] = sum;
}

__global__ void escape(const float **out) { *out = before; }
