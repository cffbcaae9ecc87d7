// The stand-in libcudart, apart from registration. Each definition must agree
// with NVIDIA's declaration, or this does not compile.
#include "runtime.h"

#include <cstring>

using namespace standin;

namespace standin {

static thread_local int current_ordinal = 0;
thread_local Device* added_context = nullptr;
static thread_local Status last_error = cudaSuccess;

Status check_driver() {
    const Settings& s = settings();
    if (s.stub) return cudaErrorStubLibrary;
    if (s.driver / 1000 < s.runtime / 1000) return cudaErrorInsufficientDriver;
    return s.visible.empty() ? cudaErrorNoDevice : cudaSuccess;
}

static Status context_of(int ordinal, Device*& device) {
    TRY(find_device(ordinal, device));
    const bool fresh = !device->has_context;
    TRY(open_context(*device));
    if (fresh && settings().eager) load_registered(*device);
    return cudaSuccess;
}

Status current_context(Device*& device) { return (device = added_context) ? sticky : context_of(current_ordinal, device); }

Status finish(Status status) {
    if (status && status != cudaErrorNotReady) last_error = status;
    return status;
}

template <class Body>
static Status about_device(const Call& call, int ordinal, Body body) {
    return with_driver(call, [&]() -> Status {
        Device* device;
        TRY(find_device(ordinal, device));
        return body(*device);
    });
}

static Status attribute(const Device& device, cudaDeviceAttr which, int* value) {
    switch (which) {
    case cudaDevAttrComputeCapabilityMajor: *value = device.capability / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = device.capability % 10; break;
    case cudaDevAttrMultiProcessorCount: *value = multiprocessors; break;
    case cudaDevAttrClockRate: *value = clock_khz; break;
    case cudaDevAttrL2CacheSize: *value = l2_bytes; break;
    case cudaDevAttrKernelExecTimeout: *value = settings().watchdog; break;
    case cudaDevAttrComputeMode: *value = settings().exclusive ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault; break;
    default: return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

static Status properties(const Device& device, cudaDeviceProp* out) {
    if (!out) return cudaErrorInvalidValue;
    *out = {};
    uuid_bytes(device.physical, out->uuid.bytes);
    out->major = device.capability / 10, out->minor = device.capability % 10;
    out->multiProcessorCount = multiprocessors;
    return device_name(device, out->name, sizeof out->name);
}

static Status host_alloc(Device& device, void** out, size_t bytes, unsigned flags) {
    if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped)) return cudaErrorInvalidValue;
    return allocate(device, flags & cudaHostAllocMapped ? Space::mapped : Space::pinned, bytes, out);
}

template <class Handle>
static void** untyped(Handle* handle) {
    return reinterpret_cast<void**>(handle);
}

}  // namespace standin

// Errors and versions.

API cudaError_t cudaGetLastError() {
    ENTER();
    const Status last = last_error;
    last_error = sticky;
    return last;
}

API cudaError_t cudaPeekAtLastError() { return last_error; }

API const char* cudaGetErrorName(cudaError_t error) {
    switch (error) {
#define NAME(name) case name: return #name;
#include "runtime_names.inc"
    default: return "unrecognized error code";
    }
}

API const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }

API cudaError_t cudaRuntimeGetVersion(int* version) {
    ENTER(version);
    *version = settings().runtime;
    return finish(plan.fail);
}

API cudaError_t cudaDriverGetVersion(int* version) {
    ENTER(version);
    *version = settings().driver;
    return finish(plan.fail);
}

// Devices.

API cudaError_t cudaGetDeviceCount(int* count) {
    ENTER(count);
    return with_driver(call, [&] { return *count = settings().visible.size(), cudaSuccess; });
}

API cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* out, int ordinal) {
    ENTER(out, ordinal);
    return about_device(call, ordinal, [&](Device& device) { return properties(device, out); });
}

// The name that CUDA 13 exports.
#undef cudaGetDeviceProperties
extern "C" decltype(cudaGetDeviceProperties_v2) cudaGetDeviceProperties;
API cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int ordinal) { return cudaGetDeviceProperties_v2(out, ordinal); }

API cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int ordinal) {
    ENTER(value, which, ordinal);
    return about_device(call, ordinal, [&](Device& device) { return attribute(device, which, value); });
}

API cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int ordinal) {
    ENTER(text, length, ordinal);
    return about_device(call, ordinal, [&](Device& device) { return pci_bus_id(device, text, length); });
}

API cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer_ordinal) {
    ENTER(can, ordinal, peer_ordinal);
    return about_device(call, ordinal, [&](Device& device) -> Status {
        Device* peer;
        TRY(find_device(peer_ordinal, peer));
        return *can = can_access(device, *peer), cudaSuccess;
    });
}

API cudaError_t cudaGetDevice(int* ordinal) {
    ENTER(ordinal);
    return with_driver(call, [&] { return *ordinal = current_ordinal, cudaSuccess; });
}

API cudaError_t cudaSetDevice(int ordinal) {
    ENTER(ordinal);
    return with_driver(call, [&]() -> Status {
        Device* device;
        TRY(context_of(ordinal, device));
        return current_ordinal = ordinal, added_context = nullptr, cudaSuccess;
    });
}

API cudaError_t cudaDeviceEnablePeerAccess(int ordinal, unsigned flags) {
    ENTER(ordinal, flags);
    Device* peer;
    return IN_CONTEXT(TRY(find_device(ordinal, peer)); return flags ? cudaErrorInvalidValue : enable_peer(device, *peer));
}

API cudaError_t cudaDeviceDisablePeerAccess(int ordinal) {
    ENTER(ordinal);
    Device* peer;
    return IN_CONTEXT(TRY(find_device(ordinal, peer)); return disable_peer(device, *peer));
}

API cudaError_t cudaDeviceReset() {
    ENTER();
    return IN_CONTEXT(unload_registered(device); return reset_context(device));
}

API cudaError_t cudaDeviceSynchronize() {
    ENTER();
    return IN_CONTEXT(return synchronize(device));
}

// Memory and copies.

API cudaError_t cudaMalloc(void** out, size_t bytes) {
    ENTER(out, bytes);
    return IN_CONTEXT(return bytes ? allocate(device, Space::allocated, bytes, out) : (*out = nullptr, cudaSuccess));
}

API cudaError_t cudaFree(void* address) {
    ENTER(address);
    return IN_CONTEXT(return address ? release(address, true) : cudaSuccess);
}

API cudaError_t cudaHostAlloc(void** out, size_t bytes, unsigned flags) {
    ENTER(out, bytes, flags);
    return IN_CONTEXT(return host_alloc(device, out, bytes, flags));
}

API cudaError_t cudaMallocHost(void** out, size_t bytes) { return cudaHostAlloc(out, bytes, cudaHostAllocDefault); }

API cudaError_t cudaFreeHost(void* address) {
    ENTER(address);
    return IN_CONTEXT(return address ? release(address, false) : cudaSuccess);
}

API cudaError_t cudaHostGetDevicePointer(void** out, void* host, unsigned flags) {
    ENTER(out, host, flags);
    return IN_CONTEXT(return map_host(host, flags, out));
}

API cudaError_t cudaMemcpy(void* dst, const void* src, size_t bytes, cudaMemcpyKind kind) {
    ENTER(dst, src, bytes, kind);
    return IN_CONTEXT(return copy_sync(call, device, {dst, src, bytes, kind}));
}

API cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    ENTER(dst, src, bytes, kind, stream);
    return IN_CONTEXT(return copy_async(call, device, {dst, src, bytes, kind}, stream));
}

API cudaError_t cudaMemcpyPeerAsync(void* dst, int dst_ordinal, const void* src, int src_ordinal, size_t bytes, cudaStream_t stream) {
    ENTER(dst, dst_ordinal, src, src_ordinal, bytes, stream);
    return with_context(call, [&](Device& device) -> Status {
        Device *to, *from;
        TRY(find_device(dst_ordinal, to));
        TRY(find_device(src_ordinal, from));
        return copy_peer(call, device, {dst, src, bytes, cudaMemcpyDeviceToDevice}, *to, *from, stream);
    });
}

// Streams, events and graphs.

API cudaError_t cudaStreamCreateWithFlags(cudaStream_t* out, unsigned flags) {
    ENTER(out, flags);
    return IN_CONTEXT(return flags & ~cudaStreamNonBlocking ? cudaErrorInvalidValue : stream_create(device, !flags, untyped(out)));
}

API cudaError_t cudaStreamCreate(cudaStream_t* out) { return cudaStreamCreateWithFlags(out, cudaStreamDefault); }

API cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    ENTER(stream);
    return IN_CONTEXT(return stream_destroy(stream));
}

API cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    ENTER(stream);
    return IN_CONTEXT(return stream_synchronize(device, stream));
}

API cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    ENTER(stream, event, flags);
    return IN_CONTEXT(return flags != cudaEventWaitDefault ? cudaErrorInvalidValue : stream_wait(device, stream, event));
}

API cudaError_t cudaEventCreateWithFlags(cudaEvent_t* out, unsigned flags) {
    ENTER(out, flags);
    return IN_CONTEXT(return event_create(device, !(flags & cudaEventDisableTiming), untyped(out)));
}

API cudaError_t cudaEventCreate(cudaEvent_t* out) { return cudaEventCreateWithFlags(out, cudaEventDefault); }

API cudaError_t cudaEventDestroy(cudaEvent_t event) {
    ENTER(event);
    return IN_CONTEXT(return event_destroy(event));
}

API cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    ENTER(event, stream);
    return IN_CONTEXT(return event_record(device, event, stream));
}

API cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ENTER(event);
    return IN_CONTEXT(return event_synchronize(event));
}

API cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    ENTER(milliseconds, start, end);
    return IN_CONTEXT(return event_elapsed(milliseconds, start, end));
}

API cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    ENTER(stream, mode);
    return IN_CONTEXT(return mode > cudaStreamCaptureModeRelaxed ? cudaErrorInvalidValue : capture_begin(device, stream));
}

API cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* out) {
    ENTER(stream, out);
    return IN_CONTEXT(return capture_end(device, stream, untyped(out)));
}

API cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* out, cudaGraph_t graph, unsigned long long flags) {
    ENTER(out, graph, flags);
    return IN_CONTEXT(return flags ? cudaErrorNotSupported : graph_instantiate(graph, untyped(out)));
}

API cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    ENTER(graph);
    return IN_CONTEXT(return graph_destroy(graph, false));
}

API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
    ENTER(instance);
    return IN_CONTEXT(return graph_destroy(instance, true));
}

API cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
    ENTER(instance, stream);
    return IN_CONTEXT(return graph_launch(device, instance, stream));
}
