// Tables that are no __constant__ symbols, or that are read out of sight.
struct Table { int entry[256]; };
__device__ __noinline__ int look_up(const Table &table, int i) { return table.entry[i & 255]; }
__global__ void copied(Table table, int *out) { out[threadIdx.x] = look_up(table, blockIdx.x); }
__global__ void in_place(const __grid_constant__ Table table, int *out) { out[threadIdx.x] = look_up(table, blockIdx.x); }
__global__ void scattered(int *out, Table table) { out[threadIdx.x] = table.entry[threadIdx.x * 7 & 255]; }

__constant__ unsigned char order[16];
__global__ void reorder(unsigned *data) {
  unsigned block[16], sum = 0;
#pragma unroll
  for (int k = 0; k < 16; k++) block[k] = data[threadIdx.x + 32 * k];
#pragma unroll
  for (int k = 0; k < 16; k++) sum = sum * 31 + block[order[k]];
  data[threadIdx.x] = sum;
}

__global__ void literals(int *data) {
  int primes[24] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89};
  data[threadIdx.x] = primes[data[threadIdx.x]];
}

// A thread's own counts belong in local memory.
__global__ void histogram(int *data) {
  int counts[16] = {};
  for (int i = 0; i < 64; i++) counts[data[i * 32 + threadIdx.x] & 15]++;
  data[threadIdx.x] = counts[data[0] & 15];
}

__constant__ float weights[64];
struct Shape { __device__ virtual float area(int i) const = 0; };
struct Circle : Shape { __device__ float area(int i) const override { return weights[i]; } };
__global__ void make(Shape **shape) { *shape = new Circle; }
__global__ void measure(Shape **shape, float *out) { out[threadIdx.x] = (*shape)->area(threadIdx.x); }
