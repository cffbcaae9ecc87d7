package opencl

import (
	"cmp"
	"fmt"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// status is the cl_int with which an OpenCL call ends.
type status int32

// The statuses that the back end acts on or gives itself.
const (
	success               status = 0
	deviceNotFound        status = -1
	invalidValue          status = -30
	invalidDevice         status = -33
	invalidCommandQueue   status = -36
	invalidMemObject      status = -38
	invalidKernelName     status = -46
	invalidKernel         status = -48
	invalidKernelArgs     status = -52
	invalidGlobalWorkSize status = -63
	invalidEvent          status = -58
	invalidBufferSize     status = -61
	platformNotFoundKhr   status = -1001
)

// statuses names what the calls in use can return, each with the nearest CUDA code.
var statuses = map[status]struct {
	name string
	code cudaerr.Code
}{
	-1:    {"CL_DEVICE_NOT_FOUND", cudaerr.NoDevice},
	-2:    {"CL_DEVICE_NOT_AVAILABLE", cudaerr.DevicesUnavailable},
	-3:    {"CL_COMPILER_NOT_AVAILABLE", cudaerr.JitCompilerNotFound},
	-4:    {"CL_MEM_OBJECT_ALLOCATION_FAILURE", cudaerr.MemoryAllocation},
	-5:    {"CL_OUT_OF_RESOURCES", cudaerr.LaunchOutOfResources},
	-6:    {"CL_OUT_OF_HOST_MEMORY", cudaerr.MemoryAllocation},
	-7:    {"CL_PROFILING_INFO_NOT_AVAILABLE", cudaerr.NotReady},
	-8:    {"CL_MEM_COPY_OVERLAP", cudaerr.InvalidValue},
	-11:   {"CL_BUILD_PROGRAM_FAILURE", cudaerr.InvalidKernelImage},
	-12:   {"CL_MAP_FAILURE", cudaerr.MemoryAllocation},
	-13:   {"CL_MISALIGNED_SUB_BUFFER_OFFSET", cudaerr.InvalidValue},
	-14:   {"CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", cudaerr.LaunchFailure},
	-19:   {"CL_KERNEL_ARG_INFO_NOT_AVAILABLE", cudaerr.InvalidKernelImage},
	-30:   {"CL_INVALID_VALUE", cudaerr.InvalidValue},
	-31:   {"CL_INVALID_DEVICE_TYPE", cudaerr.InvalidValue},
	-32:   {"CL_INVALID_PLATFORM", cudaerr.InitializationError},
	-33:   {"CL_INVALID_DEVICE", cudaerr.InvalidDevice},
	-34:   {"CL_INVALID_CONTEXT", cudaerr.InvalidResourceHandle},
	-35:   {"CL_INVALID_QUEUE_PROPERTIES", cudaerr.InvalidValue},
	-36:   {"CL_INVALID_COMMAND_QUEUE", cudaerr.InvalidResourceHandle},
	-37:   {"CL_INVALID_HOST_PTR", cudaerr.InvalidValue},
	-38:   {"CL_INVALID_MEM_OBJECT", cudaerr.InvalidDevicePointer},
	-42:   {"CL_INVALID_BINARY", cudaerr.InvalidKernelImage},
	-43:   {"CL_INVALID_BUILD_OPTIONS", cudaerr.InvalidKernelImage},
	-44:   {"CL_INVALID_PROGRAM", cudaerr.InvalidKernelImage},
	-45:   {"CL_INVALID_PROGRAM_EXECUTABLE", cudaerr.InvalidKernelImage},
	-46:   {"CL_INVALID_KERNEL_NAME", cudaerr.InvalidDeviceFunction},
	-47:   {"CL_INVALID_KERNEL_DEFINITION", cudaerr.InvalidDeviceFunction},
	-48:   {"CL_INVALID_KERNEL", cudaerr.InvalidDeviceFunction},
	-49:   {"CL_INVALID_ARG_INDEX", cudaerr.InvalidValue},
	-50:   {"CL_INVALID_ARG_VALUE", cudaerr.InvalidValue},
	-51:   {"CL_INVALID_ARG_SIZE", cudaerr.InvalidValue},
	-52:   {"CL_INVALID_KERNEL_ARGS", cudaerr.InvalidValue},
	-53:   {"CL_INVALID_WORK_DIMENSION", cudaerr.InvalidConfiguration},
	-54:   {"CL_INVALID_WORK_GROUP_SIZE", cudaerr.InvalidConfiguration},
	-55:   {"CL_INVALID_WORK_ITEM_SIZE", cudaerr.InvalidConfiguration},
	-56:   {"CL_INVALID_GLOBAL_OFFSET", cudaerr.InvalidValue},
	-57:   {"CL_INVALID_EVENT_WAIT_LIST", cudaerr.InvalidResourceHandle},
	-58:   {"CL_INVALID_EVENT", cudaerr.InvalidResourceHandle},
	-59:   {"CL_INVALID_OPERATION", cudaerr.IllegalState},
	-61:   {"CL_INVALID_BUFFER_SIZE", cudaerr.MemoryAllocation},
	-63:   {"CL_INVALID_GLOBAL_WORK_SIZE", cudaerr.InvalidConfiguration},
	-64:   {"CL_INVALID_PROPERTY", cudaerr.InvalidValue},
	-1001: {"CL_PLATFORM_NOT_FOUND_KHR", cudaerr.NoDevice},
}

// err returns nil for success, and otherwise the failure of the named function.
func (s status) err(function string) error {
	if s == success {
		return nil
	}
	return s.explain(function, "")
}

// explain returns the failure of the named function, with its detail. The back
// end also uses it for a request that it cannot put to the driver at all.
func (s status) explain(function, detail string) error {
	return &cuda.Error{Func: function, Code: cmp.Or(statuses[s].code, cudaerr.Unknown), Native: s.String(), Detail: detail}
}

func (s status) String() string {
	return fmt.Sprintf("%s (%d)", cmp.Or(statuses[s].name, "unrecognised OpenCL error"), int32(s))
}
