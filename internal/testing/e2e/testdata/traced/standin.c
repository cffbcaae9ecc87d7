// A driver, a CUPTI and the scenes of program.c in one library, for testing the injected
// tracer with no GPU. It makes the callbacks that an H100's were seen to make.
#define _GNU_SOURCE
#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc lend;
static CUpti_BuffersCallbackCompleteFunc take_back;
static _Atomic int unflushed;
// The variable's bytes. Its section and its name make this library pass for its cubin too.
__attribute__((section(".nv.constant3"))) char on_device[256] __asm__("_ZN6filter4tapsE");

// Its own numbering shows that the tracer goes by name.
enum { TO_SYMBOL = 1, GET_GLOBAL, COPY, LAUNCH, DOWNLOAD, ALLOCATE, UNKNOWN_COPY, CALLS };
static const char *names[] = {"", "cudaMemcpyToSymbol_v3020", "cuLibraryGetGlobal", "cuMemcpyHtoD_v2", "cuLaunchKernel",
                              "cuMemcpyDtoH_v2", "cuMemAllocManaged", "cuMemcpyOfTheFuture"};
static char enabled[CALLS];

static CUpti_CallbackDomain domain_of(uint32_t id) { return id == TO_SYMBOL ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
  if (getenv("STANDIN_PROFILED")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber = callback;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
  if (id >= CALLS || domain != domain_of(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names[id];
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain != CUPTI_CB_DOMAIN_RESOURCE) enabled[id] = on;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request, CUpti_BuffersCallbackCompleteFunc complete) {
  lend = request, take_back = complete;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  for (; unflushed > 0; unflushed--) {
    uint8_t *buffer;
    size_t size, most;
    lend(&buffer, &size, &most);
    CUpti_ActivityKernel9 record = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = 1000, .end = 3500, .name = "_Z4blurPf"};
    memcpy(buffer, &record, sizeof record);
    take_back(NULL, 0, buffer, size, sizeof record);
  }
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid, CUpti_Activity **record) {
  if (*record) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = (CUpti_Activity *)buffer;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult result, const char **text) { return *text = "refused", CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return CUPTI_SUCCESS; }
CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *id) { return CUPTI_ERROR_UNKNOWN; }
CUresult cuDriverGetVersion(int *version) { return *version = getenv("STANDIN_OLD_DRIVER") ? 11080 : 12090, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { return CUDA_ERROR_UNKNOWN; }
// The device's memory is at low addresses, which the host cannot read.
CUresult cuPointerGetAttributes(unsigned n, CUpointer_attribute *which, void **data, CUdeviceptr address) {
  *(unsigned *)*data = *which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && address >> 24 == 7 ? CU_MEMORYTYPE_DEVICE : 0;
  return CUDA_SUCCESS;
}
CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *bytes, CUlibrary library, const char *name) { return CUDA_ERROR_UNKNOWN; }
CUresult cuStreamSynchronize(CUstream stream) { return CUDA_SUCCESS; }
CUptiResult cuptiGetTimestamp(uint64_t *stamp) { return CUPTI_ERROR_UNKNOWN; }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) { return CUDA_ERROR_UNKNOWN; }
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) { return CUDA_ERROR_UNKNOWN; }
CUresult cuFuncGetModule(CUmodule *module, CUfunction function) { return *module = (CUmodule)0x2000, CUDA_SUCCESS; }
CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library) { return *module = (CUmodule)0x3000, CUDA_SUCCESS; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) { return CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) { return *memory = malloc(bytes), CUDA_SUCCESS; }
CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr to, cuuint32_t value, unsigned flags) { return *(cuuint32_t *)to = value, CUDA_SUCCESS; }
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) { return memcpy(to, on_device, bytes), CUDA_SUCCESS; }
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) { return CUDA_ERROR_UNKNOWN; }
CUresult cuCtxSynchronize(void) { return CUDA_ERROR_UNKNOWN; }
CUresult cuCtxPushCurrent(CUcontext context) { return CUDA_ERROR_UNKNOWN; }
CUresult cuCtxPopCurrent(CUcontext *context) { return CUDA_ERROR_UNKNOWN; }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) { return CUDA_ERROR_UNKNOWN; }
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) { return CUDA_ERROR_UNKNOWN; }
CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary library, const char *name) { return CUDA_ERROR_UNKNOWN; }

static void report(uint32_t id, CUpti_ApiCallbackSite site, const void *params, int result) {
  CUpti_CallbackData data = {site, names[id], params, &result, "_Z4blurPf", (CUcontext)0x1000};
  if (enabled[id]) subscriber(NULL, domain_of(id), id, &data);
}

static void call(uint32_t id, const void *params) {
  report(id, CUPTI_API_ENTER, params, 0);
  report(id, CUPTI_API_EXIT, params, 0);
}

char taps[256];  // the shadow
static CUdeviceptr address = 0x7000000;

static void start(void) {
  void *tracer = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  ((int (*)(void))dlsym(tracer, "InitializeInjection"))();
}

static void load(void) {
  static char cubin[1 << 20];
  Dl_info self;
  dladdr(on_device, &self);
  CUpti_ModuleResourceData module = {1, fread(cubin, 1, sizeof cubin, fopen(self.dli_fname, "r")), cubin};
  subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &(CUpti_ResourceData){(CUcontext)0x1000, .resourceDescriptor = &module});
  size_t bytes = sizeof taps;
  call(GET_GLOBAL, &(cuLibraryGetGlobal_params){&address, &bytes, NULL, "_ZN6filter4tapsE"});
}

void to_symbol(const void *from, size_t bytes) {
  static pthread_once_t loaded = PTHREAD_ONCE_INIT;
  cudaMemcpyToSymbol_v3020_params params = {taps, from, bytes};
  report(TO_SYMBOL, CUPTI_API_ENTER, &params, 0);
  if (subscriber) pthread_once(&loaded, load);
  if (bytes <= sizeof taps) {
    cuMemcpyHtoD_v2_params copy = {address, from, bytes};
    report(COPY, CUPTI_API_ENTER, &copy, 0);
    if ((uintptr_t)from >> 24 != 7) memcpy(on_device, from, bytes);
    report(COPY, CUPTI_API_EXIT, &copy, 0);
  }
  report(TO_SYMBOL, CUPTI_API_EXIT, &params, bytes <= sizeof taps ? cudaSuccess : cudaErrorInvalidValue);
}

static long count;
static const char *secret;
static int overwrites;  // whether something changes the variable unseen

static void *copy_often(void *unused) {
  for (long i = 0; i < count; i++) {
    to_symbol(secret, 24);
    if (overwrites) on_device[0]++;
  }
  return NULL;
}

static void get_results(void) {
  static char managed[] = "before";
  CUdeviceptr at = (CUdeviceptr)managed;
  call(ALLOCATE, &(cuMemAllocManaged_params){&at, 6});
  call(DOWNLOAD, &(cuMemcpyDtoH_v2_params){"early", address, 5});
  call(LAUNCH, &(cuLaunchKernel_params){0});
  for (int i = 0; i < 2; i++) call(DOWNLOAD, &(cuMemcpyDtoH_v2_params){"result", address, 6});
  call(DOWNLOAD, &(cuMemcpyDtoH_v2_params){(void *)address + 512, address, 6});  // it stays on the device
  call(UNKNOWN_COPY, NULL);
  report(LAUNCH, CUPTI_API_EXIT, &(cuLaunchKernel_params){0}, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  strcpy(managed, "latest");
}

static void leave(int signal) { _exit(signal == SIGTERM ? 42 : 43); }

int play(int argc, char **argv, const char *data) {
  secret = data;
  const char *scene = argv[1];
  count = argc > 2 ? atol(argv[2]) : 10;
  overwrites = !strcmp(scene, "overwritten");
  start();
  if (!strcmp(scene, "threads")) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, copy_often, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  }
  if (!strcmp(scene, "each-byte")) {  // a change to any one byte is a change
    for (size_t bytes = 1; bytes <= sizeof taps; bytes += 51)
      for (size_t i = 0; i < bytes; i++) taps[i]++, to_symbol(taps, bytes);
    return 0;
  }
  if (!strcmp(scene, "results")) return get_results(), 0;
  if (!strcmp(scene, "device-source")) to_symbol((void *)address + 512, 4);
  copy_often(NULL);
  call(COPY, &(cuMemcpyHtoD_v2_params){address + sizeof taps, NULL, 1 << 30});  // no symbol's, and so never read
  call(LAUNCH, &(cuLaunchKernel_params){0});
  if (!strcmp(scene, "kill")) raise(SIGKILL);
  unflushed++;
  if (!strcmp(scene, "future")) call(UNKNOWN_COPY, NULL);
  if (!strcmp(scene, "fork") && fork() == 0) exit(0);
  if (!strcmp(scene, "wait")) {
    signal(SIGTERM, leave), signal(SIGINT, leave);
    printf("%s\n", getenv("GPUBENCH_TRACE_DIR")), fflush(stdout);
    for (;;) pause();
  }
  wait(NULL);
  if (!strcmp(scene, "memory")) {
    char line[256];
    long kib;
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
      if (sscanf(line, "VmHWM: %ld", &kib) == 1) printf("%ld\n", kib);
  }
  return 0;
}
