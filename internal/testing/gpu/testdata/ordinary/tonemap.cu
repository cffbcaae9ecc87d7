// Maps each pixel's three channels through a tone curve, with linear interpolation.
__constant__ float curve[16384];

__device__ float mapped(float value, int knots) {
  float at = value * (knots - 1);
  int below = min(int(at), knots - 2);
  return curve[below] + (at - below) * (curve[below + 1] - curve[below]);
}

__global__ void tonemap(float* out, const float* image, int knots) {
  int id = blockIdx.x * kThreads + threadIdx.x;
  out[id] = 0.3f * mapped(image[id], knots) + 0.6f * mapped(image[id + kElements], knots) + 0.1f * mapped(image[id + 2 * kElements], knots);
}

int run(int bytes) {
  fill(curve);
  float* image = on_device(noise(3 * kElements));
  return report([=](float* out) { tonemap<<<kBlocks, kThreads>>>(out, image, bytes / 4); });
}
