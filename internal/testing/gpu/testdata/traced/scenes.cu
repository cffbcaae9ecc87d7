// Ways of using symbols, some right and some wrong. Usage: scenes NAME [COUNT]
#include <cuda.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

__constant__ int tag, other, slots[2];
__constant__ char page[4096];
__device__ int counter, limit;
namespace physics {
template <class T> __constant__ T gravity;
}

__global__ void read_tag(int *out) { *out = tag; }
__global__ void read_slot(int *out, int i) { *out = slots[i]; }
__global__ void count_up(int *out) { counter += limit; }
template <class T> __global__ void fall(int *out) { *out = physics::gravity<T>; }

static int *out, *pinned, count;
static cudaStream_t a, b;

static void start() {
  cudaMalloc(&out, sizeof *out);
  cudaMallocHost(&pinned, 2 * sizeof *pinned);
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
}

template <class T> static void set(T &symbol, int value, cudaStream_t s, int offset = 0) {
  cudaMemcpyToSymbolAsync(symbol, &value, sizeof value, offset, cudaMemcpyHostToDevice, s);
}

static void step(int value, cudaStream_t s) {
  set(tag, value, s);
  read_tag<<<1, 1, 0, s>>>(out);
}

// Every way in which two streams may rightly share a symbol.
static void ordered() {
  start();
  cudaEvent_t done;
  cudaEventCreate(&done);
  int value = 0, got;
  std::function<void()> waits[] = {
      [&] { cudaStreamSynchronize(a); },
      [&] { cudaDeviceSynchronize(); },
      [&] { cudaEventRecord(done, a), cudaStreamWaitEvent(b, done); },
      [&] { cudaEventRecord(done, a), cudaEventSynchronize(done); },
      [&] { for (cudaEventRecord(done, a); cudaEventQuery(done);) {} },
      [&] { while (cudaStreamQuery(a)) {} },
      [&] { cudaMemcpyAsync(&got, out, sizeof got, cudaMemcpyDeviceToHost, a); },  // to pageable memory
  };
  for (auto &wait : waits) step(++value, a), wait(), step(++value, b), cudaDeviceSynchronize();

  cudaStream_t blocking, second;
  cudaStreamCreate(&blocking), cudaStreamCreate(&second);
  step(++value, blocking), cudaMemset(out, 0, sizeof *out), step(++value, second), cudaDeviceSynchronize();
  step(++value, blocking), step(++value, 0), step(++value, cudaStreamPerThread), cudaDeviceSynchronize();
  step(++value, a), set(other, 1, b), cudaDeviceSynchronize();
  for (int i = 0; i < 4; i++) {
    set(slots, i, i % 2 ? a : b, i % 2 * sizeof(int));
    read_slot<<<1, 1, 0, i % 2 ? a : b>>>(out, i % 2);
  }
}

// A copy to pinned memory does not wait.
static void pipeline() {
  start();
  for (int i = 0; i < 4; i++) {
    step(i, i % 2 ? a : b);
    cudaMemcpyAsync(pinned + i % 2, out, sizeof *out, cudaMemcpyDeviceToHost, i % 2 ? a : b);
  }
}

static void threads() {
  start();
  for (int i = 0; i < 2; i++) std::thread([i] { step(i, cudaStreamPerThread); }).join();
}

static void contexts(bool set_both) {
  start();
  step(1, a);
  CUcontext second;
#if CUDA_VERSION >= 13000
  cuCtxCreate(&second, nullptr, 0, 0);
#else
  cuCtxCreate(&second, 0, 0);
#endif
  cudaMalloc(&out, sizeof *out);
  if (set_both) set(tag, 1, 0);
  read_tag<<<1, 1>>>(out);
}

static void reset(bool set_again) {
  start();
  step(1, a);
  cudaDeviceReset();
  start();
  if (set_again) set(tag, 1, a);
  read_tag<<<1, 1, 0, a>>>(out);
}

static void routes() {
  start();
  int zero = 0, one = 1, got;
  float g = 9.8f;
  void *address;
  cudaGetSymbolAddress(&address, other);
  for (int i = 0; i < 3; i++) {
    cudaMemcpyToSymbol(counter, &zero, sizeof zero);  // the kernel changes it, so each is needed
    cudaMemcpyToSymbol(limit, &one, sizeof one);
    count_up<<<1, 1>>>(out);
    cudaMemcpyFromSymbol(&got, counter, sizeof got);
    cudaMemcpy(address, &one, sizeof one, cudaMemcpyDefault);
    cudaMemcpyToSymbol(physics::gravity<float>, &g, sizeof g);
    cudaMemset(address, 0, sizeof one);
    fall<float><<<1, 1>>>(out);
    cudaMemcpyToSymbol(tag, out, sizeof(int), 0, cudaMemcpyDeviceToDevice);
  }
  cudaMemcpyToSymbol(slots, &one, sizeof one, sizeof slots);  // past its end
}

static void graph() {
  start();
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  cudaMemcpyToSymbolAsync(tag, pinned, sizeof(int), 0, cudaMemcpyHostToDevice, a);
  read_tag<<<1, 1, 0, a>>>(out);
  if (cudaStreamEndCapture(a, &graph) || cudaGraphInstantiateWithFlags(&runnable, graph, 0)) exit(1);
  for (int i = 0; i < 3; i++) step(7, a), cudaGraphLaunch(runnable, a);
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
      {"ordered", ordered},
      {"pipeline", pipeline},
      {"threads", threads},
      {"one-context-set", [] { contexts(false); }},
      {"both-contexts-set", [] { contexts(true); }},
      {"reset", [] { reset(false); }},
      {"reset-and-set", [] { reset(true); }},
      {"routes", routes},
      {"graph", graph},
      {"crash", crash},
      {"copies", [] { repeat([](int i) { cudaMemcpyToSymbol(tag, &i, sizeof i); }); }},
      {"async-copies", [] { repeat([](int i) { set(tag, i, a); }); }},
      {"page-copies", [] { repeat([](int i) { host[0] = i, cudaMemcpyToSymbol(page, host, sizeof page); }); }},
      {"launches", [] { repeat([](int) { read_tag<<<1, 1, 0, a>>>(out); }); }},
  };
  if (argc < 2 || !scenes.count(argv[1])) return 2;
  count = argc > 2 ? atoi(argv[2]) : 1000;
  scenes[argv[1]]();
  return cudaDeviceSynchronize() != cudaSuccess;
}
