// The stand-in libcuda. Each definition must agree with NVIDIA's declaration, or
// this does not compile; the macros of cuda.h give the names their suffixes.
// Unlike the runtime it does nothing unasked: no initialisation and no context.
#include <cuda.h>

#include "core.h"

using namespace standin;

namespace {

bool initialised = false;
thread_local Device* current = nullptr;

// The handles that are valid.
auto& contexts = *new std::set<void*>;
auto& modules = *new std::set<void*>;
auto& functions = *new std::set<void*>;

// A CUdevice is not its ordinal here, so that nothing can count on that.
constexpr int first_device = 1000;

template <class Body>
CUresult always(const Call& call, Body body) {
    return static_cast<CUresult>(call.plan.fail ? call.plan.fail : settings().stub ? cudaErrorStubLibrary : body());
}

template <class Body>
CUresult once_initialised(const Call& call, Body body) {
    return always(call, [&]() -> Status { return initialised ? body() : cudaErrorInitializationError; });
}

template <class Body>
CUresult about_device(const Call& call, CUdevice handle, Body body) {
    return once_initialised(call, [&]() -> Status {
        Device* device;
        TRY(find_device(handle - first_device, device));
        return body(*device);
    });
}

template <class Body>
CUresult with_context(const Call& call, Body body) {
    return once_initialised(call, [&]() -> Status { return !current ? cudaErrorDeviceUninitialized : sticky ? sticky : body(*current); });
}

#define IN_CONTEXT(...) with_context(call, [&]([[maybe_unused]] Device& device) -> Status { __VA_ARGS__; })

Status find_context(CUcontext context, Device*& device) {
    device = reinterpret_cast<Device*>(context);
    return contexts.count(context) ? cudaSuccess : cudaErrorDeviceUninitialized;
}

Status find_module(Device& device, CUmodule handle, Module*& module) {
    module = reinterpret_cast<Module*>(handle);
    return modules.count(handle) && module->device == &device ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

Status attribute(const Device& device, CUdevice_attribute which, int* value) {
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = device.capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = device.capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = multiprocessors; break;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *value = clock_khz; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *value = l2_bytes; break;
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: *value = settings().watchdog; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: *value = settings().exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT; break;
    default: return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

void* address(CUdeviceptr pointer) { return reinterpret_cast<void*>(pointer); }

template <class Handle>
void** untyped(Handle* handle) {
    return reinterpret_cast<void**>(handle);
}

}  // namespace

// Errors, versions and devices.

API CUresult cuGetErrorName(CUresult error, const char** name) {
    *name = nullptr;
    if (settings().stub) return CUDA_ERROR_STUB_LIBRARY;
    switch (error) {
#define NAME(code) case code: return *name = #code, CUDA_SUCCESS;
#include "driver_names.inc"
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

API CUresult cuDriverGetVersion(int* version) {
    ENTER(version);
    return always(call, [&] { return *version = settings().driver, cudaSuccess; });
}

API CUresult cuInit(unsigned flags) {
    ENTER(flags);
    return always(call, [&] {
        if (flags) return cudaErrorInvalidValue;
        if (settings().visible.empty() || !settings().driver) return cudaErrorNoDevice;
        return initialised = true, cudaSuccess;
    });
}

API CUresult cuDeviceGetCount(int* count) {
    ENTER(count);
    return once_initialised(call, [&] { return *count = settings().visible.size(), cudaSuccess; });
}

API CUresult cuDeviceGet(CUdevice* out, int ordinal) {
    ENTER(out, ordinal);
    return about_device(call, first_device + ordinal, [&](Device&) { return *out = first_device + ordinal, cudaSuccess; });
}

API CUresult cuDeviceGetName(char* name, int length, CUdevice handle) {
    ENTER(name, length, handle);
    return about_device(call, handle, [&](Device& device) { return device_name(device, name, length); });
}

API CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice handle) {
    ENTER(uuid, handle);
    return about_device(call, handle, [&](Device& device) { return instance_uuid_bytes(device.physical, uuid->bytes), cudaSuccess; });
}

API CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice handle) {
    ENTER(value, which, handle);
    return about_device(call, handle, [&](Device& device) { return attribute(device, which, value); });
}

API CUresult cuDeviceGetPCIBusId(char* text, int length, CUdevice handle) {
    ENTER(text, length, handle);
    return about_device(call, handle, [&](Device& device) { return pci_bus_id(device, text, length); });
}

API CUresult cuDeviceCanAccessPeer(int* can, CUdevice handle, CUdevice peer_handle) {
    ENTER(can, handle, peer_handle);
    return about_device(call, handle, [&](Device& device) -> Status {
        Device* peer;
        TRY(find_device(peer_handle - first_device, peer));
        return *can = can_access(device, *peer), cudaSuccess;
    });
}

// Contexts.

API CUresult cuDevicePrimaryCtxRetain(CUcontext* out, CUdevice handle) {
    ENTER(out, handle);
    return about_device(call, handle, [&](Device& device) -> Status {
        TRY(open_context(device));
        contexts.insert(*untyped(out) = &device);
        return cudaSuccess;
    });
}

API CUresult cuDevicePrimaryCtxReset(CUdevice handle) {
    ENTER(handle);
    return about_device(call, handle, [&](Device& device) {
        for (auto module = modules.begin(); module != modules.end();) {
            module = static_cast<Module*>(*module)->device == &device ? modules.erase(module) : std::next(module);
        }
        for (auto function = functions.begin(); function != functions.end();) {
            function = modules.count(static_cast<Function*>(*function)->module) ? std::next(function) : functions.erase(function);
        }
        contexts.erase(&device);
        if (current == &device) current = nullptr;
        return reset_context(device);
    });
}

API CUresult cuCtxCreate(CUcontext* out, unsigned flags, CUdevice handle) {
    ENTER(out, flags, handle);
    return about_device(call, handle, [&](Device& device) -> Status {
        if (flags) return cudaErrorInvalidValue;
        TRY(add_context(device, current));
        return contexts.insert(*untyped(out) = current), cudaSuccess;
    });
}

API CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER(context);
    return once_initialised(call, [&]() -> Status {
        Device* device = nullptr;
        if (context) TRY(find_context(context, device));
        return current = device, cudaSuccess;
    });
}

API CUresult cuCtxGetCurrent(CUcontext* out) {
    ENTER(out);
    return once_initialised(call, [&] { return *untyped(out) = current, cudaSuccess; });
}

API CUresult cuCtxEnablePeerAccess(CUcontext context, unsigned flags) {
    ENTER(context, flags);
    Device* peer;
    return IN_CONTEXT(TRY(find_context(context, peer)); return flags ? cudaErrorInvalidValue : enable_peer(device, *peer));
}

API CUresult cuCtxDisablePeerAccess(CUcontext context) {
    ENTER(context);
    Device* peer;
    return IN_CONTEXT(TRY(find_context(context, peer)); return disable_peer(device, *peer));
}

API CUresult cuCtxSynchronize() {
    ENTER();
    return IN_CONTEXT(return synchronize(device));
}

// Modules.

API CUresult cuModuleLoadData(CUmodule* out, const void* image) {
    ENTER(out, image);
    Module* module;
    return IN_CONTEXT(TRY(load_module(device, image, module)); return modules.insert(*untyped(out) = module), cudaSuccess);
}

API CUresult cuModuleGetGlobal(CUdeviceptr* out, size_t* bytes, CUmodule handle, const char* name) {
    ENTER(out, bytes, handle, name);
    return with_context(call, [&](Device& device) -> Status {
        Module* module;
        TRY(find_module(device, handle, module));
        const auto found = module->variables.find(name);
        if (found == module->variables.end()) return cudaErrorSymbolNotFound;
        if (out) *untyped(out) = reported_address(*module, found->second);
        if (bytes) *bytes = found->second.bytes;
        return cudaSuccess;
    });
}

API CUresult cuModuleGetFunction(CUfunction* out, CUmodule handle, const char* name) {
    ENTER(out, handle, name);
    return with_context(call, [&](Device& device) -> Status {
        Module* module;
        TRY(find_module(device, handle, module));
        const auto found = module->functions.find(name);
        if (found == module->functions.end()) return cudaErrorSymbolNotFound;
        return functions.insert(*untyped(out) = &found->second), cudaSuccess;
    });
}

API CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                            unsigned block_z, unsigned shared, CUstream stream, void** args, void** extra) {
    ENTER(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, args, extra);
    return with_context(call, [&](Device& device) {
        if (!functions.count(function)) return cudaErrorInvalidResourceHandle;
        if (extra) return cudaErrorInvalidValue;
        const Status status = launch(device, *reinterpret_cast<Function*>(function), {grid_x, grid_y, grid_z},
                                     {block_x, block_y, block_z}, args, shared, stream);
        return status == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : status;
    });
}

// Memory and copies.

API CUresult cuMemAlloc(CUdeviceptr* out, size_t bytes) {
    ENTER(out, bytes);
    return IN_CONTEXT(return bytes ? allocate(device, Space::allocated, bytes, untyped(out)) : cudaErrorInvalidValue);
}

API CUresult cuMemFree(CUdeviceptr pointer) {
    ENTER(pointer);
    return IN_CONTEXT(return release(address(pointer), true));
}

API CUresult cuMemHostAlloc(void** out, size_t bytes, unsigned flags) {
    ENTER(out, bytes, flags);
    const bool known = !(flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    const Space space = flags & CU_MEMHOSTALLOC_DEVICEMAP ? Space::mapped : Space::pinned;
    return IN_CONTEXT(return known && bytes ? allocate(device, space, bytes, out) : cudaErrorInvalidValue);
}

API CUresult cuMemFreeHost(void* host) {
    ENTER(host);
    return IN_CONTEXT(return release(host, false));
}

API CUresult cuMemHostGetDevicePointer(CUdeviceptr* out, void* host, unsigned flags) {
    ENTER(out, host, flags);
    return IN_CONTEXT(return map_host(host, flags, untyped(out)));
}

API CUresult cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t bytes) {
    ENTER(dst, src, bytes);
    return IN_CONTEXT(return copy_sync(call, device, {address(dst), address(src), bytes, cudaMemcpyDefault}));
}

API CUresult cuMemcpyHtoD(CUdeviceptr dst, const void* src, size_t bytes) {
    ENTER(dst, src, bytes);
    return IN_CONTEXT(return copy_sync(call, device, {address(dst), src, bytes, cudaMemcpyHostToDevice}));
}

API CUresult cuMemcpyDtoH(void* dst, CUdeviceptr src, size_t bytes) {
    ENTER(dst, src, bytes);
    return IN_CONTEXT(return copy_sync(call, device, {dst, address(src), bytes, cudaMemcpyDeviceToHost}));
}

API CUresult cuMemcpyDtoD(CUdeviceptr dst, CUdeviceptr src, size_t bytes) {
    ENTER(dst, src, bytes);
    return IN_CONTEXT(return copy_sync(call, device, {address(dst), address(src), bytes, cudaMemcpyDeviceToDevice}));
}

API CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    ENTER(dst, src, bytes, stream);
    return IN_CONTEXT(return copy_async(call, device, {address(dst), address(src), bytes, cudaMemcpyDefault}, stream));
}

API CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void* src, size_t bytes, CUstream stream) {
    ENTER(dst, src, bytes, stream);
    return IN_CONTEXT(return copy_async(call, device, {address(dst), src, bytes, cudaMemcpyHostToDevice}, stream));
}

API CUresult cuMemcpyDtoHAsync(void* dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    ENTER(dst, src, bytes, stream);
    return IN_CONTEXT(return copy_async(call, device, {dst, address(src), bytes, cudaMemcpyDeviceToHost}, stream));
}

API CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
    ENTER(dst, src, bytes, stream);
    return IN_CONTEXT(return copy_async(call, device, {address(dst), address(src), bytes, cudaMemcpyDeviceToDevice}, stream));
}

API CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src, CUcontext src_context, size_t bytes,
                               CUstream stream) {
    ENTER(dst, dst_context, src, src_context, bytes, stream);
    return with_context(call, [&](Device& device) -> Status {
        Device *to, *from;
        TRY(find_context(dst_context, to));
        TRY(find_context(src_context, from));
        return copy_peer(call, device, {address(dst), address(src), bytes, cudaMemcpyDeviceToDevice}, *to, *from, stream);
    });
}

// Streams, events and graphs.

API CUresult cuStreamCreate(CUstream* out, unsigned flags) {
    ENTER(out, flags);
    return IN_CONTEXT(return flags & ~CU_STREAM_NON_BLOCKING ? cudaErrorInvalidValue : stream_create(device, !flags, untyped(out)));
}

API CUresult cuStreamDestroy(CUstream stream) {
    ENTER(stream);
    return IN_CONTEXT(return stream_destroy(stream));
}

API CUresult cuStreamSynchronize(CUstream stream) {
    ENTER(stream);
    return IN_CONTEXT(return stream_synchronize(device, stream));
}

API CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER(stream, event, flags);
    return IN_CONTEXT(return flags != CU_EVENT_WAIT_DEFAULT ? cudaErrorInvalidValue : stream_wait(device, stream, event));
}

API CUresult cuEventCreate(CUevent* out, unsigned flags) {
    ENTER(out, flags);
    return IN_CONTEXT(return event_create(device, !(flags & CU_EVENT_DISABLE_TIMING), untyped(out)));
}

API CUresult cuEventDestroy(CUevent event) {
    ENTER(event);
    return IN_CONTEXT(return event_destroy(event));
}

API CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER(event, stream);
    return IN_CONTEXT(return event_record(device, event, stream));
}

API CUresult cuEventSynchronize(CUevent event) {
    ENTER(event);
    return IN_CONTEXT(return event_synchronize(event));
}

API CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
    ENTER(milliseconds, start, end);
    return IN_CONTEXT(return event_elapsed(milliseconds, start, end));
}

API CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    ENTER(stream, mode);
    return IN_CONTEXT(return mode > CU_STREAM_CAPTURE_MODE_RELAXED ? cudaErrorInvalidValue : capture_begin(device, stream));
}

API CUresult cuStreamEndCapture(CUstream stream, CUgraph* out) {
    ENTER(stream, out);
    return IN_CONTEXT(return capture_end(device, stream, untyped(out)));
}

API CUresult cuGraphInstantiateWithFlags(CUgraphExec* out, CUgraph graph, unsigned long long flags) {
    ENTER(out, graph, flags);
    return IN_CONTEXT(return flags ? cudaErrorNotSupported : graph_instantiate(graph, untyped(out)));
}

API CUresult cuGraphDestroy(CUgraph graph) {
    ENTER(graph);
    return IN_CONTEXT(return graph_destroy(graph, false));
}

API CUresult cuGraphExecDestroy(CUgraphExec instance) {
    ENTER(instance);
    return IN_CONTEXT(return graph_destroy(instance, true));
}

API CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
    ENTER(instance, stream);
    return IN_CONTEXT(return graph_launch(device, instance, stream));
}
