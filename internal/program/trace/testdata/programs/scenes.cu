// Ways of using symbols, some right and some wrong. Usage: scenes NAME
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

__constant__ int tag, other, slots[2], taps[8];
__device__ int counter, limit, mailbox, large[1 << 18];
namespace physics {
template <class T> __constant__ T gravity;
}

__global__ void read_tag(int *out) { *out = tag; }
__global__ void read_slot(int *out, int i) { *out = slots[i]; }
__global__ void read_large(int *out) { *out = large[1000]; }
__global__ void read_counter(int *out) { *out = counter; }
__global__ void read_counter_after(int *out) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  *out = counter;
}
__global__ void count_up() { counter += limit; }
__global__ void count_slowly() { for (int i = 0; i < 1000; i++) atomicAdd(&counter, 1), __nanosleep(10000); }
__global__ void await_mail() { while (!*(volatile int *)&mailbox) {} *(volatile int *)&mailbox = 0; }
__global__ void filter(int *out, int n) { for (int i = 0; i < 8; i++) if (i < n) *out += taps[i]; }
template <class T> __global__ void fall(int *out) { *out = physics::gravity<T>; }

static int *out, *pinned;
static cudaStream_t a, b;

static void check(int status, int line) {
  if (status) fprintf(stderr, "status %d in line %d\n", status, line), exit(1);
}
#define CHECK(call) check(call, __LINE__)

static void start() {
  cudaMalloc(&out, sizeof *out);
  cudaMallocHost(&pinned, 2 * sizeof *pinned);
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
}

template <class T> static void *address_of(T &symbol) {
  void *address;
  CHECK(cudaGetSymbolAddress(&address, symbol));
  return address;
}

template <class T> static void set(T &symbol, int value, cudaStream_t s, int offset = 0) {
  // The next line is the write of several races.
  cudaMemcpyToSymbolAsync(symbol, &value, sizeof value, offset, cudaMemcpyHostToDevice, s);  // pipeline threads graph-race changed-node green-race old-launch other-context-wait gets stream-race tag
}

static void step(int value, cudaStream_t s) {
  set(tag, value, s);
  read_tag<<<1, 1, 0, s>>>(out);
}

static cudaGraph_t capture(std::function<void()> work) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
  work();
  CHECK(cudaStreamEndCapture(a, &graph));
  return graph;
}

static cudaGraphExec_t runnable(cudaGraph_t graph) {
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  return exec;
}

static CUcontext new_context() {
  CUcontext context;
#if CUDA_VERSION >= 13000
  CHECK(cuCtxCreate(&context, nullptr, 0, 0));
#else
  CHECK(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

// Every way in which two streams may rightly share a symbol.
static void ordered() {
  cudaEvent_t done;
  cudaEventCreate(&done);
  int value = 0, got;
  std::function<void()> waits[] = {
      [&] { cudaStreamSynchronize(a); },
      [&] { cudaDeviceSynchronize(); },
      [&] { cudaEventRecord(done, a), cudaStreamWaitEvent(b, done); },
      [&] { cudaEventRecord(done, a), cudaEventSynchronize(done); },
      [&] { for (cudaEventRecord(done, a); cudaEventQuery(done);) {} },
      [&] { while (cudaStreamQuery(a)) {} },
      [&] { cudaMemcpyAsync(&got, out, sizeof got, cudaMemcpyDeviceToHost, a); },  // to pageable memory
  };
  for (auto &wait : waits) step(++value, a), wait(), step(++value, b), cudaDeviceSynchronize();

  cudaStream_t blocking, second;
  cudaStreamCreate(&blocking), cudaStreamCreate(&second);
  step(++value, blocking), cudaMemset(out, 0, sizeof *out), step(++value, second), cudaDeviceSynchronize();
  step(++value, blocking), step(++value, 0), step(++value, cudaStreamPerThread), cudaDeviceSynchronize();
  step(++value, a), set(other, 1, b), cudaDeviceSynchronize();
  for (int i = 0; i < 4; i++) {
    set(slots, i, i % 2 ? a : b, i % 2 * sizeof(int));
    read_slot<<<1, 1, 0, i % 2 ? a : b>>>(out, i % 2);
  }
}

// A copy to pinned memory does not wait.
static void pipeline() {
  for (int i = 0; i < 4; i++) {
    step(i, i % 2 ? a : b);
    cudaMemcpyAsync(pinned + i % 2, out, sizeof *out, cudaMemcpyDeviceToHost, i % 2 ? a : b);
  }
}

static void threads() {
  for (int i = 0; i < 2; i++) std::thread([i] { step(i, cudaStreamPerThread); }).join();
}

static void contexts(bool set_both) {
  step(1, a);
  new_context();
  cudaMalloc(&out, sizeof *out);
  if (set_both) set(tag, 1, 0);
  read_tag<<<1, 1>>>(out);  // one-context-set gets unset-in-context tag
}

#if CUDA_VERSION >= 13000
// The wait is for the context that it names, and not for the current one.
static void wait_for_context(bool own) {
  CUcontext primary, second = new_context();
  CHECK(cuCtxPopCurrent(&second));
  CHECK(cuCtxGetCurrent(&primary));
  step(1, a);
  CHECK(cuCtxPushCurrent(own ? second : primary));
  CHECK(cuCtxSynchronize_v2(own ? primary : second));
  CHECK(cuCtxPopCurrent(&second));
  step(2, b);
}

static void batch() {
  void *to = address_of(tag), *from = pinned;
  size_t bytes = sizeof(int), first = 0;
  cudaMemcpyAttributes how = {cudaMemcpySrcAccessOrderStream};
  CHECK(cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &how, &first, 1, a));  // batch gets stream-race tag
  read_tag<<<1, 1, 0, b>>>(out);
}
#endif

static void reset(bool set_again) {
  step(1, a);
  cudaDeviceReset();
  start();
  if (set_again) set(tag, 1, a);
  read_tag<<<1, 1, 0, a>>>(out);  // reset-and-launch gets lost-in-reset tag
}

static void routes() {
  int zero = 0, one = 1, got;
  float g = 9.8f;
  void *address = address_of(other);
  for (int i = 0; i < 3; i++) {
    cudaMemcpyToSymbol(counter, &zero, sizeof zero);  // the kernel changes it, so each is needed
    cudaMemcpyToSymbol(limit, &one, sizeof one);
    count_up<<<1, 1>>>();
    cudaMemcpyFromSymbol(&got, counter, sizeof got);
    cudaMemcpy(address, &one, sizeof one, cudaMemcpyDefault);
    cudaMemcpyToSymbol(physics::gravity<float>, &g, sizeof g);
    cudaMemset(address, 0, sizeof one);
    fall<float><<<1, 1>>>(out);
    cudaMemset(out, i, sizeof *out);
    cudaMemcpyToSymbol(tag, out, sizeof(int), 0, cudaMemcpyDeviceToDevice);
  }
  cudaMemcpyToSymbol(slots, &one, sizeof one, sizeof slots);  // routes gets failed-copy slots
}

// The same value is set again and again, but by code that a graph also captures.
static void captured_copy() {
  auto layer = [] {
    cudaMemcpyToSymbolAsync(tag, pinned, sizeof(int), 0, cudaMemcpyHostToDevice, a);
    read_tag<<<1, 1, 0, a>>>(out);
  };
  for (int i = 0; i < 90; i++) layer();
  CHECK(cudaGraphLaunch(runnable(capture(layer)), a));
}

// Each replay is meant to get the value that an ordinary launch has just used.
static void set_for_replays() {
  auto layer = [] { read_tag<<<1, 1, 0, a>>>(out); };
  set(tag, 0, a);
  cudaGraphExec_t exec = runnable(capture(layer));
  for (int i = 1; i < 4; i++) {
    set(tag, i, a);
    layer();
    CHECK(cudaGraphLaunch(exec, a));
  }
}

static void graph_race() {
  cudaGraph_t parent;
  cudaGraphNode_t node;
  CHECK(cudaGraphCreate(&parent, 0));
  CHECK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, capture([] { read_tag<<<1, 1, 0, a>>>(out); })));
  CHECK(cudaGraphLaunch(runnable(parent), a));
  set(tag, 1, b);
}

// The graph's one node reads tag only after it is changed.
static void changed_node() {
  void *arguments[] = {&out};
  cudaGraphNodeParams params = {cudaGraphNodeTypeKernel};
  params.kernel.func = (void *)read_tag, params.kernel.gridDim = params.kernel.blockDim = dim3(1), params.kernel.kernelParams = arguments;
  cudaGraph_t graph = capture([] { read_counter<<<1, 1, 0, a>>>(out); });
  cudaGraphNode_t node;
  size_t count = 1;
  CHECK(cudaGraphGetNodes(graph, &node, &count));
  cudaGraphExec_t exec = runnable(graph);
  CHECK(cudaGraphExecNodeSetParams(exec, node, &params));
  CHECK(cudaGraphLaunch(exec, a));
  set(tag, 1, b);
}

static void green(bool ordered) {
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx share;
  CUcontext context;
  CUstream stream;
  CUevent done;
  unsigned groups = 1;
  CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16));
  CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
  CHECK(cuGreenCtxCreate(&share, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK(cuGreenCtxStreamCreate(&stream, share, CU_STREAM_NON_BLOCKING, 0));
  CHECK(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
  step(1, stream);
  if (ordered) CHECK(cuGreenCtxRecordEvent(share, done)), CHECK(cuStreamWaitEvent(b, done, 0));
  step(2, b);
  CHECK(cuEventRecord(done, b));
  CHECK(cuGreenCtxWaitEvent(share, done));
  CHECK(cuCtxFromGreenCtx(&context, share));
  CHECK(cuCtxPushCurrent(context));
  read_tag<<<1, 1, 0, stream>>>(out);
  CHECK(cuStreamSynchronize(stream));
  CHECK(cuCtxPopCurrent(&context));
}

static void old_launch() {
  CUfunction function;
  CHECK(cudaGetFuncBySymbol(&function, (void *)read_tag));
  CHECK(cuFuncSetBlockShape(function, 1, 1, 1));
  CHECK(cuParamSetv(function, 0, &out, sizeof out));
  CHECK(cuParamSetSize(function, sizeof out));
  CHECK(cuLaunchGridAsync(function, 1, 1, a));
  set(tag, 1, b);
}

static void rows() {
  CHECK(cudaMemcpy2DAsync(address_of(tag), 4, pinned, 4, 4, 1, cudaMemcpyHostToDevice, a));  // rows gets stream-race tag
  read_tag<<<1, 1, 0, b>>>(out);
}

static void from_array() {
  CUarray array;
  CUDA_ARRAY_DESCRIPTOR shape = {1, 0, CU_AD_FORMAT_SIGNED_INT32, 1};
  CHECK(cuArrayCreate(&array, &shape));
  read_tag<<<1, 1, 0, b>>>(out);
  CHECK(cuMemcpyAtoD((CUdeviceptr)address_of(tag), array, 0, sizeof(int)));  // from-array gets stream-race tag
}

static void large_upload() {
  std::vector<int> host(sizeof large / sizeof(int));
  cudaMemcpyToSymbol(large, host.data(), sizeof large);  // large-upload gets stream-race large
  read_large<<<1, 1, 0, a>>>(out);
}

static void fill_race() {
  cudaMemset(address_of(counter), 0, sizeof(int));  // fill-race gets stream-race counter
  count_slowly<<<1, 1, 0, a>>>();
}

static void read_back_race() {
  int got;
  count_up<<<1, 1, 0, a>>>();  // read-back-race gets stream-race counter
  cudaMemcpyFromSymbol(&got, counter, sizeof got);
}

static void kernel_race() {
  count_up<<<1, 1, 0, a>>>();  // kernel-race gets stream-race counter
  read_counter<<<1, 1, 0, b>>>(out);
}

// The host watches a kernel's progress, and signals to another.
static void signals() {
  count_slowly<<<1, 1, 0, a>>>();
  for (*pinned = 0; *pinned < 1000; cudaStreamSynchronize(b)) cudaMemcpyFromSymbolAsync(pinned, counter, sizeof(int), 0, cudaMemcpyDeviceToHost, b);
  address_of(mailbox);
  for (int i = 0; i < 5; i++) await_mail<<<1, 1, 0, a>>>(), set(mailbox, 1, b), cudaDeviceSynchronize();
}

// The streams are ordered through a word of memory.
static void wait_for_value() {
  *pinned = 0;
  step(1, a);
  CHECK(cuStreamWriteValue32(a, (CUdeviceptr)pinned, 1, 0));
  CHECK(cuStreamWaitValue32(b, (CUdeviceptr)pinned, 1, CU_STREAM_WAIT_VALUE_EQ));
  step(2, b);
}

// The launch itself records the event.
static void launch_event() {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticEvent};
  CHECK(cudaEventCreateWithFlags(&attribute.val.programmaticEvent.event, cudaEventDisableTiming));
  cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, a, &attribute, 1};
  CHECK(cudaLaunchKernelEx(&config, count_up));
  CHECK(cudaStreamWaitEvent(b, attribute.val.programmaticEvent.event));
  read_counter_after<<<1, 1, 0, b>>>(out);
}

static void few_taps() {
  int three[3] = {1, 2, 3};
  cudaMemcpyToSymbol(taps, three, sizeof three);
  filter<<<1, 1>>>(out, 3);
}

static void fault() {
  read_tag<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
  exit(0);
}

int main(int argc, char **argv) {
  std::map<std::string, std::function<void()>> scenes = {
      {"ordered", ordered},
      {"pipeline", pipeline},
      {"threads", threads},
      {"one-context-set", [] { contexts(false); }},
      {"both-contexts-set", [] { contexts(true); }},
#if CUDA_VERSION >= 13000
      {"own-context-wait", [] { wait_for_context(true); }},
      {"other-context-wait", [] { wait_for_context(false); }},
      {"batch", batch},
#endif
      {"reset-and-launch", [] { reset(false); }},
      {"reset-and-set", [] { reset(true); }},
      {"routes", routes},
      {"captured-copy", captured_copy},
      {"set-for-replays", set_for_replays},
      {"graph-race", graph_race},
      {"changed-node", changed_node},
      {"green-ordered", [] { green(true); }},
      {"green-race", [] { green(false); }},
      {"old-launch", old_launch},
      {"rows", rows},
      {"from-array", from_array},
      {"large-upload", large_upload},
      {"fill-race", fill_race},
      {"read-back-race", read_back_race},
      {"kernel-race", kernel_race},
      {"signals", signals},
      {"wait-for-value", wait_for_value},
      {"launch-event", launch_event},
      {"few-taps", few_taps},
      {"fault", fault},
  };
  if (argc < 2 || !scenes.count(argv[1])) return 2;
  start();
  scenes[argv[1]]();
  return cudaDeviceSynchronize() != cudaSuccess;
}
