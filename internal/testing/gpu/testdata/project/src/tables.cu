#include "tables.cuh"

namespace cipher {
__constant__ unsigned box[256];

void fill() {
  unsigned host[256];
  for (unsigned i = 0; i < 256; i++) host[i] = (i * 167 + 13) % 256;
  cudaMemcpyToSymbol(box, host, sizeof host);
}
}
