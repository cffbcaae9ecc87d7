// Package cudaerr knows CUDA's error codes: their numbers and names, which of
// them end a process's use of the GPU, and what to do about each.
package cudaerr

import "cmp"

// Code is a cudaError_t.
type Code int32

// The codes that gpubench tells apart.
const (
	Success                    Code = 0
	InvalidValue               Code = 1
	MemoryAllocation           Code = 2
	InitializationError        Code = 3
	InvalidConfiguration       Code = 9
	InvalidSymbol              Code = 13
	InvalidDevicePointer       Code = 17
	InvalidMemcpyDirection     Code = 21
	StubLibrary                Code = 34
	InsufficientDriver         Code = 35
	CallRequiresNewerDriver    Code = 36
	DevicesUnavailable         Code = 46
	InvalidDeviceFunction      Code = 98
	NoDevice                   Code = 100
	InvalidDevice              Code = 101
	InvalidKernelImage         Code = 200
	DeviceUninitialized        Code = 201
	NoKernelImageForDevice     Code = 209
	ECCUncorrectable           Code = 214
	DeviceAlreadyInUse         Code = 216
	PeerAccessUnsupported      Code = 217
	InvalidPtx                 Code = 218
	JitCompilerNotFound        Code = 221
	UnsupportedPtxVersion      Code = 222
	JitCompilationDisabled     Code = 223
	OperatingSystem            Code = 304
	InvalidResourceHandle      Code = 400
	IllegalState               Code = 401
	SymbolNotFound             Code = 500
	NotReady                   Code = 600
	IllegalAddress             Code = 700
	LaunchOutOfResources       Code = 701
	LaunchTimeout              Code = 702
	PeerAccessAlreadyEnabled   Code = 704
	PeerAccessNotEnabled       Code = 705
	Assert                     Code = 710
	TooManyPeers               Code = 711
	HardwareStackError         Code = 714
	IllegalInstruction         Code = 715
	MisalignedAddress          Code = 716
	InvalidAddressSpace        Code = 717
	InvalidPc                  Code = 718
	LaunchFailure              Code = 719
	NotPermitted               Code = 800
	NotSupported               Code = 801
	SystemNotReady             Code = 802
	SystemDriverMismatch       Code = 803
	CompatNotSupportedOnDevice Code = 804
	MpsConnectionFailed        Code = 805
	StreamCaptureUnsupported   Code = 900
	StreamCaptureInvalidated   Code = 901
	Unknown                    Code = 999
)

// codeNames holds each code's name in the runtime and, if it has one, in the driver.
var codeNames = map[Code]struct{ runtime, driver string }{
	Success:                    {"cudaSuccess", "CUDA_SUCCESS"},
	InvalidValue:               {"cudaErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE"},
	MemoryAllocation:           {"cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY"},
	InitializationError:        {"cudaErrorInitializationError", "CUDA_ERROR_NOT_INITIALIZED"},
	InvalidConfiguration:       {"cudaErrorInvalidConfiguration", ""},
	InvalidSymbol:              {"cudaErrorInvalidSymbol", ""},
	InvalidDevicePointer:       {"cudaErrorInvalidDevicePointer", ""},
	InvalidMemcpyDirection:     {"cudaErrorInvalidMemcpyDirection", ""},
	StubLibrary:                {"cudaErrorStubLibrary", "CUDA_ERROR_STUB_LIBRARY"},
	InsufficientDriver:         {"cudaErrorInsufficientDriver", ""},
	CallRequiresNewerDriver:    {"cudaErrorCallRequiresNewerDriver", ""},
	DevicesUnavailable:         {"cudaErrorDevicesUnavailable", "CUDA_ERROR_DEVICE_UNAVAILABLE"},
	InvalidDeviceFunction:      {"cudaErrorInvalidDeviceFunction", ""},
	NoDevice:                   {"cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE"},
	InvalidDevice:              {"cudaErrorInvalidDevice", "CUDA_ERROR_INVALID_DEVICE"},
	InvalidKernelImage:         {"cudaErrorInvalidKernelImage", "CUDA_ERROR_INVALID_IMAGE"},
	DeviceUninitialized:        {"cudaErrorDeviceUninitialized", "CUDA_ERROR_INVALID_CONTEXT"},
	NoKernelImageForDevice:     {"cudaErrorNoKernelImageForDevice", "CUDA_ERROR_NO_BINARY_FOR_GPU"},
	ECCUncorrectable:           {"cudaErrorECCUncorrectable", "CUDA_ERROR_ECC_UNCORRECTABLE"},
	DeviceAlreadyInUse:         {"cudaErrorDeviceAlreadyInUse", "CUDA_ERROR_CONTEXT_ALREADY_IN_USE"},
	PeerAccessUnsupported:      {"cudaErrorPeerAccessUnsupported", "CUDA_ERROR_PEER_ACCESS_UNSUPPORTED"},
	InvalidPtx:                 {"cudaErrorInvalidPtx", "CUDA_ERROR_INVALID_PTX"},
	JitCompilerNotFound:        {"cudaErrorJitCompilerNotFound", "CUDA_ERROR_JIT_COMPILER_NOT_FOUND"},
	UnsupportedPtxVersion:      {"cudaErrorUnsupportedPtxVersion", "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
	JitCompilationDisabled:     {"cudaErrorJitCompilationDisabled", "CUDA_ERROR_JIT_COMPILATION_DISABLED"},
	OperatingSystem:            {"cudaErrorOperatingSystem", "CUDA_ERROR_OPERATING_SYSTEM"},
	InvalidResourceHandle:      {"cudaErrorInvalidResourceHandle", "CUDA_ERROR_INVALID_HANDLE"},
	IllegalState:               {"cudaErrorIllegalState", "CUDA_ERROR_ILLEGAL_STATE"},
	SymbolNotFound:             {"cudaErrorSymbolNotFound", "CUDA_ERROR_NOT_FOUND"},
	NotReady:                   {"cudaErrorNotReady", "CUDA_ERROR_NOT_READY"},
	IllegalAddress:             {"cudaErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS"},
	LaunchOutOfResources:       {"cudaErrorLaunchOutOfResources", "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"},
	LaunchTimeout:              {"cudaErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT"},
	PeerAccessAlreadyEnabled:   {"cudaErrorPeerAccessAlreadyEnabled", "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED"},
	PeerAccessNotEnabled:       {"cudaErrorPeerAccessNotEnabled", "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED"},
	Assert:                     {"cudaErrorAssert", "CUDA_ERROR_ASSERT"},
	TooManyPeers:               {"cudaErrorTooManyPeers", "CUDA_ERROR_TOO_MANY_PEERS"},
	HardwareStackError:         {"cudaErrorHardwareStackError", "CUDA_ERROR_HARDWARE_STACK_ERROR"},
	IllegalInstruction:         {"cudaErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION"},
	MisalignedAddress:          {"cudaErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS"},
	InvalidAddressSpace:        {"cudaErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_ADDRESS_SPACE"},
	InvalidPc:                  {"cudaErrorInvalidPc", "CUDA_ERROR_INVALID_PC"},
	LaunchFailure:              {"cudaErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED"},
	NotPermitted:               {"cudaErrorNotPermitted", "CUDA_ERROR_NOT_PERMITTED"},
	NotSupported:               {"cudaErrorNotSupported", "CUDA_ERROR_NOT_SUPPORTED"},
	SystemNotReady:             {"cudaErrorSystemNotReady", "CUDA_ERROR_SYSTEM_NOT_READY"},
	SystemDriverMismatch:       {"cudaErrorSystemDriverMismatch", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"},
	CompatNotSupportedOnDevice: {"cudaErrorCompatNotSupportedOnDevice", "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE"},
	MpsConnectionFailed:        {"cudaErrorMpsConnectionFailed", "CUDA_ERROR_MPS_CONNECTION_FAILED"},
	StreamCaptureUnsupported:   {"cudaErrorStreamCaptureUnsupported", "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"},
	StreamCaptureInvalidated:   {"cudaErrorStreamCaptureInvalidated", "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED"},
	Unknown:                    {"cudaErrorUnknown", "CUDA_ERROR_UNKNOWN"},
}

// String returns the code's name in NVIDIA's headers.
func (c Code) String() string { return cmp.Or(codeNames[c].runtime, "unrecognised CUDA error") }

// Known reports whether the code is one of those above.
func (c Code) Known() bool { return codeNames[c].runtime != "" }

// DriverName returns the driver's name for the code, or "" if it has none.
func (c Code) DriverName() string { return codeNames[c].driver }

// Sticky reports whether the error poisons the process: every later call
// fails the same way.
func (c Code) Sticky() bool {
	const contained, tensorMemoryLeak, mpsClientTerminated, externalDevice = 226, 721, 810, 911
	switch c {
	case ECCUncorrectable, IllegalAddress, LaunchTimeout, Assert,
		contained, tensorMemoryLeak, mpsClientTerminated, externalDevice:
		return true
	}
	return c >= HardwareStackError && c <= LaunchFailure
}
