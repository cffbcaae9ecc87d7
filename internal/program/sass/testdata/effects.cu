// Each kernel follows its truth, as ranges of bytes. "always" is what must be Always, and "maybe" is
// what is always used but need not be proved. "load", "store" and "atomic" are all that it reaches of
// __device__ variables, with a "?" where the exact part need not be known.
#include <cstdio>
struct Pair { float a, b; };
__constant__ float taps[8], table[256];
__constant__ Pair p;
__constant__ double weights[9];
__constant__ int offsets[8];
__constant__ unsigned char bytes[4];
__constant__ float* target;
__device__ float g[64], h[64];
__device__ double wide[4];
__device__ int counter;
#define KERNEL extern "C" __global__ void
#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x

// always taps 0 32
KERNEL bounded(float* out, int n) { INDEX; if (i >= n) return; float s = 0; for (int k = 0; k < 8; k++) s += taps[k]; out[i] = s; }
// always taps 0 32, always g 4 8, load g 4 8
KERNEL strided(float* out, const float* in, int n) {
  for (INDEX; i < n; i += gridDim.x * blockDim.x) { float s = g[1]; for (int k = 0; k < 8; k++) s += taps[k] * in[i + k]; out[i] = s; }
}
// always weights 0 72, always offsets 0 32
KERNEL two_sums(double* out) { double w = 0; int o = 0; for (int k = 0; k < 9; k++) w += weights[k]; for (int k = 0; k < 8; k++) o += offsets[k]; out[0] = w, out[1] = o; }
// nothing
KERNEL guarded(float* out, int count) { INDEX; float s = 0; for (int k = 0; k < 8; k++) if (k < count) s += taps[k]; out[i] = s; }
// nothing
KERNEL broken_off(int* out, int count) { INDEX; int s = 0; for (int k = 0; k < 8; k++) { if (k >= count) break; s += offsets[k]; } out[i] = s; }
// nothing
KERNEL selected(float* out, int flag) { INDEX; out[i] = flag ? p.a : p.b; }
// always p 0 4
KERNEL half_selected(float* out, int flag) { INDEX; out[i] = p.a * out[i] + (flag ? p.b : 0); }
// nothing
KERNEL masked(int* out, int count) { INDEX; out[i] += count < 0 ? offsets[0] : 0; }
// nothing
KERNEL switched(float* out, int mode) {
  INDEX;
  switch (mode) { case 0: out[i] = taps[0]; break; case 1: out[i] *= taps[1]; break; case 2: out[i] += taps[2]; break; case 3: out[i + 1] = taps[3]; break; default: out[i] -= taps[4]; }
}
// always p 0 4
KERNEL second_output(float* out, float* extra) { INDEX; out[i] = p.a; if (extra) extra[i] = p.b; }
// always table 0 1024
KERNEL rolled(float* out) {
  INDEX; float s = 0;
#pragma unroll 1
  for (int k = 0; k < 256; k++) s += table[k] * out[i + k];
  out[i] = s;
}
// always g 0 256, load g 0 256, store h 0 256
KERNEL rolled_copy(float x) {
#pragma unroll 2
  for (int k = 0; k < 64; k++) h[k] = g[k] * x;
}
// load g 0 256 ?
KERNEL open_loop(float* out, int count) { INDEX; float s = 0; for (int k = 0; k < count; k++) s += table[k] * g[k]; out[i] = s; }
// always wide 16 24, load wide 16 24, store wide 8 16, store g 12 16, atomic counter 0 4
KERNEL parts(float x) { wide[1] = wide[2] * x; g[3] = x; atomicAdd(&counter, 1); }
// store g 0 256 ?, load h 0 256 ?
KERNEL indexed() { g[threadIdx.x] = h[threadIdx.x]; }
// store g 4 8 ?, store g 36 40 ?
KERNEL either_part(int flag) { g[flag ? 1 : 9] = 1; }
// always target 0 8, always offsets 4 8
KERNEL addressed() { INDEX; target[i + offsets[1]] = 1; }
// maybe bytes 1 2
KERNEL one_byte(unsigned char* out) { INDEX; out[i] += bytes[1]; }
// always taps 0 4
KERNEL pixels(unsigned char* out) { INDEX; out[i] = out[i] * taps[0]; }
__device__ __noinline__ float scaled(float x) { return x * p.a + g[2]; }
// always p 0 4, always g 8 12, load g 8 12
KERNEL called(float* out) { INDEX; out[i] = scaled(out[i]); }
// load g 8 12
KERNEL called_maybe(float* out, int flag) { INDEX; out[i] = flag ? scaled(out[i]) : 1; }
// always p 0 4, maybe p 4 8
KERNEL divided(float* out) { INDEX; out[i] = p.a + out[i] / p.b; }
// nothing
KERNEL printed(float* out, int flag) { if (flag) printf("no work\n"); else out[0] = p.a; }
