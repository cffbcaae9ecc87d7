// Each thread passes a value through the far end of the dynamic shared memory,
// and stores it at its place in a grid of three dimensions.
extern "C" __global__ void number(double* out, float scale, double offset, int shift, unsigned floats) {
  extern __shared__ float staged[];
  unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned other = threads - 1 - thread;
  staged[floats - 1 - other] = scale * (block * threads + other);
  __syncthreads();
  out[block * threads + thread] = staged[floats - 1 - thread] + offset + shift;
  if (block == 0 && thread == 0)
    out[gridDim.x * gridDim.y * gridDim.z * threads] =
        gridDim.x * 100000 + gridDim.y * 10000 + gridDim.z * 1000 + blockDim.x * 100 + blockDim.y * 10 + blockDim.z;
}
