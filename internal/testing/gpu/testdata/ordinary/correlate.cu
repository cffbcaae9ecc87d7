// Slides a pattern, whose length is known only at run time, along a signal.
__constant__ float pattern[4096];

__global__ void correlate(float* out, const float* signal, int length) {
  int id = blockIdx.x * kThreads + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < length; i++) sum += pattern[i] * signal[id + i];
  out[id] = sum;
}

int run(int bytes) {
  fill(pattern);
  float* signal = on_device(noise(kElements + bytes / 4));
  return report([=](float* out) { correlate<<<kBlocks, kThreads>>>(out, signal, bytes / 4); });
}
