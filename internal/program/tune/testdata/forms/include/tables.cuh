#pragma once
#define TABLE static __constant__

namespace filter {
template <class T>
__constant__ T taps[8];
namespace {
__device__ __constant__ float gain = 2;
}
}  // namespace filter

TABLE int aliased[4];
extern __constant__ int elsewhere[4];
