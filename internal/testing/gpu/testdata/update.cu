// Times the ways to bring a kernel new values, in plain CUDA C++, for each
// program in programs.inc. Prints "PROGRAM STEPS WAY MICROSECONDS" for a step.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <vector>

constexpr int kThreads = 256, kMaxBlocks = 32768, kMaxValues = 8192, kInFlight = 32;

__constant__ float table[kMaxValues];

template <int N>
struct Values {
  float v[N];
};

// With no reads this is an empty kernel. Otherwise it is an element-wise one,
// whose reads are spread over all N values.
template <int N, int Reads, bool Horner>
__device__ __forceinline__ void work(float* data, const float* values) {
  if constexpr (Reads > 0) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = data[i], y = 0;
#pragma unroll
    for (int r = 0; r < Reads; r++) {
      const float value = values[r * N / Reads];
      y = Horner ? y * x + value : fmaxf(y, x - value);
    }
    data[i] = y;
  }
}

template <int N, int Reads, bool Horner>
__global__ void fromSymbol(float* data) { work<N, Reads, Horner>(data, table); }
template <int N, int Reads, bool Horner>
__global__ void fromBuffer(float* data, const float* __restrict__ values) { work<N, Reads, Horner>(data, values); }
template <int N, int Reads, bool Horner>
__global__ void fromParams(float* data, Values<N> values) { work<N, Reads, Horner>(data, values.v); }

static float *data, *buffer, *pinned, fresh[2 * kMaxValues];

struct Way {
  const char* name;
  std::function<void(int)> step;
};

// Each way runs all its steps in a row, as in a program that knows no other.
static double timeStep(const Way& way, int steps) {
  std::vector<double> times(steps == 1 ? 64 : 6);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; i++) way.step(i);
    cudaStreamSynchronize(0);
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / steps;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

template <int N, int Reads, bool Horner>
static void program(int number, int blocks) {
  static Values<N> values;
  int drawn = 0;
  auto draw = [&](float* to) { return memcpy(to, fresh + drawn++ % kMaxValues, sizeof values); };
  auto source = [](int step) { return pinned + step * kMaxValues; };
  auto bySymbol = [&](cudaStream_t stream) { fromSymbol<N, Reads, Horner><<<blocks, kThreads, 0, stream>>>(data); };
  auto byBuffer = [&] { fromBuffer<N, Reads, Horner><<<blocks, kThreads>>>(data, buffer); };
  bySymbol(0);  // loads the kernel, which a capture must not

  cudaGraph_t graph;
  cudaGraphExec_t copying[kInFlight], updated;
  cudaStream_t capture;
  cudaStreamCreate(&capture);
  for (int i = 0; i < kInFlight; i++) {
    cudaStreamBeginCapture(capture, cudaStreamCaptureModeGlobal);
    cudaMemcpyToSymbolAsync(table, source(i), sizeof values, 0, cudaMemcpyHostToDevice, capture);
    bySymbol(capture);
    cudaStreamEndCapture(capture, &graph);
    cudaGraphInstantiate(&copying[i], graph);
  }
  cudaStreamDestroy(capture);
  void* args[] = {&data, &values};
  const cudaKernelNodeParams launch = {(void*)fromParams<N, Reads, Horner>, dim3(blocks), dim3(kThreads), 0, args};
  cudaGraphNode_t node;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
  cudaGraphInstantiate(&updated, graph);

  const Way ways[] = {
      {"by-params", [&](int) { draw(values.v); fromParams<N, Reads, Horner><<<blocks, kThreads>>>(data, values); }},
      {"by-graph-params", [&](int) { draw(values.v); cudaGraphExecKernelNodeSetParams(updated, node, &launch); cudaGraphLaunch(updated, 0); }},
      {"by-buffer", [&](int) { cudaMemcpy(buffer, draw(values.v), sizeof values, cudaMemcpyHostToDevice); byBuffer(); }},
      {"by-buffer-async", [&](int i) { cudaMemcpyAsync(buffer, draw(source(i)), sizeof values, cudaMemcpyHostToDevice); byBuffer(); }},
      {"by-constant", [&](int) { cudaMemcpyToSymbol(table, draw(values.v), sizeof values); bySymbol(0); }},
      {"by-constant-async", [&](int i) { cudaMemcpyToSymbolAsync(table, draw(source(i)), sizeof values); bySymbol(0); }},
      {"by-graph", [&](int i) { draw(source(i)); cudaGraphLaunch(copying[i], 0); }},
  };
  for (int steps : {1, kInFlight}) {
    for (const Way& way : ways) printf("%d %d %s %.2f\n", number, steps, way.name, timeStep(way, steps));
  }
  for (cudaGraphExec_t exec : copying) cudaGraphExecDestroy(exec);
  cudaGraphExecDestroy(updated);
}

int main() {
  for (int i = 0; i < 2 * kMaxValues; i++) fresh[i] = 1.0f / (2 + i);
  cudaMalloc(&data, sizeof(float) * kMaxBlocks * kThreads);
  cudaMemset(data, 0, sizeof(float) * kMaxBlocks * kThreads);
  cudaMalloc(&buffer, sizeof fresh);
  cudaMallocHost(&pinned, kInFlight * sizeof table);
  for (int i = 0; i < 256; i++) cudaMemcpy(buffer, fresh, sizeof fresh, cudaMemcpyHostToDevice);  // warms the stream
#include "programs.inc"
  return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
