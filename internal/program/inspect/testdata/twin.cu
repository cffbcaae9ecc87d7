// Built twice, this gives two modules that define the same names.
static __constant__ float table[100];
static __global__ void apply(float *out) { out[threadIdx.x] = table[INDEX]; }
void LAUNCH(float *out) { apply<<<1, 32>>>(out); }
