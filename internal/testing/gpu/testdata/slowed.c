// A CUDA runtime whose cudaMemcpyToSymbol takes ADDED_NS longer. It is linked
// against the real runtime, where the loader finds every other function.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <time.h>

static int (*real)(const void*, const void*, size_t, size_t, int);
static long wait_ns = ADDED_NS;

static long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

static void spin(void) {
    for (const long end = now() + wait_ns; now() < end;) {
    }
}

// The least mean time of a spin over a few batches, which leaves interrupts out.
static long spin_cost(void) {
    long least = 1L << 60;
    for (int batch = 0; batch < 5; batch++) {
        const long start = now();
        for (int i = 0; i < 50; i++) spin();
        const long mean = (now() - start) / 50;
        if (mean < least) least = mean;
    }
    return least;
}

// A spin's own clock reads count towards the added time. It can only end at a
// read, so the total is right to within half of one.
__attribute__((constructor)) static void start(void) {
    real = dlsym(RTLD_NEXT, "cudaMemcpyToSymbol");
    if (ADDED_NS == 0) return;
    const long first = now();
    for (int i = 0; i < 99; i++) now();
    const long read = (now() - first) / 100;
    while (wait_ns > 0 && spin_cost() > ADDED_NS + read / 2) wait_ns -= read / 4 + 1;
}

int cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset, int kind) {
    if (ADDED_NS > 0) spin();
    return real(symbol, source, bytes, offset, kind);
}
