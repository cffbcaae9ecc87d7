// The driver's functions that the stand-in libcudart hands out. Each must have the
// type that NVIDIA declares for its version, and only that version is given.
#include <cudaTypedefs.h>

#include <cstring>

#include "runtime.h"

using namespace standin;

namespace driver {
namespace {

// A CUdevice is not its ordinal here, so that nothing can count on that.
constexpr int first_device = 1000;

template <class Body>
CUresult on_device(const Call& call, CUdevice handle, Body body) {
    Device* device;
    const Status status = call.plan.fail ? call.plan.fail : find_device(handle - first_device, device);
    return static_cast<CUresult>(status ? status : body(*device));
}

CUresult cuDeviceGet(CUdevice* out, int ordinal) {
    ENTER(out, ordinal);
    return on_device(call, first_device + ordinal, [&](Device&) { return *out = first_device + ordinal, cudaSuccess; });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice handle) {
    ENTER(uuid, handle);
    return on_device(call, handle, [&](Device& device) { return instance_uuid_bytes(device.physical, uuid->bytes), cudaSuccess; });
}

CUresult cuCtxCreate(CUcontext* out, unsigned flags, CUdevice handle) {
    ENTER(out, flags, handle);
    return on_device(call, handle, [&](Device& device) -> Status {
        TRY(flags ? cudaErrorInvalidValue : add_context(device, added_context));
        return *out = reinterpret_cast<CUcontext>(added_context), cudaSuccess;
    });
}

CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER(context);
    if (!all_contexts().count(reinterpret_cast<Device*>(context))) return CUDA_ERROR_INVALID_CONTEXT;
    return added_context = reinterpret_cast<Device*>(context), CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* name, void** out, int version, cuuint64_t flags, CUdriverProcAddressQueryResult*) {
    *out = nullptr;
#define OFFER(symbol, since, function) \
    if (!strcmp(name, #symbol) && version == since) *out = reinterpret_cast<void*>(PFN_##symbol##_v##since{function})
    OFFER(cuGetProcAddress, 12000, cuGetProcAddress);
    OFFER(cuDeviceGet, 2000, cuDeviceGet);
    OFFER(cuDeviceGetUuid, 11040, cuDeviceGetUuid_v2);
    OFFER(cuCtxCreate, 3020, cuCtxCreate);
    OFFER(cuCtxSetCurrent, 4000, cuCtxSetCurrent);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

}  // namespace
}  // namespace driver

API cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** out, unsigned version, unsigned long long flags,
                                                 cudaDriverEntryPointQueryResult*) {
    ENTER(name, out, version, flags);
    return with_driver(call, [&] { return static_cast<Status>(driver::cuGetProcAddress(name, out, version, flags, nullptr)); });
}

API cudaError_t cudaGetDriverEntryPoint(const char* name, void** out, unsigned long long flags, cudaDriverEntryPointQueryResult*) {
    ENTER(name, out, flags);
    return with_driver(call, [&] { return static_cast<Status>(driver::cuGetProcAddress(name, out, 12000, flags, nullptr)); });
}
