// Kernels write each variable whose name begins with "by_" in a way that their own code does not show.
#include <cstdio>
__device__ int direct, only_read = 7, by_virtual, by_pointer, by_initialiser, by_accessor[32], by_escape, by_launch, by_left, by_right;
__device__ int flag, lock;
__device__ int* where = &by_initialiser;
__constant__ int zeros[4] = {}, last_set[4] = {0, 0, 0, 1};
struct Shape { __device__ virtual void hit() = 0; };
struct Ball : Shape { __device__ void hit() override { atomicAdd(&by_virtual, only_read); } };
struct Box : Shape { __device__ void hit() override { by_virtual = 2; } };
__device__ void set() { by_pointer = 1; }
__device__ void clear() { by_pointer = 0; }
__device__ void (*actions[])() = {set, clear};
__device__ __noinline__ int* slot(int i) { return &by_accessor[i & 31]; }

extern "C" {
__global__ void make(Shape** s, int box) { *s = box ? (Shape*)new Box : new Ball; }
__global__ void hit(Shape** s) { (*s)->hit(); }
__global__ void act(int i) { actions[i](); }
__global__ void count() { atomicAdd(slot(threadIdx.x), 1); atomicAdd(where, 1); }
__global__ void publish(int** out) { *out = &by_escape; }
__global__ void choose(int left) { *(left ? &by_left : &by_right) = 1; }
__global__ void plain() { printf("%d\n", zeros[1] + last_set[3]); direct = 1; }
__global__ void await() { while (!*(volatile int*)&flag) {} while (atomicCAS(&lock, 0, 1)) {} atomicAdd(&direct, 1); }
__global__ void child() { by_launch = 1; }
#ifdef __CUDACC_RDC__
__global__ void parent() { child<<<1, 1>>>(); }
#endif
}
