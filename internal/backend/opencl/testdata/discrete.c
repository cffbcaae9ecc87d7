// A loader that puts two PoCL devices behind the habits of a machine with a
// graphics card, which PoCL itself lacks. It is linked to the real loader, which
// supplies every function that is not here. It serves one thread.
//
//  - There are four platforms: a CPU's, an empty one, a broken one and a GPU's.
//  - A CL_MEM_USE_HOST_PTR buffer is a copy, which only map and unmap update.
//  - Writes and launches count as held back until a flush or a wait.

#define CL_TARGET_OPENCL_VERSION 300
#define _GNU_SOURCE
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

enum { CPU, EMPTY, BROKEN, GPU, PLATFORMS };
static char platforms[PLATFORMS];
static cl_platform_id pocl;
static cl_device_id devices[2];
static int held;

// Returns how many commands the driver would still be holding back.
int held_back(void) { return held; }

static cl_platform_id platform(int which) { return (cl_platform_id)&platforms[which]; }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* ids, cl_uint* count) {
    cl_int status = REAL(clGetPlatformIDs)(1, &pocl, NULL);
    if (status != CL_SUCCESS) return status;
    for (cl_uint i = 0; i < room && i < PLATFORMS; i++) ids[i] = platform(i);
    if (count) *count = PLATFORMS;
    return REAL(clGetDeviceIDs)(pocl, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
}

cl_int clGetDeviceIDs(cl_platform_id from, cl_device_type type, cl_uint room, cl_device_id* ids, cl_uint* count) {
    if (type != CL_DEVICE_TYPE_ALL) return CL_INVALID_DEVICE_TYPE;
    if (from == platform(EMPTY)) return CL_DEVICE_NOT_FOUND;
    if (from == platform(BROKEN)) return CL_OUT_OF_RESOURCES;
    if (room) ids[0] = devices[from == platform(GPU)];
    if (count) *count = 1;
    return CL_SUCCESS;
}

static cl_int answer(const void* value, size_t bytes, size_t room, void* out, size_t* needed) {
    if (out && room < bytes) return CL_INVALID_VALUE;
    if (out) memcpy(out, value, bytes);
    if (needed) *needed = bytes;
    return CL_SUCCESS;
}
#define ANSWER(value) answer(&(value), sizeof(value), room, out, needed)

cl_int clGetPlatformInfo(cl_platform_id of, cl_platform_info what, size_t room, void* out, size_t* needed) {
    if (of == platform(GPU) && what == CL_PLATFORM_NAME) return ANSWER("Card platform");
    return REAL(clGetPlatformInfo)(pocl, what, room, out, needed);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* out, size_t* needed) {
    const cl_device_type type = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT;
    const cl_device_pci_bus_info_khr bus = {.pci_domain = 1, .pci_bus = 0x3b, .pci_device = 2, .pci_function = 3};
    const cl_uchar uuid[CL_UUID_SIZE_KHR] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (device == devices[1]) {
        switch (what) {
        case CL_DEVICE_TYPE: return ANSWER(type);
        case CL_DEVICE_NAME: return ANSWER("gfx0 ");
        case CL_DEVICE_BOARD_NAME_AMD: return ANSWER("Stand-in card");
        case CL_DEVICE_EXTENSIONS: return ANSWER("cl_amd_device_attribute_query cl_khr_device_uuid cl_khr_pci_bus_info");
        case CL_DEVICE_PCI_BUS_INFO_KHR: return ANSWER(bus);
        case CL_DEVICE_UUID_KHR: return ANSWER(uuid);
        }
    }
    return REAL(clGetDeviceInfo)(device, what, room, out, needed);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* ids,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
    const cl_context_properties wanted[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)platform(ids[0] == devices[1] ? GPU : CPU), 0};
    if (!properties || memcmp(properties, wanted, sizeof wanted)) {
        *status = CL_INVALID_PLATFORM;
        return NULL;
    }
    return REAL(clCreateContext)(NULL, count, ids, notify, data, status);
}

// The latest CL_MEM_USE_HOST_PTR buffer.
static struct {
    cl_mem buffer;
    void* host;
    size_t bytes;
} shadow;

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    if (!(flags & CL_MEM_USE_HOST_PTR)) {
        cl_mem buffer = REAL(clCreateBuffer)(context, flags, bytes, host, status);
        if (buffer == shadow.buffer) shadow.buffer = NULL;
        return buffer;
    }
    shadow.host = host;
    shadow.bytes = bytes;
    return shadow.buffer = REAL(clCreateBuffer)(context, flags ^ CL_MEM_USE_HOST_PTR ^ CL_MEM_COPY_HOST_PTR, bytes, host, status);
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t bytes, cl_uint waits, const cl_event* list, cl_event* event, cl_int* status) {
    if (buffer != shadow.buffer) {
        return REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, bytes, waits, list, event, status);
    }
    char* at = (char*)shadow.host + offset;
    *status = REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, bytes, at, waits, list, event);
    return at;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* at, cl_uint waits, const cl_event* list, cl_event* event) {
    if (buffer != shadow.buffer) return REAL(clEnqueueUnmapMemObject)(queue, buffer, at, waits, list, event);
    return REAL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, shadow.bytes, shadow.host, waits, list, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                            const void* host, cl_uint waits, const cl_event* list, cl_event* event) {
    held = blocking ? 0 : held + 1;
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, bytes, host, waits, list, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* list, cl_event* event) {
    held++;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, list, event);
}

cl_int clFlush(cl_command_queue queue) {
    held = 0;
    return REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue) {
    held = 0;
    return REAL(clFinish)(queue);
}
