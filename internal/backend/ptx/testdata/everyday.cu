// The kinds of kernel that a first CUDA program has.

__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};
__device__ unsigned primes[4] = {2, 3, 5, 7};
__device__ unsigned* third_prime = &primes[2];

extern "C" __global__ void __launch_bounds__(128) smooth(float* out, const float* in, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0 || i >= n - 1) return;
    out[i] = weights[0] * in[i - 1] + weights[1] * in[i] + weights[2] * in[i + 1];
}

extern "C" __global__ void sum_by_tree(unsigned* out, const unsigned* in) {
    __shared__ unsigned part[128];
    part[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(out, part[0]);
}

extern "C" __global__ void sum_by_shuffle(unsigned* out, const unsigned* in) {
    unsigned sum = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int half = warpSize / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
    if (threadIdx.x % warpSize == 0) atomicAdd(out, sum);
}

extern "C" __global__ void count_odd(unsigned* out, const unsigned* in) {
    const unsigned odd = __ballot_sync(~0u, in[blockIdx.x * blockDim.x + threadIdx.x] & 1);
    __syncwarp();
    if (threadIdx.x % warpSize == 0) atomicAdd(out, __popc(odd));
}

extern "C" __global__ void largest(unsigned* out, const unsigned* in) {
    atomicMax(out, in[blockIdx.x * blockDim.x + threadIdx.x]);
}

// The pointer is generic, and goes into three spaces within one warp.
extern "C" __global__ void anywhere(unsigned* out, const unsigned* in) {
    __shared__ unsigned near;
    near = 11;
    __syncthreads();
    const unsigned* places[] = {&near, third_prime, reinterpret_cast<const unsigned*>(weights)};
    out[threadIdx.x] = *places[in[threadIdx.x] % 3];
}

extern "C" __global__ void library(float* out, const float* in) {
    const float x = in[threadIdx.x] / 64;
    out[threadIdx.x] = expf(x) + logf(x + 1) + sinf(x) + tanhf(x) + rsqrtf(x + 1) + powf(x, 1.5f);
}
