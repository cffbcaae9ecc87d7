// Launches, and the calls that order work.
#include <stdatomic.h>

#include "calls.h"

enum { KNOWN_KERNELS = 256 };

// Unloading a module frees its kernels' handles for others, and so starts a new generation.
static _Atomic uint64_t generation = 1;
static __thread bool resetting;

struct kernel {
  CUfunction handle;
  uint64_t context, generation, module, name;
};

void forget_kernels(void) { generation++; }

// A launch takes a function, or a library's kernel, which has a function in each context.
static struct kernel look_up(CUfunction handle, uint64_t context, const char *name) {
  CUmodule module = NULL;
  CUfunction function = handle;
  if (nv.cuFuncGetModule(&module, function) && !nv.cuKernelGetFunction(&function, (CUkernel)handle)) nv.cuFuncGetModule(&module, function);
  if (!name && module && nv.reads_graphs) nv.cuFuncGetName(&name, function);
  return (struct kernel){handle, context, generation, (uintptr_t)module, name_of(name)};
}

struct event name_kernel(struct event event, CUfunction handle, const char *name) {
  static __thread void *memory;
  struct kernel spare = {0}, *known = thread_memory(&memory, KNOWN_KERNELS * sizeof *known);
  struct kernel *kernel = known ? &known[(uintptr_t)handle / 16 % (KNOWN_KERNELS - 5)] : &spare;
  if (kernel->handle != handle || kernel->context != event.context || kernel->generation != generation) *kernel = look_up(handle, event.context, name);
  event.module = kernel->module;
  event.object = kernel->name;
  return event;
}

static void launched_in(const struct call *call, CUstream stream) {
  if (captured(call, stream)) return;
  struct event event = name_kernel(on_stream(call, LAUNCH, stream), FIRST(CUfunction, call), call->data->symbolName);
  event.site = program_site(call);
  emit(event);
  note_launch();
}

static void launched(const struct call *call) { launched_in(call, stream_in(call)); }

// A launch's attributes can record an event. It may fire before the kernel ends, and is taken to follow it.
static void launched_ex(const struct call *call) {
  const CUlaunchConfig *config = PARAMS(cuLaunchKernelEx, call)->config;
  CUstream stream = stream_of(call, config->hStream);
  launched_in(call, stream);
  for (const CUlaunchAttribute *attribute = config->attrs; attribute < config->attrs + config->numAttrs; attribute++) {
    CUevent recorded = NULL;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) recorded = attribute->value.programmaticEvent.event;
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) recorded = attribute->value.launchCompletionEvent.event;
    if (attribute->id > CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE) unfollowed(call);
    if (!recorded || is_capturing(stream)) continue;
    struct event mark = on_stream(call, MARK, stream);
    mark.object = (uintptr_t)recorded;
    emit(mark);
  }
}

// report reports a call as the rule's kind, with its first argument. What a graph captures is read from the graph.
static void report(const struct call *call, enum flag flags) {
  CUstream stream = stream_in(call);
  if (call->rule->stream != NONE && is_capturing(stream)) return;
  struct event event = on_stream(call, call->rule->kind, stream);
  event.flags = flags;
  event.object = flags & ASSUMED ? name_of(program_call(call)) : FIRST(uint64_t, call);
  if (event.kind != BARRIER || stream == CU_STREAM_LEGACY) emit(event);
}

static void plain(const struct call *call) { report(call, 0); }

static void assumed(const struct call *call) { report(call, ASSUMED); }

static void waited(const struct call *call) {
  plain(call);
  note_wait();
}

// in_context reports a call whose rule has a context for its second argument, or NONE for all contexts.
static void in_context(const struct call *call) {
  struct event event = {call->rule->kind, .context = argument(call, call->rule->second), .object = FIRST(uint64_t, call)};
  if (!event.context && call->rule->second != NONE) event.context = (uintptr_t)call->data->context;
  emit(event);
  if (event.kind == CONTEXT_DONE) note_wait();
}

static void made_stream(const struct call *call) {
  const cuStreamCreate_params *p = call->data->functionParams;
  emit((struct event){STREAM_MADE, p->Flags & CU_STREAM_NON_BLOCKING ? NON_BLOCKING : 0,
                      .context = (uintptr_t)call->data->context, .stream = (uintptr_t)*p->phStream});
}

// A green context is a share of its device's primary context. Its streams have no context of their own here.
static void made_green_stream(const struct call *call) {
  emit((struct event){STREAM_MADE, NON_BLOCKING, .stream = (uintptr_t)*PARAMS(cuGreenCtxStreamCreate, call)->phStream});
}

static void made_green_context(const struct call *call) {
  CUcontext context = *PARAMS(cuCtxFromGreenCtx, call)->pContext;
  uint32_t device;
  if (nv.cuptiGetDeviceId(context, &device) == CUPTI_SUCCESS) emit((struct event){CONTEXT_SHARED, .status = device, .context = (uintptr_t)context});
  else unfollowed(call);
}

bool is_resetting(void) { return resetting; }

static void before_end(const struct call *call) { flush_kernels(); }

static void before_reset(const struct call *call) {
  resetting = true;
  flush_kernels();
}

static void after_reset(const struct call *call) { resetting = false; }

#define IN_STREAM(name, handler, kind) ON(name, handler, kind, AT(name, hStream), NONE)
#define LAUNCHES(name, handler, stream) ON(name, handler, LAUNCH, stream, AT(name, f))
#define IN_CONTEXT(name, kind, context, event) {#name, NULL, in_context, NULL, kind, NONE, event, context}
#define ASSUMED_WAIT(pattern) {pattern, NULL, assumed, NULL, CONTEXT_DONE, NONE, NONE}

const struct rule order_rules[] = {
    LAUNCHES(cuLaunchKernel, launched, AT(cuLaunchKernel, hStream)),
    LAUNCHES(cuLaunchCooperativeKernel, launched, AT(cuLaunchCooperativeKernel, hStream)),
    LAUNCHES(cuLaunchKernelEx, launched_ex, NONE),
    LAUNCHES(cuLaunch, launched, NONE),
    LAUNCHES(cuLaunchGrid, launched, NONE),
    LAUNCHES(cuLaunchGridAsync, launched, AT(cuLaunchGridAsync, hStream)),

    {"cuStreamCreate", NULL, made_stream},
    {"cuStreamCreateWithPriority", NULL, made_stream},
    {"cuGreenCtxStreamCreate", NULL, made_green_stream},
    {"cuCtxFromGreenCtx", NULL, made_green_context},
    {"cuStreamDestroy_v2", plain, .kind = STREAM_ENDED, .stream = 0, .first = NONE},
    IN_STREAM(cuStreamSynchronize, waited, STREAM_DONE),
    IN_STREAM(cuStreamQuery, plain, STREAM_DONE),
    // CUDA 13 makes this through a driver call that CUPTI 12 does not know.
    ON(cudaDeviceSynchronize_v3020, waited, CONTEXT_DONE, NONE, NONE),
    ON(cuCtxSynchronize, waited, CONTEXT_DONE, NONE, NONE),
    IN_CONTEXT(cuCtxSynchronize_v2, CONTEXT_DONE, AT(cuCtxSynchronize_v2, ctx), NONE),
    IN_CONTEXT(cuMemFree_v2, CONTEXT_DONE, NONE, NONE),
    IN_CONTEXT(cuMemFreeHost, CONTEXT_DONE, NONE, NONE),

    ON(cuEventRecord, plain, MARK, AT(cuEventRecord, hStream), 0),
    ON(cuEventRecordWithFlags, plain, MARK, AT(cuEventRecordWithFlags, hStream), 0),
    IN_CONTEXT(cuCtxRecordEvent, CONTEXT_MARK, AT(cuCtxRecordEvent, hCtx), AT(cuCtxRecordEvent, hEvent)),
    IN_CONTEXT(cuGreenCtxRecordEvent, CONTEXT_MARK, NONE, AT(cuGreenCtxRecordEvent, hEvent)),
    ON(cuStreamWaitEvent, plain, MARK_AWAITED, AT(cuStreamWaitEvent, hStream), AT(cuStreamWaitEvent, hEvent)),
    // All later work of the context waits, as it would if the host had.
    ON(cuCtxWaitEvent, plain, MARK_DONE, NONE, AT(cuCtxWaitEvent, hEvent)),
    ON(cuGreenCtxWaitEvent, plain, MARK_DONE, NONE, AT(cuGreenCtxWaitEvent, hEvent)),
    ON(cuEventSynchronize, waited, MARK_DONE, NONE, 0),
    ON(cuEventQuery, plain, MARK_DONE, NONE, 0),
    ON(cuEventDestroy_v2, plain, MARK_ENDED, NONE, 0),

    IN_STREAM(cuMemAllocAsync, plain, BARRIER),
    IN_STREAM(cuMemAllocFromPoolAsync, plain, BARRIER),
    IN_STREAM(cuMemFreeAsync, plain, BARRIER),
    IN_STREAM(cuMemPrefetchAsync, plain, BARRIER),
    IN_STREAM(cuMemPrefetchAsync_v2, plain, BARRIER),
    IN_STREAM(cuMemPrefetchBatchAsync, plain, BARRIER),
    IN_STREAM(cuMemDiscardBatchAsync, plain, BARRIER),
    IN_STREAM(cuMemDiscardAndPrefetchBatchAsync, plain, BARRIER),
    IN_STREAM(cuMemMapArrayAsync, plain, BARRIER),
    IN_STREAM(cuStreamAttachMemAsync, plain, BARRIER),
    IN_STREAM(cuGraphUpload, plain, BARRIER),

    // Through these, the host or a graphics API can learn that work has ended.
    IN_STREAM(cuLaunchHostFunc, assumed, STREAM_DONE),
    IN_STREAM(cuLaunchHostFunc_v2, assumed, STREAM_DONE),
    IN_STREAM(cuStreamAddCallback, assumed, STREAM_DONE),
    ASSUMED_WAIT("cuSignalExternalSemaphoresAsync"),
    ASSUMED_WAIT("cuGraphicsMapResources"),
    ASSUMED_WAIT("cuGraphicsUnmapResources"),
    ASSUMED_WAIT("cuGL*[Mm]apBufferObject*"),
    ASSUMED_WAIT("cuEGLStream*Frame"),

    {"cudaDeviceReset_v*", before_reset, after_reset, after_reset},
    {"cuDevicePrimaryCtxReset*", before_reset, after_reset, after_reset},
    {"cuDevicePrimaryCtxRelease*", before_end},
    {"cuCtxDestroy*", before_end},
    {NULL},
};
