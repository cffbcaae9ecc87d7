// Prints the time in ns of each of a fresh process's first copies of 64 KiB, in plain CUDA C++.
//
//   settling symbol-first|memcpy-first [TRAFFIC]
//
// TRAFFIC names other work to do beforehand.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>

constexpr int kBytes = 64 << 10, kTraffic = 8 << 20;

__constant__ char table[kBytes];
__global__ void nothing() {}

alignas(4096) static char source[kTraffic];
static char* buffer;

static void repeat(int times, const std::function<void()>& work) {
  for (int i = 0; i < times; i++) {
    work();
    cudaDeviceSynchronize();
  }
}

static void upload(int bytes, const char* from = source, cudaStream_t stream = 0) {
  repeat(kTraffic / bytes, [&] { cudaMemcpyAsync(buffer, from, bytes, cudaMemcpyHostToDevice, stream); });
}

static const std::map<std::string, std::function<void()>> traffic = {
    {"small-uploads", [] { upload(4096); }},
    {"one-large-upload", [] { upload(kTraffic); }},
    {"pinned-uploads", [] { char* pinned; cudaMallocHost(&pinned, kBytes); upload(kBytes, pinned); }},
    {"another-stream", [] { cudaStream_t other; cudaStreamCreate(&other); upload(kBytes, source, other); }},
    {"downloads", [] { repeat(kTraffic / kBytes, [] { cudaMemcpy(source, buffer, kBytes, cudaMemcpyDeviceToHost); }); }},
    {"memsets", [] { repeat(kTraffic / kBytes, [] { cudaMemset(buffer, 0, kBytes); }); }},
    {"4000-launches", [] { repeat(4000, [] { nothing<<<1, 1>>>(); }); }},
    {"20000-launches", [] { repeat(20000, [] { nothing<<<1, 1>>>(); }); }},
    {"waiting", [] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }},
};

int main(int argc, char** argv) {
  const bool toSymbol = strcmp(argv[1], "symbol-first") == 0;
  memset(source, 1, sizeof source);
  cudaMalloc(&buffer, kTraffic);
  cudaMemcpyToSymbol(table, source, 4096);
  if (argc > 2) traffic.at(argv[2])();
  cudaDeviceSynchronize();
  double times[512];
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    toSymbol ? cudaMemcpyToSymbol(table, source, kBytes) : cudaMemcpy(buffer, source, kBytes, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  for (double time : times) printf("%.0f\n", time);
  return cudaGetLastError() != cudaSuccess;
}
