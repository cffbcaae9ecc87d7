// A Chebyshev series by Clenshaw's recurrence, compiled for each degree.
__constant__ float series[1024];

template <int kTerms>
__global__ void clenshaw(float* out, const float* arguments) {
  int id = blockIdx.x * kThreads + threadIdx.x;
  float x = arguments[id], next = 0, after = 0;
#pragma unroll
  for (int i = kTerms - 1; i > 0; i--) {
    float b = 2 * x * next + (series[i] - after);
    after = next, next = b;
  }
  out[id] = x * next + (series[0] - after);
}

int run(int bytes) {
  fill(series);
  float* arguments = on_device(noise(kElements));
  auto kernel = bytes == 512 ? clenshaw<128> : bytes == 4096 ? clenshaw<1024> : nullptr;
  return !kernel || report([=](float* out) { kernel<<<kBlocks, kThreads>>>(out, arguments); });
}
