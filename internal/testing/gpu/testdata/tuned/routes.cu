// Brings the numbers 1 to 64 back from the device by one of CUDA's routes. Usage: routes ROUTE
#include <cstdlib>
#include <cstring>
#include <string>

constexpr int n = 64, bytes = n * sizeof(int);
__device__ int variable[n];
#ifdef MANAGED_VARIABLE
__managed__ int managed_variable[n];
#endif

// It is slow, so that a copy which is looked at too early has nothing yet.
__global__ void count(int* out) {
  for (long long start = clock64(); clock64() - start < 20000000;) {}
  out[threadIdx.x] = variable[threadIdx.x] = threadIdx.x + 1;
}

int main(int argc, char** argv) {
  std::string route = argv[1];
  int *device, *pinned, *pageable = (int*)calloc(4, bytes);
  cudaStream_t stream;
  cudaMalloc(&device, bytes);
  cudaMallocHost(&pinned, bytes);
  cudaStreamCreate(&stream);
  if (route == "per-thread") stream = cudaStreamPerThread;

  int* out = device;
  if (route.find("managed") == 0) cudaMallocManaged(&out, bytes);
  if (route == "mapped") out = pinned;
  if (route == "registered") {
    cudaHostRegister(pageable, bytes, cudaHostRegisterMapped);
    cudaHostGetDevicePointer(&out, pageable, 0);
  }
#ifdef MANAGED_VARIABLE
  out = managed_variable;
#endif
  bool graph = route.find("graph") == 0;
  if (graph) cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  count<<<1, n, 0, stream>>>(out);

  if (route == "plain") cudaMemcpy(pageable, device, bytes, cudaMemcpyDeviceToHost);
  if (route == "default") cudaMemcpy(pageable, device, bytes, cudaMemcpyDefault);
  if (route == "symbol") cudaMemcpyFromSymbol(pageable, variable, bytes);
  if (route == "async" || route == "graph-pageable") cudaMemcpyAsync(pageable, device, bytes, cudaMemcpyDeviceToHost, stream);
  if (route == "pinned" || route == "per-thread" || route == "graph") cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDeviceToHost, stream);
  if (route == "rows") cudaMemcpy2D(pageable, 48, device, 32, 32, 8, cudaMemcpyDeviceToHost);
  if (route == "volume") {
    cudaMemcpy3DParms p = {};
    p.srcPtr = make_cudaPitchedPtr(device, 16, 16, 4);
    p.dstPtr = make_cudaPitchedPtr(pageable, 24, 24, 6);
    p.dstPos = make_cudaPos(4, 1, 1);
    p.extent = make_cudaExtent(16, 4, 4);
    p.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3DAsync(&p, stream);
  }
  if (route == "array") {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaMallocArray(&array, &format, 8, 8);
    cudaMemcpy2DToArray(array, 0, 0, device, 32, 32, 8, cudaMemcpyDeviceToDevice);
    cudaMemcpy2DFromArray(pageable, 32, array, 0, 0, 32, 8, cudaMemcpyDeviceToHost);
  }
  if (graph) {
    cudaGraph_t captured;
    cudaGraphExec_t runnable;
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&runnable, captured, 0);
    cudaGraphLaunch(runnable, stream);
  }
  cudaStreamSynchronize(stream);

  if (route == "pinned" || route == "per-thread") memset(pinned, 0, bytes);
  if (route == "managed-freed") cudaFree(out);
  if (route == "managed-reset") cudaDeviceReset();
  return cudaGetErrorString(cudaGetLastError()) == nullptr;
}
