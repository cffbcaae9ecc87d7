#include "gain.cuh"
__global__ void sum_beside_setter(float* out) { *out = gain[0] + gain[1] + gain[2] + gain[3]; }
void set_gain(const float* values) { cudaMemcpyToSymbol(gain, values, sizeof gain); }  // header-copy gets duplicate-symbol gain
float sum_in_setup() {
  float *out, sum = -1;
  cudaMalloc(&out, sizeof sum);
  sum_beside_setter<<<1, 1>>>(out);
  cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDeviceToHost);
  return sum;
}
