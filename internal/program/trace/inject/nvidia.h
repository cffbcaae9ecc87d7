// The calls of CUPTI and the driver, which are looked up when the library starts.
#pragma once

#include <cupti.h>

#include "inject.h"

#define CUPTI_CALLS(X)                                                                              \
  X(cuptiSubscribe) X(cuptiEnableCallback) X(cuptiGetCallbackName) X(cuptiGetResultString)          \
  X(cuptiGetDeviceId) X(cuptiActivityEnable) X(cuptiActivityRegisterCallbacks)                      \
  X(cuptiActivityGetNextRecord) X(cuptiActivityFlushAll)
#define DRIVER_CALLS(X) \
  X(cuDriverGetVersion) X(cuDeviceGetName) X(cuPointerGetAttributes) X(cuStreamIsCapturing) X(cuModuleGetGlobal_v2) \
  X(cuLibraryGetGlobal) X(cuStreamSynchronize) X(cuLaunchHostFunc) X(cuCtxSynchronize) X(cuCtxPushCurrent_v2)       \
  X(cuCtxPopCurrent_v2) X(cuLibraryGetManaged)

#define DECLARE(call) __typeof__(call) *call;
extern struct nvidia { CUPTI_CALLS(DECLARE) DRIVER_CALLS(DECLARE) } nv;

// dispatch.c: what the program asks of CUDA. Cubins are saved in dir.
CUptiResult watch_calls(const char *dir, bool with_results);

// kernels.c: what the device reports.
CUptiResult time_kernels(void);
void flush_kernels(void);
void note_launch(void);
void note_wait(void);
