package opencl

// Values from Khronos's cl.h and cl_ext.h. A test holds each one against the
// macro of the same name: memReadOnly is CL_MEM_READ_ONLY.
const (
	platformName = 0x0902

	deviceTypeCPU = 1 << 1
	deviceTypeGPU = 1 << 2
	deviceTypeAll = 0xFFFFFFFF

	deviceType                = 0x1000
	deviceMaxComputeUnits     = 0x1002
	deviceMaxClockFrequency   = 0x100C
	deviceMaxParameterSize    = 0x1017
	deviceGlobalMemCacheSize  = 0x101E
	deviceAvailable           = 0x1027
	deviceCompilerAvailable   = 0x1028
	deviceName                = 0x102B
	driverVersion             = 0x102D
	deviceVersion             = 0x102F
	deviceExtensions          = 0x1030
	deviceHostUnifiedMemory   = 0x1035
	deviceUUIDKhr             = 0x106A
	deviceKernelExecTimeoutNV = 0x4005
	deviceBoardNameAMD        = 0x4038
	devicePCIBusInfoKhr       = 0x410F

	contextPlatform      = 0x1084
	queueProfilingEnable = 1 << 1

	memReadWrite           = 1 << 0
	memReadOnly            = 1 << 2
	memUseHostPtr          = 1 << 3
	memAllocHostPtr        = 1 << 4
	memCopyHostPtr         = 1 << 5
	mapRead                = 1 << 0
	mapWrite               = 1 << 1
	bufferCreateTypeRegion = 0x1220

	programBuildLog = 0x1183
	kernelNumArgs   = 0x1191
	kernelArgName   = 0x119A

	profilingCommandStart = 0x1282
	profilingCommandEnd   = 0x1283
)
