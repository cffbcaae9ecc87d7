extern __device__ unsigned char* picture;
void load() {
  unsigned char* bytes;
  cudaMalloc(&bytes, 1);
  cudaMemset(bytes, 43, 1);
  cudaMemcpyToSymbol(picture, &bytes, sizeof bytes);  // extern-pointer gets duplicate-symbol picture
}
__global__ void invert() { picture[threadIdx.x] ^= 255; }
