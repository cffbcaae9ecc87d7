// Each thread follows its own path through a table, which suits global memory.
// With -DWRONG it stops half way: faster, and wrong.
#include <cstdio>
#include <vector>

#include "tables.cuh"

#ifdef WRONG
constexpr int kSteps = 32;
#else
constexpr int kSteps = 64;
#endif
constexpr int kBlocks = 1024, kThreads = 256;

__global__ void scramble(unsigned* out) {
  unsigned x = threadIdx.x, sum = 0;
  for (int i = 0; i < kSteps; i++) sum += x = cipher::box[x];
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

int main() {
  std::vector<unsigned> got(kBlocks * kThreads);
  unsigned* out;
  cudaMalloc(&out, got.size() * sizeof(unsigned));
  cipher::fill();
  for (int i = 0; i < 10; i++) scramble<<<kBlocks, kThreads>>>(out);
  if (cudaMemcpy(got.data(), out, got.size() * sizeof(unsigned), cudaMemcpyDeviceToHost)) return 1;
  unsigned long long total = 0;
  for (unsigned v : got) total += v;
  printf("total %llu\n", total);
}
