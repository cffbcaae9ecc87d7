// What the files of the stand-in libcudart share.
#pragma once

#include <cuda_runtime_api.h>

#include "core.h"

namespace standin {

// Whether the runtime finds a driver that it can use, and a device.
Status check_driver();
// Creates the context of this thread's device, unless it has one.
Status current_context(Device*& device);
// Notes a failure as the thread's last error.
Status finish(Status status);
// Loads every registered image, as eager loading does along with a context.
void load_registered(Device& device);
void unload_registered(Device& device);
// The context that the driver's calls have made current in place of the device's own, or null.
extern thread_local Device* added_context;

// Runs the body of a call that needs the driver and no context.
template <class Body>
Status with_driver(const Call& call, Body body) {
    Status status = call.plan.fail ? call.plan.fail : check_driver();
    return finish(status ? status : body());
}

// Runs the body of a call that needs the current device's context.
template <class Body>
Status with_context(const Call& call, Body body) {
    return with_driver(call, [&]() -> Status {
        Device* device;
        TRY(current_context(device));
        return body(*device);
    });
}

}  // namespace standin

#define IN_CONTEXT(...) standin::with_context(call, [&]([[maybe_unused]] standin::Device& device) -> standin::Status { __VA_ARGS__; })
