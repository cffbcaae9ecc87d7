// Each file that includes this gets its own copy of every variable.
#include <cuda/std/utility>

// One file counts on the other's copy of these.
static __constant__ float both_read[4];
static __constant__ float set_elsewhere[4];
namespace config {
static __device__ bool verbose;
}
namespace {
__constant__ int hidden[4];
}
template <class T, int N> static __constant__ T templated[N];
static __device__ int produced[4];
static __device__ int counted;
static __managed__ int spare_before, managed, spare_after;

// These are harmless.
static __constant__ float each_sets[4];
static __constant__ float one_uses[4];
static __constant__ float never_set[4];
static __device__ int each_counts;
static __constant__ const int table[4] = {1, 2, 3, 4};
static __device__ constexpr int constant_table[4] = {1, 2, 3, 4};
static __device__ int mutable_table[4] = {1, 2, 3, 4};
static __constant__ float set_by_pointer[4];

// The host may set this, or only read it.
static __constant__ float has_default[4] = {1, 1, 1, 1};

static __device__ float harmless(int i) {
  atomicAdd(&each_counts, 1);
  return each_sets[i] + never_set[i] + table[i] + constant_table[i] + mutable_table[i] + set_by_pointer[i] + has_default[i];
}
