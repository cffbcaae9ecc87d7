#include "shared.cuh"

static __constant__ float unrelated[2];

__global__ void produce(float *out, int i) {
  produced[i] = i;
  *out = both_read[i] + one_uses[i] + harmless(i) + unrelated[i];
}

int set(const float *values, int i) {
  cudaMemcpyToSymbol(both_read, values, 16);
  cudaMemcpyToSymbol(set_elsewhere, values, 16);
  cudaMemcpyToSymbol(config::verbose, values, 1);
  cudaMemcpyToSymbol(hidden, values, 16);
  cudaMemcpyToSymbol(templated<float, 4>, values, 16);
  cudaMemcpyToSymbol(each_sets, values, 16);
  cudaMemcpyToSymbol(one_uses, values, 16);
  cudaMemcpyToSymbol(set_by_pointer, values, 16);
  cudaMemcpyToSymbol(has_default, values, 16);
  cudaMemcpyToSymbol(unrelated, values, 8);
  managed = i;
  produce<<<1, 1>>>(nullptr, i);
  int count;
  cudaMemcpyFromSymbol(&count, counted, sizeof count);
  return count;
}
