// Times generated kernels with their tables in either memory.
// Each line of standard input is: CONSTANT.cubin GLOBAL.cubin SEED TYPE THREADS ITEMS COUNT.
// Each line of output is: SEED, and the microseconds with constant and with global memory.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <iostream>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

constexpr int kElements = 1 << 21, kPadding = 1024, kRounds = 5, kLaunches = 3;

#define CHECK(call)                                                      \
  if (cudaError_t status = (call)) {                                     \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(status));        \
    exit(1);                                                             \
  }

// Small fractions keep every sum finite.
template <class T> void* upload(int count) {
  std::mt19937 random(1);
  std::vector<T> host(count);
  for (T& value : host) value = std::is_integral<T>::value ? T(random()) : T(random() % 1024) / 8192;
  void* device;
  CHECK(cudaMalloc(&device, count * sizeof(T)));
  CHECK(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

struct Variant {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  void* out;
  std::vector<float> times;
};

int main() {
  void* floats = upload<float>(kElements + kPadding);
  void* doubles = upload<double>(kElements + kPadding);
  void* keys = upload<unsigned>(kElements + kPadding);
  void* outs[] = {upload<double>(kElements), upload<double>(kElements)};
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));

  std::string paths[2], seed, type;
  int n = kElements, threads, items, count;
  while (std::cin >> paths[0] >> paths[1] >> seed >> type >> threads >> items >> count) {
    void* in = type == "float" ? floats : type == "double" ? doubles : keys;
    Variant variants[2];
    for (int v = 0; v < 2; v++) {
      void* table;
      size_t bytes;
      variants[v].out = outs[v];
      CHECK(cudaLibraryLoadFromFile(&variants[v].library, paths[v].c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
      CHECK(cudaLibraryGetKernel(&variants[v].kernel, variants[v].library, ("kernel" + seed).c_str()));
      CHECK(cudaLibraryGetGlobal(&table, &bytes, variants[v].library, ("table" + seed).c_str()));
      CHECK(cudaMemcpy(table, in, bytes, cudaMemcpyDeviceToDevice));
      // A kernel with many registers has room for fewer threads.
      cudaFuncAttributes attributes;
      CHECK(cudaFuncGetAttributes(&attributes, variants[v].kernel));
      while (threads > attributes.maxThreadsPerBlock) threads /= 2;
    }
    for (int round = 0; round < kRounds; round++) {
      for (Variant& v : variants) {
        void* args[] = {&in, &keys, &v.out, &n, &count};
        for (int launch = -1; launch < kLaunches; launch++) {
          if (launch == 0) CHECK(cudaEventRecord(start));
          CHECK(cudaLaunchKernel(v.kernel, n / threads / items, threads, args, 0, nullptr));
        }
        float ms;
        CHECK(cudaEventRecord(end));
        CHECK(cudaEventSynchronize(end));
        CHECK(cudaEventElapsedTime(&ms, start, end));
        v.times.push_back(1000 * ms / kLaunches);
      }
    }
    char results[2][4096];
    for (int v = 0; v < 2; v++) {
      CHECK(cudaMemcpy(results[v], variants[v].out, sizeof results[v], cudaMemcpyDeviceToHost));
      CHECK(cudaLibraryUnload(variants[v].library));
      std::sort(variants[v].times.begin(), variants[v].times.end());
    }
    if (memcmp(results[0], results[1], sizeof results[0]) != 0) {
      fprintf(stderr, "kernel%s: the two memories give different results\n", seed.c_str());
      return 1;
    }
    printf("%s %.2f %.2f\n", seed.c_str(), variants[0].times[kRounds / 2], variants[1].times[kRounds / 2]);
  }
}
