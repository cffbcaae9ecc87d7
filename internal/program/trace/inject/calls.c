// The runtime does its work through the driver, so the driver's calls show what
// every kind of program does. The runtime's symbol calls add only their own time
// and failures.
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

static __thread struct {
  uint64_t start, own_stream;
  uint16_t set_up;  // the flags for what a symbol call had to do first
  bool resetting;
  // In a symbol call of the runtime, events wait here for its end.
  bool in_symbol_call;
  struct event held[2];
  int holding;
  uint64_t looked_up;
} thread;

static atomic_bool ever_captured;

static uint64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000ull + t.tv_nsec;
}

uint64_t argument(const struct call *call, int offset) {
  return offset == NONE ? 0 : *(const uint64_t *)((const char *)call->data->functionParams + offset);
}

CUstream stream_of(const struct call *call, CUstream stream) {
  if (stream) return stream;
  return call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (ever_captured && stream != CU_STREAM_LEGACY) nv.cuStreamIsCapturing(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// on_stream starts an event in the context and stream of a call.
static struct event on_stream(const struct call *call, enum kind kind, CUstream stream) {
  stream = stream_of(call, stream);
  struct event event = {kind, .context = (uintptr_t)call->data->context, .stream = (uintptr_t)stream};
  if (stream == CU_STREAM_PER_THREAD) {
    if (!thread.own_stream) thread.own_stream = (uint64_t)syscall(SYS_gettid) << 2 | 2;  // unlike any handle
    event.stream = thread.own_stream;
  }
  if (is_capturing(stream)) event.flags = CAPTURED;
  return event;
}

static struct event event_of(const struct call *call, enum kind kind) {
  struct event event = on_stream(call, kind, (CUstream)argument(call, call->rule->stream));
  if (call->rule->stream != NONE) event.flags |= ASYNC;
  return event;
}

// Work that touches no variable matters only in the legacy stream.
static void queued(const struct call *call) {
  struct event event = event_of(call, BARRIER);
  if (event.stream == (uintptr_t)CU_STREAM_LEGACY) emit(event);
}

CUmemorytype memory_type(uint64_t address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  CUmemorytype type = 0;
  CUresult result = nv.cuPointerGetAttributes(1, &attribute, (void *[]){&type}, address);
  return result == CUDA_SUCCESS ? type : CU_MEMORYTYPE_DEVICE;
}

// Copies.

static void start_clock(const struct call *call) {
  if (!thread.in_symbol_call) thread.start = now();
}

static void report_copy(struct event event, struct place place, uint64_t ns) {
  event.object = place.symbol;
  event.offset = place.offset;
  if (thread.in_symbol_call && thread.holding < 2) {
    thread.held[thread.holding++] = event;
    return;
  }
  event.flags |= BY_ADDRESS;
  event.ns = ns;
  emit(event);
}

// The kind of a copy's rule is WRITE if its name says that the source is on the
// host, READ if the destination, and TOUCH if neither. CUDA does not hold a
// program to that, so only the driver can say whether the source may be read.
static void copied(const struct call *call) {
  const struct rule *rule = call->rule;
  uint64_t ns = thread.in_symbol_call ? 0 : now() - thread.start;
  uint64_t to = argument(call, rule->first), from = argument(call, rule->second);
  struct place target = rule->kind == READ ? (struct place){0} : symbol_at(to);
  struct place source = rule->kind == WRITE ? (struct place){0} : symbol_at(from);
  struct event event = event_of(call, READ);
  event.bytes = argument(call, rule->bytes);
  if (source.symbol) report_copy(event, source, target.symbol ? 0 : ns);
  if (target.symbol) {
    event.kind = WRITE;
    if (memory_type(from) <= CU_MEMORYTYPE_HOST) {
      event.flags |= HASHED;
      event.hash = digest((const void *)from, event.bytes);
    }
    report_copy(event, target, ns);
  } else if (!(event.flags & ASYNC)) {
    if (!source.symbol) emit(event_of(call, STREAM_DONE));
    if (!thread.in_symbol_call) note_wait();
  } else {
    // A copy to pageable memory waits, whatever its name says.
    CUmemorytype type = rule->kind == WRITE ? CU_MEMORYTYPE_DEVICE : memory_type(to);
    if (type <= CU_MEMORYTYPE_HOST) emit(event_of(call, type ? DOWNLOADING : STREAM_DONE));
    else queued(call);
  }
}

static void copy_failed(const struct call *call) {
  if (thread.in_symbol_call) return;
  struct place place = symbol_at(argument(call, call->rule->first));
  if (!place.symbol) place = symbol_at(argument(call, call->rule->second));
  if (place.symbol)
    emit((struct event){FAILED, 0, *(CUresult *)call->data->functionReturnValue, .object = place.name,
                        .ns = now() - thread.start});
}

// touch reports a write whose bytes are not followed, or one that a graph will make.
static void touch(const struct call *call, uint64_t address) {
  struct event event = event_of(call, TOUCH);
  event.flags |= call->rule->in_graph ? CAPTURED : 0;
  if ((event.object = symbol_at(address).symbol)) emit(event);
}

static void set(const struct call *call) {
  touch(call, FIRST(uint64_t, call));
  queued(call);
}

// copied_shape takes a structure that has its destination at the rule's second offset.
static void copied_shape(const struct call *call) {
  touch(call, *(const uint64_t *)(FIRST(const char *, call) + call->rule->second));
  if (!call->rule->in_graph) emit(event_of(call, STREAM_DONE));  // it may have waited
}

static void copied_batch(const struct call *call) {
  for (uint64_t i = 0; i < argument(call, call->rule->bytes); i++) {
    uint64_t symbol = symbol_at(FIRST(const uint64_t *, call)[i]).symbol;
    if (symbol) emit((struct event){TOUCH, .context = (uintptr_t)call->data->context, .object = symbol});
  }
}

static void added_node(const struct call *call) {
  const CUgraphNodeParams *node = FIRST(const CUgraphNodeParams *, call);
  if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY) touch(call, node->memcpy.copyParams.dstDevice);
  if (node->type == CU_GRAPH_NODE_TYPE_MEMSET) touch(call, node->memset.dst);
}

// The runtime's symbol calls.

static void enter_symbol_call(const struct call *call) {
  thread.in_symbol_call = true;
  thread.set_up = thread.holding = thread.looked_up = 0;
  thread.start = now();
}

static void leave_symbol_call(const struct call *call) {
  uint64_t ns = now() - thread.start;
  thread.in_symbol_call = false;
  for (int i = 0; i < thread.holding; i++) {
    if (i == thread.holding - 1) {
      thread.held[i].ns = ns;
      thread.held[i].flags |= thread.set_up;
    }
    emit(thread.held[i]);
  }
}

// The call has only the address of the variable's shadow on the host, which
// gpubench looks up in the file that holds it.
static void symbol_call_failed(const struct call *call) {
  thread.in_symbol_call = false;
  struct event event = {FAILED, .status = *(cudaError_t *)call->data->functionReturnValue, .ns = now() - thread.start};
  event.object = thread.looked_up;
  Dl_info info;
  struct link_map *file;
  if (dladdr1(FIRST(void *, call), &info, (void **)&file, RTLD_DL_LINKMAP)) {
    char path[PATH_MAX];
    event.hash = name_of(realpath(*file->l_name ? file->l_name : "/proc/self/exe", path));
    event.offset = FIRST(uint64_t, call) - file->l_addr;
  }
  emit(event);
}

static void took_address(const struct call *call) {
  emit((struct event){EXPOSED, .object = symbol_at(*FIRST(const uint64_t *, call)).symbol});
}

// Variables. The look-ups have the same arguments.

static void note_lookup(const struct call *call) {
  thread.looked_up = name_of(((const cuModuleGetGlobal_v2_params *)call->data->functionParams)->name);
}

size_t variable_bytes(const struct call *call) {
  const cuModuleGetGlobal_v2_params *p = call->data->functionParams;
  if (p->bytes) return *p->bytes;
  size_t bytes = 0;
  if (call->rule->kind == MODULE) nv.cuModuleGetGlobal_v2(NULL, &bytes, p->hmod, p->name);
  else if (nv.cuLibraryGetGlobal(NULL, &bytes, (CUlibrary)p->hmod, p->name)) nv.cuLibraryGetManaged(NULL, &bytes, (CUlibrary)p->hmod, p->name);
  return bytes;
}

static void looked_up(const struct call *call) {
  const cuModuleGetGlobal_v2_params *p = call->data->functionParams;
  note_lookup(call);
  if (!p->dptr) return;
  struct place known = symbol_at(*p->dptr);
  if (known.symbol && !known.offset && known.name == thread.looked_up) return;  // a program may ask before every copy
  symbol_add(call->data->context, p->hmod, *p->dptr, variable_bytes(call), thread.looked_up);
}

static void unloaded(const struct call *call) { symbols_drop(FIRST(void *, call)); }

// Launches and their order.

static void report_launch(struct event event, const char *name) {
  event.object = name_of(name);
  emit(event);
  if (!(event.flags & CAPTURED)) note_launch();
}

static void launched(const struct call *call) { report_launch(event_of(call, LAUNCH), call->data->symbolName); }

static void launched_ex(const struct call *call) {
  report_launch(on_stream(call, LAUNCH, FIRST(const CUlaunchConfig *, call)->hStream), call->data->symbolName);
}

// plain reports a call as the rule's kind, with its first argument.
static void plain(const struct call *call) {
  struct event event = event_of(call, call->rule->kind);
  event.object = FIRST(uint64_t, call);
  emit(event);
}

static void waited(const struct call *call) {
  plain(call);
  note_wait();
}

static void made_stream(const struct call *call) {
  const cuStreamCreateWithPriority_params *p = call->data->functionParams;
  emit((struct event){STREAM_MADE, p->flags & CU_STREAM_NON_BLOCKING ? NON_BLOCKING : 0,
                      .context = (uintptr_t)call->data->context, .stream = (uintptr_t)*p->phStream});
}

static void began_capture(const struct call *call) { ever_captured = true; }

void note_setup(enum flag flag) { thread.set_up |= flag; }

bool is_resetting(void) { return thread.resetting; }

static void before_end(const struct call *call) { flush_kernels(); }

static void before_reset(const struct call *call) {
  thread.resetting = true;
  flush_kernels();
}

static void after_reset(const struct call *call) { thread.resetting = false; }

// A copy has its first arguments where its asynchronous twin has them.
#define COPIES(name, v, kind, to, from)                                                                      \
  {#name, start_clock, copied, copy_failed, kind, NONE, COPY_ARGUMENTS(name##v##_params, to, from)},         \
  {#name "Async", start_clock, copied, copy_failed, kind, offsetof(name##Async##v##_params, hStream),        \
   COPY_ARGUMENTS(name##v##_params, to, from)}
#define COPY_ARGUMENTS(params, to, from) offsetof(params, to), offsetof(params, from), offsetof(params, ByteCount)
#define SHAPES(name, v, type)                                                   \
  {#name, NULL, copied_shape, NULL, TOUCH, NONE, 0, offsetof(type, dstDevice)}, \
  {#name "Async", NULL, copied_shape, NULL, TOUCH, offsetof(name##Async##v##_params, hStream), 0, offsetof(type, dstDevice)}
#define NODE(name, field, type, to) {#name, NULL, copied_shape, NULL, TOUCH, NONE, offsetof(name##_params, field), offsetof(type, to), .in_graph = true}
#define ON(name, handler, kind, stream, first) {#name, NULL, handler, NULL, kind, stream, first}
#define SETS(name) {#name, NULL, set, .stream = NONE}, {#name "Async", NULL, set, .stream = offsetof(name##Async_params, hStream)}
#define STREAM(name, kind) {#name, NULL, plain, NULL, kind, offsetof(name##_params, hStream), NONE}
#define SYMBOL_CALL(name) {#name, enter_symbol_call, leave_symbol_call, symbol_call_failed, .first = AT(name##_v3020, symbol)}

const struct rule rules[] = {
    SYMBOL_CALL(cudaMemcpyToSymbol),
    SYMBOL_CALL(cudaMemcpyToSymbolAsync),
    SYMBOL_CALL(cudaMemcpyFromSymbol),
    SYMBOL_CALL(cudaMemcpyFromSymbolAsync),
    ON(cudaGetSymbolAddress, took_address, EXPOSED, NONE, AT(cudaGetSymbolAddress_v3020, devPtr)),
    // CUDA 13 makes this through a driver call that CUPTI 12 does not know.
    ON(cudaDeviceSynchronize, waited, CONTEXT_DONE, NONE, NONE),
    {"cudaDeviceReset", before_reset, after_reset, after_reset},

    {"cuModuleGetGlobal", NULL, looked_up, note_lookup, MODULE},
    {"cuLibraryGetGlobal", NULL, looked_up, note_lookup, SYMBOL},
    ON(cuModuleUnload, unloaded, SYMBOL_ENDED, NONE, 0),
    ON(cuLibraryUnload, unloaded, SYMBOL_ENDED, NONE, 0),
    {"cuDevicePrimaryCtxReset", before_reset, after_reset, after_reset},
    {"cuDevicePrimaryCtxRelease", before_end},
    {"cuCtxDestroy", before_end},

    COPIES(cuMemcpyHtoD, _v2, WRITE, dstDevice, srcHost),
    COPIES(cuMemcpyDtoH, _v2, READ, dstHost, srcDevice),
    COPIES(cuMemcpyDtoD, _v2, TOUCH, dstDevice, srcDevice),
    COPIES(cuMemcpyPeer, , TOUCH, dstDevice, srcDevice),
    COPIES(cuMemcpy, , TOUCH, dst, src),
    SHAPES(cuMemcpy2D, _v2, CUDA_MEMCPY2D),
    SHAPES(cuMemcpy3D, _v2, CUDA_MEMCPY3D),
    SHAPES(cuMemcpy3DPeer, , CUDA_MEMCPY3D_PEER),
    {"cuMemcpy2DUnaligned", NULL, copied_shape, NULL, TOUCH, NONE, 0, offsetof(CUDA_MEMCPY2D, dstDevice)},
    {"cuMemcpyBatchAsync", NULL, copied_batch, .first = AT(cuMemcpyBatchAsync, dsts), .bytes = AT(cuMemcpyBatchAsync, count)},
    SETS(cuMemsetD8), SETS(cuMemsetD16), SETS(cuMemsetD32), SETS(cuMemsetD2D8), SETS(cuMemsetD2D16), SETS(cuMemsetD2D32),
    ON(cuStreamWriteValue32, set, TOUCH, AT(cuStreamWriteValue32_v2, stream), AT(cuStreamWriteValue32_v2, addr)),
    ON(cuStreamWriteValue64, set, TOUCH, AT(cuStreamWriteValue64_v2, stream), AT(cuStreamWriteValue64_v2, addr)),
    NODE(cuGraphAddMemcpyNode, copyParams, CUDA_MEMCPY3D, dstDevice),
    NODE(cuGraphMemcpyNodeSetParams, nodeParams, CUDA_MEMCPY3D, dstDevice),
    NODE(cuGraphExecMemcpyNodeSetParams, copyParams, CUDA_MEMCPY3D, dstDevice),
    NODE(cuGraphAddMemsetNode, memsetParams, CUDA_MEMSET_NODE_PARAMS, dst),
    {"cuGraphAddNode", NULL, added_node, .stream = NONE, .first = AT(cuGraphAddNode, nodeParams), .in_graph = true},
    {"cuGraphAddNode_v2", NULL, added_node, .stream = NONE, .first = AT(cuGraphAddNode_v2, nodeParams), .in_graph = true},

    ON(cuLaunchKernel, launched, LAUNCH, AT(cuLaunchKernel, hStream), NONE),
    ON(cuLaunchCooperativeKernel, launched, LAUNCH, AT(cuLaunchCooperativeKernel, hStream), NONE),
    ON(cuLaunchKernelEx, launched_ex, LAUNCH, NONE, AT(cuLaunchKernelEx, config)),
    STREAM(cuGraphLaunch, LAUNCH),
    {"cuStreamBeginCapture", began_capture},
    {"cuStreamBeginCaptureToGraph", began_capture},

    {"cuStreamCreate", NULL, made_stream},
    {"cuStreamCreateWithPriority", NULL, made_stream},
    {"cuStreamDestroy", plain, .kind = STREAM_ENDED, .stream = 0, .first = NONE},
    ON(cuStreamSynchronize, waited, STREAM_DONE, AT(cuStreamSynchronize, hStream), NONE),
    STREAM(cuStreamQuery, STREAM_DONE),
    ON(cuMemAllocAsync, queued, BARRIER, AT(cuMemAllocAsync, hStream), NONE),
    ON(cuMemFreeAsync, queued, BARRIER, AT(cuMemFreeAsync, hStream), NONE),
    ON(cuCtxSynchronize, waited, CONTEXT_DONE, NONE, NONE),
    ON(cuMemFree, plain, CONTEXT_DONE, NONE, NONE),
    ON(cuMemFreeHost, plain, CONTEXT_DONE, NONE, NONE),
    ON(cuEventRecord, plain, MARK, AT(cuEventRecord, hStream), 0),
    ON(cuEventRecordWithFlags, plain, MARK, AT(cuEventRecordWithFlags, hStream), 0),
    ON(cuStreamWaitEvent, plain, MARK_AWAITED, AT(cuStreamWaitEvent, hStream), AT(cuStreamWaitEvent, hEvent)),
    ON(cuEventSynchronize, waited, MARK_DONE, NONE, 0),
    ON(cuEventQuery, plain, MARK_DONE, NONE, 0),
    ON(cuEventDestroy, plain, MARK_ENDED, NONE, 0),
    // A program can order its work through these in ways that no call shows, so they count as waits.
    STREAM(cuLaunchHostFunc, STREAM_DONE),
    STREAM(cuStreamAddCallback, STREAM_DONE),
    ON(cuStreamWaitValue32, plain, CONTEXT_DONE, NONE, NONE),
    ON(cuStreamWaitValue64, plain, CONTEXT_DONE, NONE, NONE),
    ON(cuStreamBatchMemOp, plain, CONTEXT_DONE, NONE, NONE),
    ON(cuWaitExternalSemaphoresAsync, plain, CONTEXT_DONE, NONE, NONE),
    ON(cuCtxWaitEvent, plain, CONTEXT_DONE, NONE, NONE),
    {NULL},
};
