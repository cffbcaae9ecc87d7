package opencl

import (
	"cmp"
	"fmt"

	"gpubench/cuda"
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
	code cuda.Code
}{
	-1:    {"CL_DEVICE_NOT_FOUND", cuda.NoDevice},
	-2:    {"CL_DEVICE_NOT_AVAILABLE", cuda.DevicesUnavailable},
	-3:    {"CL_COMPILER_NOT_AVAILABLE", cuda.JitCompilerNotFound},
	-4:    {"CL_MEM_OBJECT_ALLOCATION_FAILURE", cuda.MemoryAllocation},
	-5:    {"CL_OUT_OF_RESOURCES", cuda.LaunchOutOfResources},
	-6:    {"CL_OUT_OF_HOST_MEMORY", cuda.MemoryAllocation},
	-7:    {"CL_PROFILING_INFO_NOT_AVAILABLE", cuda.NotReady},
	-8:    {"CL_MEM_COPY_OVERLAP", cuda.InvalidValue},
	-11:   {"CL_BUILD_PROGRAM_FAILURE", cuda.InvalidKernelImage},
	-12:   {"CL_MAP_FAILURE", cuda.MemoryAllocation},
	-13:   {"CL_MISALIGNED_SUB_BUFFER_OFFSET", cuda.InvalidValue},
	-14:   {"CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", cuda.LaunchFailure},
	-19:   {"CL_KERNEL_ARG_INFO_NOT_AVAILABLE", cuda.InvalidKernelImage},
	-30:   {"CL_INVALID_VALUE", cuda.InvalidValue},
	-31:   {"CL_INVALID_DEVICE_TYPE", cuda.InvalidValue},
	-32:   {"CL_INVALID_PLATFORM", cuda.InitializationError},
	-33:   {"CL_INVALID_DEVICE", cuda.InvalidDevice},
	-34:   {"CL_INVALID_CONTEXT", cuda.InvalidResourceHandle},
	-35:   {"CL_INVALID_QUEUE_PROPERTIES", cuda.InvalidValue},
	-36:   {"CL_INVALID_COMMAND_QUEUE", cuda.InvalidResourceHandle},
	-37:   {"CL_INVALID_HOST_PTR", cuda.InvalidValue},
	-38:   {"CL_INVALID_MEM_OBJECT", cuda.InvalidDevicePointer},
	-42:   {"CL_INVALID_BINARY", cuda.InvalidKernelImage},
	-43:   {"CL_INVALID_BUILD_OPTIONS", cuda.InvalidKernelImage},
	-44:   {"CL_INVALID_PROGRAM", cuda.InvalidKernelImage},
	-45:   {"CL_INVALID_PROGRAM_EXECUTABLE", cuda.InvalidKernelImage},
	-46:   {"CL_INVALID_KERNEL_NAME", cuda.InvalidDeviceFunction},
	-47:   {"CL_INVALID_KERNEL_DEFINITION", cuda.InvalidDeviceFunction},
	-48:   {"CL_INVALID_KERNEL", cuda.InvalidDeviceFunction},
	-49:   {"CL_INVALID_ARG_INDEX", cuda.InvalidValue},
	-50:   {"CL_INVALID_ARG_VALUE", cuda.InvalidValue},
	-51:   {"CL_INVALID_ARG_SIZE", cuda.InvalidValue},
	-52:   {"CL_INVALID_KERNEL_ARGS", cuda.InvalidValue},
	-53:   {"CL_INVALID_WORK_DIMENSION", cuda.InvalidConfiguration},
	-54:   {"CL_INVALID_WORK_GROUP_SIZE", cuda.InvalidConfiguration},
	-55:   {"CL_INVALID_WORK_ITEM_SIZE", cuda.InvalidConfiguration},
	-56:   {"CL_INVALID_GLOBAL_OFFSET", cuda.InvalidValue},
	-57:   {"CL_INVALID_EVENT_WAIT_LIST", cuda.InvalidResourceHandle},
	-58:   {"CL_INVALID_EVENT", cuda.InvalidResourceHandle},
	-59:   {"CL_INVALID_OPERATION", cuda.IllegalState},
	-61:   {"CL_INVALID_BUFFER_SIZE", cuda.MemoryAllocation},
	-63:   {"CL_INVALID_GLOBAL_WORK_SIZE", cuda.InvalidConfiguration},
	-64:   {"CL_INVALID_PROPERTY", cuda.InvalidValue},
	-1001: {"CL_PLATFORM_NOT_FOUND_KHR", cuda.NoDevice},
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
	return &cuda.Error{Func: function, Code: cmp.Or(statuses[s].code, cuda.Unknown), Native: s.String(), Detail: detail}
}

func (s status) String() string {
	return fmt.Sprintf("%s (%d)", cmp.Or(statuses[s].name, "unrecognised OpenCL error"), int32(s))
}
