package opencl

import (
	"gpubench/cuda"
	"gpubench/internal/backend/origin"
)

const (
	oneContext = "the OpenCL back end keeps one context for each device"
	noPeers    = "OpenCL cannot copy between the contexts of two devices"
	noTextures = "the OpenCL back end makes no images"
	noGraphs   = "OpenCL 1.2 cannot record and replay commands"
)

// API names the OpenCL function that does the work of each call.
func (b *backend) API() cuda.API {
	const write, read, copyOnDevice = "clEnqueueWriteBuffer", "clEnqueueReadBuffer", "clEnqueueCopyBuffer"
	return cuda.API{
		Backend: origin.OpenCL,
		Library: b.cl.path,
		Names: map[cuda.Call]string{
			cuda.CallRegister:             "registration",
			cuda.CallGetVersion:           "clGetPlatformInfo",
			cuda.CallGetDeviceCount:       "clGetDeviceIDs",
			cuda.CallGetDeviceProperties:  "clGetDeviceInfo",
			cuda.CallSetDevice:            "clCreateContext",
			cuda.CallDeviceSynchronize:    "clFinish",
			cuda.CallGetSymbolAddress:     "clBuildProgram",
			cuda.CallLaunchKernel:         "clEnqueueNDRangeKernel",
			cuda.CallMalloc:               "clCreateBuffer",
			cuda.CallFree:                 "clReleaseMemObject",
			cuda.CallHostAlloc:            "clEnqueueMapBuffer",
			cuda.CallFreeHost:             "clEnqueueUnmapMemObject",
			cuda.CallHostGetDevicePointer: "clCreateBuffer",
			cuda.CallMemcpy:               write,
			cuda.CallMemcpyAsync:          write,
			cuda.CallMemcpyToSymbol:       write,
			cuda.CallMemcpyToSymbolAsync:  write,
			cuda.CallMemcpyFromSymbol:     read,
			cuda.CallStreamCreate:         "clCreateCommandQueue",
			cuda.CallStreamDestroy:        "clReleaseCommandQueue",
			cuda.CallStreamSynchronize:    "clFinish",
			cuda.CallStreamWaitEvent:      "clEnqueueBarrierWithWaitList",
			cuda.CallEventCreate:          "event creation",
			cuda.CallEventDestroy:         "clReleaseEvent",
			cuda.CallEventRecord:          "clEnqueueMarkerWithWaitList",
			cuda.CallEventSynchronize:     "clWaitForEvents",
			cuda.CallEventElapsedTime:     "clGetEventProfilingInfo",
			// These name only cases that are skipped.
			cuda.CallGraphExecKernelNodeSetParams: "clUpdateMutableCommandsKHR",
			cuda.CallCreateTextureObject:          "clCreateImage",
			cuda.CallMemcpyPeerAsync:              "clEnqueueMigrateMemObjects",
			cuda.CallGraphLaunch:                  "clEnqueueCommandBufferKHR",
		},
		Directed: map[cuda.Kind]map[cuda.Call]string{
			cuda.DeviceToHost: {cuda.CallMemcpy: read, cuda.CallMemcpyAsync: read},
			cuda.DeviceToDevice: {
				cuda.CallMemcpy: copyOnDevice, cuda.CallMemcpyAsync: copyOnDevice, cuda.CallMemcpyFromSymbol: copyOnDevice,
				cuda.CallMemcpyToSymbol: copyOnDevice, cuda.CallMemcpyToSymbolAsync: copyOnDevice,
			},
		},
		Missing: map[cuda.Call]string{
			cuda.CallDeviceEnablePeerAccess:       noPeers,
			cuda.CallDeviceDisablePeerAccess:      noPeers,
			cuda.CallMemcpyPeerAsync:              noPeers,
			cuda.CallCtxCreate:                    oneContext,
			cuda.CallDeviceReset:                  "OpenCL has no reset",
			cuda.CallStreamBeginCapture:           noGraphs,
			cuda.CallStreamEndCapture:             noGraphs,
			cuda.CallGraphLaunch:                  noGraphs,
			cuda.CallGraphDestroy:                 noGraphs,
			cuda.CallGraphAddKernelNode:           noGraphs,
			cuda.CallGraphExecKernelNodeSetParams: noGraphs,
			cuda.CallCreateTextureObject:          noTextures,
			cuda.CallDestroyTextureObject:         noTextures,
		},
		Lacks: map[cuda.Feature]string{
			cuda.DeviceSymbols:   "OpenCL 1.2 has no writable program-scope variables",
			cuda.SymbolCalls:     "OpenCL has buffers and no symbols to look up",
			cuda.SeveralContexts: oneContext,
			cuda.SlicedBuffers:   "that takes sub-buffers, and NVIDIA's OpenCL driver crashes when many are released",
			cuda.CycleCounter:    "OpenCL kernels cannot read a clock",
			cuda.Warps:           "OpenCL does not say which work-items run in step",
			cuda.LoadingModes:    "an OpenCL program is built when the application asks",
			cuda.Cubins:          "OpenCL programs are built from source",
			cuda.CurrentDevice:   "OpenCL names the queue in every call, so there is nothing to switch",
		},
		Terms: map[cuda.Term]string{
			cuda.TermConstant:    "__constant",
			cuda.TermAllocated:   "a __global buffer",
			cuda.TermDriverInit:  "platform initialisation",
			cuda.TermJIT:         "program build",
			cuda.TermStream:      "queue",
			cuda.TermFirstSymbol: "program build",
			"shared":             "__local",
		},
	}
}

// refuse returns the error for a request that cannot be put to the driver.
func (b *backend) refuse(call cuda.Call, s status, detail string) error {
	return s.explain(b.API().Name(call), detail)
}
