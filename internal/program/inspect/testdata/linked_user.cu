extern __constant__ float shared_table[15000];
static __constant__ int own[4];
__device__ float fetch(int i);
__global__ void use(float *out) { out[threadIdx.x] = shared_table[blockIdx.x] + own[1] + fetch(threadIdx.x); }
