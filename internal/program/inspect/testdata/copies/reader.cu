#include "shared.cuh"

static __constant__ float unrelated[8];
const void *symbols[] = {set_by_pointer};

__global__ void consume(float *out, int i) {
  atomicAdd(&counted, 1);
  *out = both_read[i] + set_elsewhere[i] + config::verbose + hidden[i] + templated<float, 4>[i] + produced[i] + managed + harmless(i) + unrelated[i];
}

int set(const float *values, int i);

int main(int argc, char **) {
  float values[4] = {};
  cudaMemcpyToSymbol(each_sets, values, 16);
  cudaMemcpyToSymbol(symbols[argc - 1], values, 16);
  consume<<<1, 1>>>(nullptr, argc);
  return set(values, argc);
}
