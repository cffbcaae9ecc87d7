// A crash, and loops that show what tracing costs. Usage: scenes NAME [COUNT]
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

__constant__ int tag;
__constant__ char page[4096];

__global__ void read_tag(int *out) { *out = tag; }

static int *out, count;
static cudaStream_t a;

static void start() {
  cudaMalloc(&out, sizeof *out);
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
}

template <class T> static void set(T &symbol, int value, cudaStream_t s) {
  cudaMemcpyToSymbolAsync(symbol, &value, sizeof value, 0, cudaMemcpyHostToDevice, s);
}

static void step(int value, cudaStream_t s) {
  set(tag, value, s);
  read_tag<<<1, 1, 0, s>>>(out);
}

static void crash() {
  start();
  for (int i = 0; i < 5; i++) step(1, a);
  cudaDeviceSynchronize();
  step(1, a);
  abort();
}

// Prints the median time of a copy in nanoseconds, and the most memory held in KiB.
template <class Copy> static void repeat(Copy copy) {
  constexpr int kBlock = 1000;
  start();
  std::vector<double> times;
  for (int done = 0; done < count; done += kBlock) {
    auto before = std::chrono::steady_clock::now();
    for (int i = 0; i < kBlock; i++) copy(i);
    times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - before).count() / kBlock);
    cudaDeviceSynchronize();
  }
  std::sort(times.begin(), times.end());
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%.0f %ld\n", times[times.size() / 2], usage.ru_maxrss);
}

int main(int argc, char **argv) {
  static int host[sizeof page / sizeof(int)];
  std::map<std::string, std::function<void()>> scenes = {
      {"crash", crash},
      {"copies", [] { repeat([](int i) { cudaMemcpyToSymbol(tag, &i, sizeof i); }); }},
      {"async-copies", [] { repeat([](int i) { set(tag, i, a); }); }},
      {"unchanged-copies", [] { repeat([](int) { set(tag, 1, a); }); }},
      {"page-copies", [] { repeat([](int i) { host[0] = i, cudaMemcpyToSymbol(page, host, sizeof page); }); }},
      {"launches", [] { repeat([](int) { read_tag<<<1, 1, 0, a>>>(out); }); }},
  };
  if (argc < 2 || !scenes.count(argv[1])) return 2;
  count = argc > 2 ? atoi(argv[2]) : 1000;
  scenes[argv[1]]();
  return cudaDeviceSynchronize() != cudaSuccess;
}
