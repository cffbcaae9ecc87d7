package cudaerr

import "cmp"

// Advice explains an error code to someone who has just met it.
type Advice struct {
	// Cause is what the code most often means.
	Cause string
	// Next is what to do about it.
	Next string
}

// String joins the cause and the next step in one clause each.
func (a Advice) String() string { return a.Cause + "; " + a.Next }

// Advice returns the likely cause of the error and a next step.
func (c Code) Advice() Advice {
	return cmp.Or(advice[c], Advice{"the CUDA library reported a rare error", nextReport})
}

const (
	nextReport = "run `gpubench check`, and report this with the output of `gpubench doctor`"
	nextOther  = "try --backend driver, and report this with the output of `gpubench doctor`"
	nextUpdate = "update the NVIDIA driver"
	nextBusy   = "see who uses it with nvidia-smi, then wait, or choose another with --devices"
	nextPeer   = "see which pairs can with `nvidia-smi topo -p2p r`, and choose them with --devices"
)

var (
	kernelFault = Advice{"a kernel faulted, which ends this process's use of the GPU",
		"look for Xid lines in the system log, and run `gpubench check` under compute-sanitizer"}
	misuse = Advice{"the library refused a call's arguments", nextReport}
)

var advice = map[Code]Advice{
	InvalidValue:           misuse,
	InvalidDevicePointer:   misuse,
	InvalidMemcpyDirection: misuse,
	InvalidResourceHandle:  {"a stream or event was used on another device, or after its release", nextReport},
	IllegalState:           {"a call came when its stream or graph was in the wrong state", nextReport},
	DeviceUninitialized:    {"the calling thread has no CUDA context", nextReport},
	NotReady:               {"asynchronous work has not finished", "wait for its stream or event first"},

	MemoryAllocation: {"the GPU, or the host's pinned memory, is full",
		"end other programs that nvidia-smi lists, or ask for smaller --sizes"},
	InitializationError: {"the driver could not be initialised",
		"check that nvidia-smi works and that this user may open /dev/nvidia*"},
	StubLibrary: {"the libcuda that was loaded is the toolkit's stub, which is only for linking",
		"take its stubs folder off LD_LIBRARY_PATH, and install the NVIDIA driver if there is none"},
	InsufficientDriver: {"the NVIDIA driver is missing, or older than the CUDA runtime",
		"install driver 525 or later for CUDA 12, or 580 or later for CUDA 13"},
	CallRequiresNewerDriver: {"this call is newer than the NVIDIA driver", nextUpdate + ", or name an older runtime with --cudart"},
	DevicesUnavailable:      {"the GPU is busy: another process has it in exclusive mode, or computing on it is prohibited", nextBusy},
	DeviceAlreadyInUse:      {"the GPU is busy: another thread has it in exclusive mode", nextBusy},
	NoDevice: {"no CUDA device is visible",
		"check that nvidia-smi lists one and that CUDA_VISIBLE_DEVICES does not hide it; a container needs --gpus all"},
	InvalidDevice: {"no device has that number", "take the numbers for --devices from `gpubench doctor`, and check CUDA_VISIBLE_DEVICES for repeats"},
	OperatingSystem: {"the system refused a call that the driver made",
		"check what the container or sandbox allows, and the permissions of /dev/nvidia*"},
	NotPermitted: {"this user may not make that call", "check the GPU's compute mode with `nvidia-smi -q -d COMPUTE`"},
	NotSupported: {"this device or driver does not offer the call", "leave the case out with --only, or " + nextUpdate},
	SystemNotReady: {"the system is not ready, most often because NVSwitch's fabric manager is not running",
		"start nvidia-fabricmanager, of the same version as the driver"},
	SystemDriverMismatch: {"the driver's libraries and its kernel module differ in version, as after an update",
		"reboot, or take the other libcuda off LD_LIBRARY_PATH"},
	CompatNotSupportedOnDevice: {"a forward-compatibility libcuda was loaded, and this GPU does not support that",
		"take the toolkit's compat folder off the loader's path, or " + nextUpdate},
	MpsConnectionFailed: {"the MPS daemon could not be reached", "restart nvidia-cuda-mps-control, or stop it and unset CUDA_MPS_PIPE_DIRECTORY"},
	ECCUncorrectable:    {"the GPU's memory has an uncorrectable error", "see `nvidia-smi -q -d ECC`, and have the GPU reset"},
	Unknown: {"the driver is in a bad state, as after a suspend or with nvidia_uvm not loaded",
		"reload the nvidia_uvm module, or reboot"},

	InvalidSymbol:         {"the runtime does not know the symbol, often because its image has no code for this GPU", nextOther},
	InvalidDeviceFunction: {"the runtime does not know the kernel, often because its image has no code for this GPU", nextOther},
	SymbolNotFound:        {"the image has no variable or kernel of that name", "check the image's declarations against `cuobjdump -symbols`"},
	InvalidKernelImage:    {"the driver cannot read the device code", nextUpdate},
	NoKernelImageForDevice: {"the image has no code for this GPU's architecture",
		"choose another GPU with --devices, or add the architecture to scripts/build-kernels.sh and rebuild"},
	InvalidPtx:             {"the driver could not compile the PTX", nextUpdate},
	UnsupportedPtxVersion:  {"the PTX is newer than the driver's compiler", nextUpdate + " to one for CUDA 12.9, and unset CUDA_FORCE_PTX_JIT"},
	JitCompilerNotFound:    {"the driver's PTX compiler, libnvidia-ptxjitcompiler, is missing", "install the whole driver package"},
	JitCompilationDisabled: {"PTX compilation is switched off", "unset CUDA_DISABLE_PTX_JIT"},

	InvalidConfiguration: {"a launch asked for more threads or blocks than the device has", nextReport},
	LaunchOutOfResources: {"a launch needs more registers or parameter space than the device has", nextReport},
	LaunchTimeout:        {"the display's watchdog stopped a kernel", "choose a GPU that drives no display with --devices"},
	IllegalAddress:       kernelFault,
	Assert:               kernelFault,
	HardwareStackError:   kernelFault,
	IllegalInstruction:   kernelFault,
	MisalignedAddress:    kernelFault,
	InvalidAddressSpace:  kernelFault,
	InvalidPc:            kernelFault,
	LaunchFailure:        kernelFault,

	PeerAccessUnsupported:    {"these GPUs cannot reach each other's memory", nextPeer},
	PeerAccessNotEnabled:     {"peer access between these GPUs is off", nextPeer},
	PeerAccessAlreadyEnabled: {"peer access is already on", "carry on, since nothing is wrong"},
	TooManyPeers:             {"a GPU has as many peers as it can hold", "choose fewer with --devices"},

	StreamCaptureUnsupported: {"a call was made that a graph cannot capture", nextReport},
	StreamCaptureInvalidated: {"an earlier error spoilt the capture of a graph", nextReport},
}
