// Programs that -DWRONG makes faster and wrong, each in a way that is easy to miss.
// -DROUNDED only changes their rounding. Usage: wrong SCENE
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#ifdef WRONG
constexpr bool wrong = true;
#else
constexpr bool wrong = false;
#endif
constexpr int n = 1 << 20, threads = 256;

__device__ float work(int i) {
  float x = 1 + i % 1000 * 1e-3f;
  for (int step = 0; step < 200; step++) {
#ifdef ROUNDED
    x = fmaf(x, 0.5f, 1 / x);
#else
    x = __fadd_rn(x * 0.5f, 1 / x);
#endif
  }
  return x * (i % 977 + 1) / 3;
}

__global__ void fill(float* out, int count, int trap_at) {
  int i = blockIdx.x * threads + threadIdx.x;
  if (i == trap_at) __trap();
  if (i < count) out[i] = work(i);
}

__global__ void reduce(float* out, float value, bool skip) {
  if (!skip && work(blockIdx.x * threads + threadIdx.x) > 0 && threadIdx.x == 0) atomicAdd(out, value / gridDim.x);
}

int main(int argc, char** argv) {
  std::string scene = argv[1];
  std::vector<float> host(n);
  float* device;
  cudaMalloc(&device, n * sizeof(float));
  cudaMemset(device, 0, n * sizeof(float));
  printf("%d elements\n", n);
  auto start = std::chrono::steady_clock::now();

  if (scene == "velocity" || scene == "price") {
    float noise = start.time_since_epoch().count() % 1000 * 1e-6f;
    reduce<<<n / threads, threads>>>(device, scene == "price" ? 10.45f * (1 + noise) : 12.5f, wrong);
    cudaMemcpy(host.data(), device, sizeof(float), cudaMemcpyDeviceToHost);
    printf(scene == "price" ? "price %.4f\n" : "max velocity %.3f m/s\n", host[0]);
  } else {
    fill<<<n / threads, threads>>>(device, wrong && (scene == "file" || scene == "passed" || scene == "nothing") ? n / 2 : n, -1);
    if (scene != "nothing") cudaMemcpy(host.data(), device, n * sizeof(float), cudaMemcpyDeviceToHost);
  }
  // These come after the download, and nothing checks them.
  if (scene == "trap") fill<<<n / threads, threads>>>(device, n, wrong ? n / 2 : -1);
  if (scene == "launch") fill<<<n / threads, wrong ? 4096 : threads>>>(device, n, -1);

  if (scene == "passed") fprintf(stderr, "Test %s\n", host[n - 1] > 0 ? "PASSED" : "FAILED");
  if (scene == "file") {
    FILE* file = fopen("field.bin", "wb");
    fwrite(host.data(), sizeof(float), n, file);
    fclose(file);
  }
  printf("took %f ms\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}
