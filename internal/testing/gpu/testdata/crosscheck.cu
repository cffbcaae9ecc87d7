// Times gpubench's headline copies with no Go involved, and prints them in Go's
// benchmark format under gpubench's names. One run is one process: append
// several to a file and give that to `gpubench compare` or benchstat.
//
//   nvcc -O2 -arch=native crosscheck.cu -o crosscheck
//   ./crosscheck [DEVICE]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

__constant__ unsigned char constant_table[64 << 10];

extern "C" __global__ void peek_constant(unsigned char* out, unsigned offset, unsigned bytes) {
    for (unsigned i = threadIdx.x; i < bytes; i += blockDim.x) out[i] = constant_table[offset + i];
}

extern "C" __global__ void peek_buffer(unsigned char* out, const unsigned char* buffer, unsigned offset, unsigned bytes) {
    for (unsigned i = threadIdx.x; i < bytes; i += blockDim.x) out[i] = buffer[offset + i];
}

#define CHECK(call) check((call), #call)

static void check(cudaError_t status, const char* call) {
    if (status != cudaSuccess) {
        fprintf(stderr, "crosscheck: %s: %s (%d)\n", call, cudaGetErrorName(status), status);
        exit(1);
    }
}

constexpr int kWarmUp = 200, kSamples = 3001;
constexpr unsigned kMost = sizeof constant_table;

alignas(4096) static unsigned char source[kMost];  // pageable
static unsigned char* buffer;                      // on the device
static unsigned char* seen;                        // mapped, so that no copy call checks another

static double timeUpload(bool toSymbol, unsigned bytes) {
    const auto start = std::chrono::steady_clock::now();
    if (toSymbol) {
        CHECK(cudaMemcpyToSymbol(constant_table, source, bytes));
    } else {
        CHECK(cudaMemcpy(buffer, source, bytes, cudaMemcpyHostToDevice));
    }
    CHECK(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

static void verify(bool toSymbol, unsigned bytes) {
    unsigned char* out;
    CHECK(cudaHostGetDevicePointer(&out, seen, 0));
    for (unsigned i = 0; i < bytes; i++) seen[i] = ~source[i];
    if (toSymbol) {
        peek_constant<<<1, 32>>>(out, 0, bytes);
    } else {
        peek_buffer<<<1, 32>>>(out, buffer, 0, bytes);
    }
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    if (memcmp(seen, source, bytes) != 0) {
        fprintf(stderr, "crosscheck: %s delivered wrong bytes\n", toSymbol ? "cudaMemcpyToSymbol" : "cudaMemcpy");
        exit(1);
    }
}

// Times both calls in turn, and prints each one's median.
static void measure(unsigned bytes, const char* size) {
    for (unsigned char& byte : source) byte = rand();
    std::vector<double> ns[2];
    for (int i = -kWarmUp; i < kSamples; i++) {
        const int first = rand() % 2;
        for (int toSymbol : {first, 1 - first}) {
            const double sample = timeUpload(toSymbol, bytes);
            if (i >= 0) ns[toSymbol].push_back(sample);
        }
    }
    for (int toSymbol : {1, 0}) {
        verify(toSymbol, bytes);
        std::sort(ns[toSymbol].begin(), ns[toSymbol].end());
        printf("BenchmarkCopy/call=%s/from=pageable/to=%s/mode=sync/until=done/size=%s\t%d\t%.0f ns/op\n",
               toSymbol ? "cudaMemcpyToSymbol" : "cudaMemcpy", toSymbol ? "constant" : "buffer", size, kSamples,
               ns[toSymbol][kSamples / 2]);
    }
}

// Times an empty call into the runtime, as gpubench's floor does.
static void measureFloor() {
    std::vector<double> ns(kSamples);
    int version;
    for (double& sample : ns) {
        const auto start = std::chrono::steady_clock::now();
        CHECK(cudaRuntimeGetVersion(&version));
        sample = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(ns.begin(), ns.end());
    printf("BenchmarkControl/work=floor\t%d\t%.0f ns/op\n", kSamples, ns[kSamples / 2]);
}

int main(int argc, char** argv) {
    if (argc > 2 || (argc == 2 && argv[1][strspn(argv[1], "0123456789")] != 0)) {
        fprintf(stderr, "usage: crosscheck [DEVICE]\n");
        return 2;
    }
    const int device = argc == 2 ? atoi(argv[1]) : 0;
    cudaDeviceProp properties;
    CHECK(cudaSetDevice(device));
    CHECK(cudaGetDeviceProperties(&properties, device));
    CHECK(cudaMalloc(&buffer, kMost));
    CHECK(cudaHostAlloc(&seen, kMost, cudaHostAllocMapped));

    const bool emulated = strcasestr(properties.name, "stand-in") != nullptr;
    printf("pkg: gpubench/bench\nbackend: cuda\ndevice: %s\nnumbers: %s\nemulated: %s\ntiming: native\n", properties.name,
           emulated ? "emulated" : "measured", emulated ? "true" : "false");
    measure(4, "4B");
    measure(4 << 10, "4KiB");
    measure(kMost, "64KiB");
    measureFloor();
}
