// Builds PROGRAM as it is written and with __device__ for __constant__, and runs
// both for each argument: a size of its table in bytes.
#include "timed.cuh"

namespace in_constant {
#include PROGRAM
}

#undef __constant__
#define __constant__ __device__
namespace in_global {
#include PROGRAM
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    if (in_constant::run(atoi(argv[i])) || in_global::run(atoi(argv[i]))) return 2;
  }
}
