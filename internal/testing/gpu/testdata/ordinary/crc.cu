// The CRC-32 of a 16-byte record for each thread: by nibbles from a table of 64
// bytes, or by bytes from one of 1 KiB.
__constant__ unsigned remainders[256];

__global__ void crc32(float* out, const uint4* records, int bits) {
  int id = blockIdx.x * kThreads + threadIdx.x;
  uint4 record = records[id];
  unsigned crc = ~0u, words[] = {record.x, record.y, record.z, record.w};
  for (unsigned word : words) {
    crc ^= word;
    for (int done = 0; done < 32; done += bits) crc = remainders[crc & ((1 << bits) - 1)] ^ (crc >> bits);
  }
  out[id] = ~crc;
}

int run(int bytes) {
  if (bytes != 64 && bytes != 1024) return 2;
  int bits = bytes == 64 ? 4 : 8;
  unsigned table[256];
  for (unsigned i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < bits; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320u : 0);
  }
  check(cudaMemcpyToSymbol(remainders, table, sizeof table));
  auto records = reinterpret_cast<uint4*>(on_device(noise(4 * kElements)));
  return report([=](float* out) { crc32<<<kBlocks, kThreads>>>(out, records, bits); });
}
