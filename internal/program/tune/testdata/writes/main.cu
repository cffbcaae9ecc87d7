// Kernels write every table here but those named read_*. Most are never launched.
struct Model {
  float weights[64];
  __device__ void add(int i) { weights[i] += 1; }
};
struct View {
  float* data;
};

__device__ float by_macro[64], by_reference[64], by_call[64], by_choice[64], through_memory[64], through_an_initialiser[64], through_the_host[64];
__device__ Model by_member, by_method;
__device__ float read_plainly[64];
__device__ View read_for_its_pointer;
__device__ const float read_as_const[4] = {1, 2, 3, 4};
static __device__ float* const volatile read_alias = through_an_initialiser;

#define SET(table, i) table[i] = 1
__device__ void update(float* w, float g) { atomicAdd(w + threadIdx.x, g); }
__device__ __noinline__ void put(float* to) { *to = 2; }

__global__ void write(float* out, float** slot, int i) {
  SET(by_macro, i);
  auto& chosen = by_reference[i];
  chosen = 3;
  update(by_member.weights, 1);
  by_method.add(i);
  put(by_call + i);
  put(out);
  (i > 5 ? by_choice : out)[i] = 4;
  *slot = through_memory;
  read_alias[i] = 5;
}

__global__ void write_later(float** slot, float* table) { **slot = *table = 6; }

__global__ void read(int i) {
  float* element = &read_for_its_pointer.data[i];
  *element = read_plainly[i] + read_as_const[i] + through_the_host[i];
}

int main(int argc, char**) {
  read<<<1, 1>>>(0);
  void* address;
  if (argc > 9 && cudaGetSymbolAddress(&address, through_the_host) == cudaSuccess) write_later<<<1, 1>>>(nullptr, (float*)address);
}
