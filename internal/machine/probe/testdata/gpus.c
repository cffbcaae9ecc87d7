// Stands in front of the system's OpenCL loader, and calls every device a GPU.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *written) {
    __typeof__(clGetDeviceInfo) *system = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_int status = system(device, name, size, value, written);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}
