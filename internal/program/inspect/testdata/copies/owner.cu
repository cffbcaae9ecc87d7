__device__ unsigned char *picture;
__constant__ int weights[4] = {1, 2, 3, 4};
__global__ void look(int *out) { *out = picture[0]; }
int main() { look<<<1, 1>>>(nullptr); }
