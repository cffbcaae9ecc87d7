// CUDA accepts device memory as the source of a copy whose kind says host.
__constant__ int value;

int main() {
  int *device, seven = 7, got = 0;
  cudaMalloc(&device, sizeof seven);
  cudaMemcpy(device, &seven, sizeof seven, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(value, device, sizeof seven);
  cudaMemcpyFromSymbol(&got, value, sizeof got);
  return got != seven;
}
