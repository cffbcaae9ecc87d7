// The assignment step of k-means in the plane: each point finds its nearest centre.
__constant__ float2 centres[2048];

__global__ void assign(float* out, const float2* points, int k) {
  int id = blockIdx.x * kThreads + threadIdx.x, nearest = 0;
  float2 p = points[id];
  float least = 1e30f;
  for (int i = 0; i < k; i++) {
    float dx = p.x - centres[i].x, dy = p.y - centres[i].y, distance = dx * dx + dy * dy;
    if (distance < least) least = distance, nearest = i;
  }
  out[id] = nearest;
}

int run(int bytes) {
  fill(centres);
  auto points = reinterpret_cast<float2*>(on_device(noise(2 * kElements)));
  return report([=](float* out) { assign<<<kBlocks, kThreads>>>(out, points, bytes / 8); });
}
