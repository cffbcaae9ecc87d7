// Another program on the GPU: it says "busy" once a kernel has run, and launches
// more until it is killed.
#include <cstdio>

__global__ void spin(long long cycles) {
    for (const long long end = clock64() + cycles; clock64() < end;) {
    }
}

int main() {
    for (bool first = true;; first = false) {
        spin<<<64, 32>>>(1000000);
        if (cudaDeviceSynchronize() != cudaSuccess) return 1;
        if (first) {
            puts("busy");
            fflush(stdout);
        }
    }
}
