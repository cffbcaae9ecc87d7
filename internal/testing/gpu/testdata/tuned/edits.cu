// Each kernel is slow for a reason that another edit mends.
#include <cstdio>
#include <vector>

constexpr int kBlocks = 4096, kThreads = 256;
#define FOUR(n) (n) * 13 % 32, (n + 1) * 13 % 32, (n + 2) * 13 % 32, (n + 3) * 13 % 32
#define ORDER {FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)}

__constant__ unsigned char known[32] = ORDER;
__constant__ unsigned char uploaded[32];
__constant__ float weights[512];
struct Table {
  unsigned entry[128];
};

#define SHUFFLE(order)                                                               \
  unsigned block[32], x = data[blockIdx.x * kThreads + threadIdx.x] + threadIdx.x;   \
  _Pragma("unroll") for (int k = 0; k < 32; k++) block[k] = x = (x ^ x >> 7) * 69069 + k; \
  _Pragma("unroll") for (int k = 0; k < 32; k++) x = x * 31 + block[order];          \
  data[blockIdx.x * kThreads + threadIdx.x] = x

__global__ void by_known(unsigned *data) { SHUFFLE(known[k]); }

__global__ void by_uploaded(unsigned *data) { SHUFFLE(uploaded[k]); }

__global__ void weigh(float *out, int count) {
  float x = threadIdx.x * 1e-3f, sum = 0;
  for (int i = 0; i < count; i++) sum = sum * x + weights[i];
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

__device__ __noinline__ unsigned look_up(const Table &table, int i) { return table.entry[i % 128]; }

__global__ void by_value(Table table, unsigned *data) { data[blockIdx.x * kThreads + threadIdx.x] += look_up(table, blockIdx.x); }

int main() {
  const unsigned char order[32] = ORDER;
  float host[512], *out;
  Table table;
  for (int i = 0; i < 512; i++) host[i] = i % 100 * 0.01f, table.entry[i % 128] = i;
  cudaMemcpyToSymbol(uploaded, order, sizeof order);
  cudaMemcpyToSymbol(weights, host, sizeof host);
  std::vector<unsigned> got(kBlocks * kThreads);
  const size_t bytes = got.size() * sizeof got[0];
  unsigned *data;
  cudaMalloc(&data, bytes);
  cudaMalloc(&out, bytes);
  cudaMemset(data, 0, bytes);
  for (int i = 0; i < 10; i++) {
    for (int j = 0; j < 4; j++) {
      by_known<<<kBlocks, kThreads>>>(data);
      by_uploaded<<<kBlocks, kThreads>>>(data);
    }
    by_value<<<kBlocks, kThreads>>>(table, data);
    weigh<<<kBlocks, kThreads>>>(out, 256);
  }
  return cudaMemcpy(got.data(), data, bytes, cudaMemcpyDeviceToHost) || cudaMemcpy(got.data(), out, bytes, cudaMemcpyDeviceToHost);
}
