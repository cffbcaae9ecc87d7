// Every way to declare a table. This is none: __constant__ int comment[4];
#include <cstdio>

#include "tables.cuh"

#define DECLARE(name) __constant__ int name[4]
DECLARE(hidden);

static __constant__ float first[2] = {1, 2}, *second, third;
#ifdef NEVER
__device__
#else
__constant__
#endif
    int chosen[4];
__device__ int read_only[4] = {5, 6, 7, 8};
__device__ int written[4];

__global__ void use(float* out, int i) {
  static __constant__ int local[4] = {4, 3, 2, 1};
  written[i] = hidden[i] + aliased[i] + elsewhere[i] + chosen[i] + read_only[i] + local[i];
  *out = filter::taps<float>[i] + filter::taps<int>[i] + filter::gain + first[i] + second[i] + third;
}

int main() {
  float zero = 0;
  cudaMemcpyToSymbol(third, &zero, sizeof zero);
  use<<<1, 1>>>(nullptr, 0);
  puts("__constant__ int text[4];");
}
