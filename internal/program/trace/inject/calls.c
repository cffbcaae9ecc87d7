// What every handler asks of a call.
#include <stdatomic.h>

#include "calls.h"

static atomic_bool ever_captured;
static __thread struct {
  const char *name;
  const void *arguments;
} runtime_call;

uint64_t argument(const struct call *call, int offset) {
  return offset == NONE ? 0 : *(const uint64_t *)((const char *)call->data->functionParams + offset);
}

int status_of(const struct call *call) { return *(const int *)call->data->functionReturnValue; }

CUstream stream_of(const struct call *call, CUstream stream) {
  if (stream) return stream;
  return call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

CUstream stream_in(const struct call *call) { return stream_of(call, (CUstream)argument(call, call->rule->stream)); }

void began_capture(const struct call *call) { ever_captured = true; }

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (ever_captured && stream != CU_STREAM_LEGACY) nv.cuStreamIsCapturing(stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUmemorytype memory_type(uint64_t address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  CUmemorytype type = 0;
  CUresult result = nv.cuPointerGetAttributes(1, &attribute, (void *[]){&type}, address);
  return result == CUDA_SUCCESS ? type : CU_MEMORYTYPE_DEVICE;
}

struct event on_stream(const struct call *call, enum kind kind, CUstream stream) {
  struct event event = {kind, .thread = thread_number(), .context = (uintptr_t)call->data->context, .stream = (uintptr_t)stream};
  if (stream == CU_STREAM_PER_THREAD) event.stream = event.thread << 2 | 2;  // unlike any handle
  return event;
}

void enter_runtime(const CUpti_CallbackData *data) {
  runtime_call.name = data->functionName;
  runtime_call.arguments = data->functionParams;
}

void leave_runtime(void) { runtime_call.name = runtime_call.arguments = NULL; }

const char *program_call(const struct call *call) { return runtime_call.name ? runtime_call.name : call->data->functionName; }

// CUPTI's record of the arguments lies in the frame of the function that the program called.
uint64_t program_site(const struct call *call) {
  if (with_results) return 0;
  const void *frame = runtime_call.arguments ? runtime_call.arguments : call->data->functionParams;
  return site_of(program_call(call), frame ? frame : call);
}
