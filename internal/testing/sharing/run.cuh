// What every file of a generated program uses. The functions are static, since each library has its own runtime.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#define CHECK(...) check((__VA_ARGS__), __FILE__, __LINE__)

static void check(cudaError_t status, const char* file, int line) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorName(status));
  exit(3);
}

struct Settings {
  unsigned rows, columns, weights[4];
};

struct Run;
using Task = void (*)(Run&);

// Run holds all that a program uses besides its symbols. Only the executable calls its methods.
struct Run {
  static constexpr int words = 2048, max_handles = 128;

  bool broken;
  // Word i of each source is i.
  unsigned *pageable, *pinned, *device;
  unsigned* staged;
  // Each result is written to one of these, and stays zero in the others.
  unsigned *pageable_results, *pinned_results, *device_results;
  cudaStream_t blocking[2], non_blocking[3];
  cudaEvent_t events[max_handles];
  cudaGraphExec_t graphs[max_handles];
  // These are the graph that is being built, and its nodes.
  cudaGraph_t graph;
  cudaGraphNode_t nodes[max_handles];
  int node_count;

  void open();
  void reset();
  void verify(int first, std::initializer_list<unsigned> expected);

  void on(int worker, Task task);
  void join(int worker);
  void lock();
  void unlock();

  void linger(cudaStream_t stream);
  void stage(cudaStream_t stream, int where, unsigned first_value, int count);
  void download_a_word();

  cudaEvent_t event(int id);
  void follow(cudaStream_t stream, cudaStream_t other, int id);
  void record_by_node(cudaStream_t stream, int id);
  void wait_by_node(cudaStream_t stream, int id);
  void record_context(int id);

  void begin_graph();
  void add_edge(int from, int to);
  void instantiate(int id);
  void end_capture(cudaStream_t stream, int id);
};

template <class T>
static char* address_of(const T& symbol) {
  void* address;
  CHECK(cudaGetSymbolAddress(&address, symbol));
  return static_cast<char*>(address);
}

static cudaError_t add_memset(Run& r, void* address, unsigned byte, size_t bytes) {
  cudaMemsetParams parameters = {};
  parameters.dst = address;
  parameters.value = byte;
  parameters.elementSize = 1;
  parameters.width = bytes;
  parameters.height = 1;
  return cudaGraphAddMemsetNode(&r.nodes[r.node_count++], r.graph, nullptr, 0, &parameters);
}

static cudaError_t add_kernel(Run& r, void (*kernel)(unsigned*, unsigned), unsigned* out, unsigned n) {
  void* arguments[] = {&out, &n};
  cudaKernelNodeParams parameters = {};
  parameters.func = reinterpret_cast<void*>(kernel);
  parameters.gridDim = parameters.blockDim = dim3(1);
  parameters.kernelParams = arguments;
  return cudaGraphAddKernelNode(&r.nodes[r.node_count++], r.graph, nullptr, 0, &parameters);
}
