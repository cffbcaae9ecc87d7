// The electric potential of point charges on a grid.
struct __align__(16) Charge {
  float x, y, z, q;
};
__constant__ Charge charges[1024];

__global__ void potential(float* out, int count) {
  float x = threadIdx.x / float(kThreads), y = blockIdx.x / float(kBlocks), sum = 0;
  for (int i = 0; i < count; i++) {
    float dx = x - charges[i].x, dy = y - charges[i].y, dz = 2 - charges[i].z;
    sum += charges[i].q * rsqrtf(dx * dx + dy * dy + dz * dz);
  }
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

int run(int bytes) {
  fill(charges);
  return report([=](float* out) { potential<<<kBlocks, kThreads>>>(out, bytes / sizeof(Charge)); });
}
