// One dense layer of a small neural network for each thread, with its inputs in registers.
__constant__ float weights[256];

template <int kWidth>
__global__ void dense(float* out, const float* seeds) {
  int id = blockIdx.x * kThreads + threadIdx.x;
  float in[kWidth], total = 0;
#pragma unroll
  for (int i = 0; i < kWidth; i++) in[i] = seeds[id] * (i + 1) - 0.4f * i;
#pragma unroll
  for (int row = 0; row < kWidth; row++) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < kWidth; i++) sum += weights[row * kWidth + i] * in[i];
    total += fmaxf(sum, 0);
  }
  out[id] = total;
}

int run(int bytes) {
  fill(weights);
  float* seeds = on_device(noise(kElements));
  auto kernel = bytes == 64 ? dense<4> : bytes == 256 ? dense<8> : bytes == 1024 ? dense<16> : nullptr;
  return !kernel || report([=](float* out) { kernel<<<kBlocks, kThreads>>>(out, seeds); });
}
