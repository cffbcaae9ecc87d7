// What the ordinary programs share: their input, and the timing of their kernel.
#pragma once
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kBlocks = 2112, kThreads = 256, kElements = kBlocks * kThreads;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
  }
}

// n numbers from 0 to 1, the same in every call.
inline std::vector<float> noise(int n) {
  std::vector<float> values(n);
  unsigned state = n;
  for (float& v : values) v = ((state = state * 1664525u + 1013904223u) >> 8) * 0x1p-24f;
  return values;
}

inline float* on_device(const std::vector<float>& values) {
  float* p;
  check(cudaMalloc(&p, values.size() * sizeof(float)));
  check(cudaMemcpy(p, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return p;
}

template <typename Table>
void fill(Table& symbol) {
  check(cudaMemcpyToSymbol(symbol, noise(sizeof symbol / sizeof(float)).data(), sizeof symbol));
}

// Prints the median time of launch(out) in microseconds, and the sum of its results.
template <typename Launch>
int report(Launch launch) {
  constexpr int kBatches = 7, kLaunches = 10;
  std::vector<float> results(kElements), times(kBatches);
  float* out = on_device(results);
  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  for (float& ms : times) {
    launch(out);
    check(cudaEventRecord(start));
    for (int i = 0; i < kLaunches; i++) launch(out);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&ms, start, end));
  }
  check(cudaGetLastError());
  check(cudaMemcpy(results.data(), out, kElements * sizeof(float), cudaMemcpyDeviceToHost));
  std::sort(times.begin(), times.end());
  double sum = 0;
  for (float v : results) sum += v;
  printf("%g %.9g\n", times[kBatches / 2] * 1000 / kLaunches, sum);
  return 0;
}
