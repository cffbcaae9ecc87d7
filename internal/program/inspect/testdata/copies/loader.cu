// Without -rdc=true, each of these declarations defines a second variable.
extern __device__ unsigned char *picture;
extern __constant__ int weights[4];
void load(unsigned char *bytes) { cudaMemcpyToSymbol(picture, &bytes, sizeof bytes); }
__global__ void weigh(int i) { picture[i] *= weights[i]; }
void apply() { weigh<<<1, 1>>>(0); }
