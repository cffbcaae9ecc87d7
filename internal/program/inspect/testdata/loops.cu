// Loops and indices that are easy to misjudge.
struct Settings {
  float taps[32];
  int count;
  float rows[32][32];
  float rest[2700];
};
__constant__ Settings settings;
__constant__ float filler[8000];
// This lies in the upper half of the bank, whose offsets a listing shows as negative.
__constant__ float far[4096];

__global__ void fill(float *out) { *out = filler[0]; }

__global__ void member(float *out) {
  float x = out[threadIdx.x], sum = 0;
  for (int i = 0; i < settings.count; i++) sum = sum * x + settings.taps[i];
  out[threadIdx.x] = sum;
}

__global__ void row(float *out, int which, int count) {
  float x = out[threadIdx.x], sum = 0;
  for (int i = 0; i < count; i++) sum = sum * x + settings.rows[which][i];
  out[threadIdx.x] = sum;
}

__global__ void counter(float *out, int n) {
  if (threadIdx.x >= n) return;
  float sum = 0;
  for (int i = 0; i < 32; i++) {
    if (out[threadIdx.x + i] > 0) sum = sinf(sum) + settings.taps[i];
  }
  out[threadIdx.x] = sum;
}

__global__ void by_row(float *out) { out[threadIdx.y * 32 + threadIdx.x] = settings.taps[threadIdx.y]; }
__global__ void by_warp(float *out) { out[threadIdx.x] = settings.taps[threadIdx.x / 32]; }
__global__ void by_lane(float *out) { out[threadIdx.x] = settings.taps[threadIdx.x % 32]; }

__global__ void spread(float *data) {
  float x = data[threadIdx.x];
#pragma unroll
  for (int i = 0; i < 16; i++) x = x * 0.5f + far[i * 64];
  data[threadIdx.x] = x;
}
