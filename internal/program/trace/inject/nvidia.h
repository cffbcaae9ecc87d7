// The calls of CUPTI and the driver, which are looked up when the library starts.
#pragma once

#include <cupti.h>

#include "inject.h"

// cuda.h renames these to their newest versions, and the rules name each version by itself.
#undef cuGraphAddNode
#undef cuMemPrefetchAsync
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync

#define CUPTI_CALLS(X)                                                                              \
  X(cuptiSubscribe) X(cuptiEnableCallback) X(cuptiGetCallbackName) X(cuptiGetResultString)          \
  X(cuptiGetDeviceId) X(cuptiGetTimestamp) X(cuptiActivityEnable) X(cuptiActivityRegisterCallbacks) \
  X(cuptiActivityGetNextRecord) X(cuptiActivityFlushAll)
#define DRIVER_CALLS(X)                                                                                           \
  X(cuDriverGetVersion) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuPointerGetAttributes)                      \
  X(cuModuleGetGlobal_v2) X(cuLibraryGetGlobal) X(cuLibraryGetManaged) X(cuLibraryGetModule) X(cuFuncGetModule)   \
  X(cuKernelGetFunction) X(cuStreamIsCapturing) X(cuThreadExchangeStreamCaptureMode) X(cuStreamSynchronize)       \
  X(cuLaunchHostFunc) X(cuCtxSynchronize) X(cuCtxPushCurrent_v2) X(cuCtxPopCurrent_v2) X(cuMemHostAlloc)          \
  X(cuMemcpyDtoHAsync_v2) X(cuStreamWriteValue32_v2)
// A driver older than CUDA 12.3 lacks some of these, and its graphs are not followed.
#define GRAPH_CALLS(X)                                                                                    \
  X(cuFuncGetName) X(cuStreamGetCaptureInfo_v3) X(cuGraphGetNodes) X(cuGraphGetEdges_v2)                  \
  X(cuGraphNodeGetType) X(cuGraphKernelNodeGetParams_v2) X(cuGraphMemcpyNodeGetParams)                    \
  X(cuGraphMemsetNodeGetParams) X(cuGraphChildGraphNodeGetGraph) X(cuGraphEventRecordNodeGetEvent)        \
  X(cuGraphEventWaitNodeGetEvent)

#define DECLARE(call) __typeof__(call) *call;
extern struct nvidia {
  CUPTI_CALLS(DECLARE) DRIVER_CALLS(DECLARE) GRAPH_CALLS(DECLARE)
  bool reads_graphs;
} nv;

// dispatch.c: what the program asks of CUDA. Cubins are saved in dir.
CUptiResult watch_calls(const char *dir);

// kernels.c: what the device reports.
CUptiResult time_kernels(void);
void flush_kernels(void);
void note_launch(void);
void note_wait(void);
