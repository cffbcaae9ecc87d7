// The calls through which data, or an error, comes back from the device.
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "results.h"

// Downloads.

struct download {
  uint64_t number;
  struct rows rows;
};

static void CUDA_CB save_in_turn(void *data) {
  struct download *download = data;
  result_save(download->number, download->rows, 0);
  free(download);
}

static bool on_host(uint64_t address) { return memory_type(address) <= CU_MEMORYTYPE_HOST; }

// unordered handles a download whose moment is not known. Pinned memory is saved at its end in any case.
static void unordered(uint64_t to) {
  if (!region_holds(to)) result_due("a graph's or a batch's copy to pageable memory");
}

static void downloaded(const struct call *call, struct rows rows) {
  uint64_t to = (uint64_t)rows.start;
  bool asynchronous = call->rule->stream != NONE;
  CUstream stream = stream_in(call);
  if (call->rule->in_graph || (asynchronous && is_capturing(stream))) return unordered(to);

  region_note_copy(to);
  uint64_t number = result_due("downloads that were too large to keep, or that never ended");
  if (!asynchronous) return result_save(number, rows, 0);
  // A copy to pageable memory has all but ended, and the program may free that memory at once.
  if (!memory_type(to)) {
    if (nv.cuStreamSynchronize(stream) == CUDA_SUCCESS) result_save(number, rows, 0);
    return;
  }
  struct download *later = malloc(sizeof *later);
  if (!later) return;
  *later = (struct download){number, rows};
  if (nv.cuLaunchHostFunc(stream, save_in_turn, later) != CUDA_SUCCESS) free(later);
}

// The call's name does not say where its pointers lead: CUDA accepts any of them for any other.
static void moved(const struct call *call, uint64_t from, bool from_host, struct rows to) {
  bool to_host = to.start && on_host((uint64_t)to.start);
  if (from_host && !to_host) region_note_copy(from);
  if (to_host && !from_host) downloaded(call, to);
}

static void copied(const struct call *call) {
  uint64_t from = argument(call, call->rule->second);  // an array has no address
  moved(call, from, from && on_host(from), one_row(argument(call, call->rule->first), argument(call, call->rule->bytes)));
}

static uint64_t address_of(CUmemorytype type, const void *host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return type == CU_MEMORYTYPE_HOST ? (uint64_t)host : device;
}

static void copied_volume(const struct call *call, const CUDA_MEMCPY3D *p) {
  uint64_t from = address_of(p->srcMemoryType, p->srcHost, p->srcDevice), to = address_of(p->dstMemoryType, p->dstHost, p->dstDevice);
  size_t row = p->dstPitch ? p->dstPitch : p->WidthInBytes, slice = row * (p->dstHeight ? p->dstHeight : p->Height);
  if (to) to += p->dstZ * slice + p->dstY * row + p->dstXInBytes;
  moved(call, from, from && on_host(from), (struct rows){(const char *)to, p->WidthInBytes, p->Height, p->Depth, row, slice});
}

static void copied_3d(const struct call *call) { copied_volume(call, FIRST(const CUDA_MEMCPY3D *, call)); }

static void copied_2d(const struct call *call) {
  const CUDA_MEMCPY2D *p = FIRST(const CUDA_MEMCPY2D *, call);
  copied_volume(call, &(CUDA_MEMCPY3D){
    .srcMemoryType = p->srcMemoryType, .srcHost = p->srcHost, .srcDevice = p->srcDevice,
    .dstMemoryType = p->dstMemoryType, .dstHost = p->dstHost, .dstDevice = p->dstDevice,
    .dstXInBytes = p->dstXInBytes, .dstY = p->dstY, .dstPitch = p->dstPitch,
    .WidthInBytes = p->WidthInBytes, .Height = p->Height, .Depth = 1});
}

static void added_node(const struct call *call) {
  const CUgraphNodeParams *node = FIRST(const CUgraphNodeParams *, call);
  if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY) copied_volume(call, &node->memcpy.copyParams);
}

static void copied_batch(const struct call *call) {
  const cuMemcpyBatchAsync_params *p = call->data->functionParams;
  for (size_t i = 0; i < p->count; i++) {
    if (on_host(p->dsts[i])) unordered(p->dsts[i]);
    else region_note_copy(p->srcs[i]);
  }
}

static void unknown_route(const struct call *call) { result_due(call->data->functionName); }

// Managed and pinned memory. Each of these calls takes an address, or a place for one, and then a size.

static void allocated(const struct call *call) {
  const cuMemAllocManaged_params *p = call->data->functionParams;
  region_add(call->data->context, NULL, *p->dptr, p->bytesize);
}

static void registered(const struct call *call) {
  const cuMemHostRegister_v2_params *p = call->data->functionParams;
  if (!(p->Flags & CU_MEMHOSTREGISTER_IOMEMORY)) region_add(call->data->context, NULL, (uint64_t)p->p, p->bytesize);
  else unknown_route(call);
}

static void looked_up(const struct call *call) {
  const cuModuleGetGlobal_v2_params *p = call->data->functionParams;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_IS_MANAGED;
  unsigned managed = 0;
  if (p->dptr) nv.cuPointerGetAttributes(1, &attribute, (void *[]){&managed}, *p->dptr);
  if (!managed) return;
  size_t bytes = variable_bytes(call);
  if (bytes) region_add(call->data->context, p->hmod, *p->dptr, bytes);
  else result_due("a __managed__ variable");
}

static void freeing(const struct call *call) { region_free(FIRST(uint64_t, call)); }

static void ending(const struct call *call) { settle(); }

#define COPY(name, v, to, from) \
  {#name #v, NULL, copied, NULL, 0, NONE, AT(name##v, to), from, AT(name##v, ByteCount)}, \
  {#name "Async" #v, NULL, copied, NULL, 0, AT(name##Async##v, hStream), AT(name##v, to), from, AT(name##v, ByteCount)}
#define SHAPE(name, handler) {#name "_v2", NULL, handler, .stream = NONE}, {#name "Async_v2", NULL, handler, .stream = AT(name##Async_v2, hStream)}
#define NODE(name, handler, field) {#name, NULL, handler, .stream = NONE, .first = AT(name, field), .in_graph = true}

const struct rule result_rules[] = {
    COPY(cuMemcpy, , dst, AT(cuMemcpy, src)),
    COPY(cuMemcpyHtoD, _v2, dstDevice, AT(cuMemcpyHtoD_v2, srcHost)),
    COPY(cuMemcpyDtoH, _v2, dstHost, AT(cuMemcpyDtoH_v2, srcDevice)),
    COPY(cuMemcpyDtoD, _v2, dstDevice, AT(cuMemcpyDtoD_v2, srcDevice)),
    COPY(cuMemcpyAtoH, _v2, dstHost, NONE),
    SHAPE(cuMemcpy2D, copied_2d),
    SHAPE(cuMemcpy3D, copied_3d),
    {"cuMemcpy2DUnaligned_v2", NULL, copied_2d, .stream = NONE},
    {"cuMemcpyBatchAsync", NULL, copied_batch},
    {"cuMemcpyBatchAsync_v2", NULL, copied_batch},
    NODE(cuGraphAddMemcpyNode, copied_3d, copyParams),
    NODE(cuGraphMemcpyNodeSetParams, copied_3d, nodeParams),
    NODE(cuGraphExecMemcpyNodeSetParams, copied_3d, copyParams),
    NODE(cuGraphAddNode, added_node, nodeParams),
    NODE(cuGraphAddNode_v2, added_node, nodeParams),
    NODE(cuGraphNodeSetParams, added_node, nodeParams),
    NODE(cuGraphExecNodeSetParams, added_node, nodeParams),
    // These bring nothing to the host.
    {"cuMemcpyHtoA*"}, {"cuMemcpyDtoA*"}, {"cuMemcpyAtoD*"}, {"cuMemcpyAtoA*"}, {"cuMemcpyPeer*"},
    // Any other copy might, and so might memory that is shared with a graphics API or another process.
    {"cuMemcpy*", NULL, unknown_route},
    {"cuGraphics*", NULL, unknown_route},
    {"cuIpc*", NULL, unknown_route},
    {"cuImportExternalMemory", NULL, unknown_route},
    {"cuMemExportToShareableHandle", NULL, unknown_route},

    {"cuMemAllocManaged", NULL, allocated},
    {"cuMemAllocHost_v2", NULL, allocated},
    {"cuMemHostAlloc", NULL, allocated},
    {"cuMemHostRegister*", NULL, registered},
    {"cuModuleGetGlobal_v2", NULL, looked_up, NULL, MODULE_LOADED},
    {"cuLibraryGetGlobal", NULL, looked_up},
    {"cuLibraryGetManaged", NULL, looked_up},
    {"cuMemFree_v2", freeing},
    {"cuMemFreeAsync", freeing},
    {"cuMemFreeHost", freeing},
    {"cuMemHostUnregister", freeing},
    {"cuModuleUnload", freeing},
    {"cuLibraryUnload", freeing},
    {"cudaDeviceReset_v*", ending},
    {"cuDevicePrimaryCtxReset*", ending},
    {"cuDevicePrimaryCtxRelease*", ending},
    {"cuCtxDestroy*", ending},
    {NULL},
};

// Errors.

void note_status(const CUpti_CallbackData *data, bool of_runtime) {
  // The runtime tries calls of the driver that may fail, and does not pass those errors on.
  static __thread bool in_runtime;
  if (of_runtime) in_runtime = data->callbackSite == CUPTI_API_ENTER;
  if (data->callbackSite == CUPTI_API_ENTER || in_runtime) return;
  const char *name = data->functionName;
  bool returns_status = strncmp(name, "cudaGetError", 12) && strncmp(name, "cudaCreateChannelDesc", 21);
  int status = returns_status ? *(const int *)data->functionReturnValue : 0;
  if (!status || status == CUDA_ERROR_NOT_READY) return;
  emit((struct event){CALL_FAILED, .status = status, .object = name_of(name)});
}

// The exit.

static int report_file(struct dl_phdr_info *info, size_t size, void *unused) {
  char path[PATH_MAX];
  if (realpath(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", path)) emit((struct event){FILE_LOADED, .object = name_of(path)});
  return 0;
}

void save_at_exit(void) {
  if (!ring_is_open()) return;
  emit((struct event){EXITED, .start = now()});
  settle_for_good();
  dl_iterate_phdr(report_file, NULL);
}
