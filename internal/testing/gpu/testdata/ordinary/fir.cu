// A FIR filter, compiled for each number of taps.
__constant__ float taps[256];

template <int kTaps>
__global__ void fir(float* out, const float* signal) {
  __shared__ float window[kThreads + kTaps];
  for (int i = threadIdx.x; i < kThreads + kTaps; i += kThreads) window[i] = signal[blockIdx.x * kThreads + i];
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kTaps; i++) sum += taps[i] * window[threadIdx.x + i];
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

int run(int bytes) {
  fill(taps);
  float* signal = on_device(noise(kElements + bytes / 4));
  auto kernel = bytes == 64 ? fir<16> : bytes == 1024 ? fir<256> : nullptr;
  return !kernel || report([=](float* out) { kernel<<<kBlocks, kThreads>>>(out, signal); });
}
