package cuda

import (
	"strings"

	"gpubench/internal/ffi"
)

// function is an export of one of NVIDIA's libraries.
type function struct {
	ffi.Func
	// name is the function as programs spell it, without a version suffix.
	name string
}

// export ties a function to its symbol and to the calls that cannot do without it.
type export struct {
	to *function
	// symbols holds the names to try, in order, with spaces between them.
	symbols string
	calls   []Call
}

func need(to *function, symbols string, calls ...Call) export { return export{to, symbols, calls} }

// resolve looks the export up, and reports whether the library has it.
func (e export) resolve(lib *ffi.Library) bool {
	for symbol := range strings.FieldsSeq(e.symbols) {
		*e.to = function{lib.Lookup(symbol), strings.TrimSuffix(symbol, "_v2")}
		if e.to.Func != 0 {
			return true
		}
	}
	return false
}

// common holds the functions that take the same arguments, flags included, in
// the runtime and in the driver.
type common struct {
	driverVersion, deviceCount, attribute, pciBusID, canAccessPeer, synchronize function
	malloc, free, hostAlloc, freeHost, hostDevicePointer                        function
	streamCreate, streamDestroy, streamSynchronize, streamWaitEvent             function
	eventCreate, eventDestroy, eventRecord, eventSynchronize, eventElapsed      function
	beginCapture, endCapture, instantiate, graphDestroy                         function
	graphLaunch, graphExecDestroy, setFuncAttribute                             function
	graphCreate, addKernelNode, setNodeParams, textureCreate, textureDestroy    function
}

// exports lists the common functions. pick chooses between the runtime's symbol
// and the driver's. The first export that a call needs gives the call its name.
func (c *common) exports(pick func(runtime, driver string) string) []export {
	return []export{
		need(&c.driverVersion, pick("cudaDriverGetVersion", "cuDriverGetVersion"), CallGetVersion, CallGetDeviceProperties),
		need(&c.deviceCount, pick("cudaGetDeviceCount", "cuDeviceGetCount"), CallGetDeviceCount, CallGetDeviceProperties),
		need(&c.attribute, pick("cudaDeviceGetAttribute", "cuDeviceGetAttribute"), CallGetDeviceProperties),
		need(&c.pciBusID, pick("cudaDeviceGetPCIBusId", "cuDeviceGetPCIBusId")),
		need(&c.canAccessPeer, pick("cudaDeviceCanAccessPeer", "cuDeviceCanAccessPeer")),
		need(&c.synchronize, pick("cudaDeviceSynchronize", "cuCtxSynchronize"), CallDeviceSynchronize),
		need(&c.setFuncAttribute, pick("cudaFuncSetAttribute", "cuFuncSetAttribute")),
		need(&c.malloc, pick("cudaMalloc", "cuMemAlloc_v2"), CallMalloc),
		need(&c.free, pick("cudaFree", "cuMemFree_v2"), CallFree),
		need(&c.hostAlloc, pick("cudaHostAlloc", "cuMemHostAlloc"), CallHostAlloc),
		need(&c.freeHost, pick("cudaFreeHost", "cuMemFreeHost"), CallFreeHost),
		need(&c.hostDevicePointer, pick("cudaHostGetDevicePointer", "cuMemHostGetDevicePointer_v2"), CallHostGetDevicePointer),
		need(&c.streamCreate, pick("cudaStreamCreateWithFlags", "cuStreamCreate"), CallStreamCreate),
		need(&c.streamDestroy, pick("cudaStreamDestroy", "cuStreamDestroy_v2"), CallStreamDestroy),
		need(&c.streamSynchronize, pick("cudaStreamSynchronize", "cuStreamSynchronize"), CallStreamSynchronize),
		need(&c.streamWaitEvent, pick("cudaStreamWaitEvent", "cuStreamWaitEvent"), CallStreamWaitEvent),
		need(&c.eventCreate, pick("cudaEventCreateWithFlags", "cuEventCreate"), CallEventCreate),
		need(&c.eventDestroy, pick("cudaEventDestroy", "cuEventDestroy_v2"), CallEventDestroy),
		need(&c.eventRecord, pick("cudaEventRecord", "cuEventRecord"), CallEventRecord),
		need(&c.eventSynchronize, pick("cudaEventSynchronize", "cuEventSynchronize"), CallEventSynchronize),
		need(&c.eventElapsed, pick("cudaEventElapsedTime", "cuEventElapsedTime"), CallEventElapsedTime),
		need(&c.beginCapture, pick("cudaStreamBeginCapture", "cuStreamBeginCapture_v2"), CallStreamBeginCapture),
		// A capture that cannot be ended must not begin.
		need(&c.endCapture, pick("cudaStreamEndCapture", "cuStreamEndCapture"), CallStreamEndCapture, CallStreamBeginCapture),
		need(&c.instantiate, pick("cudaGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags"), CallStreamEndCapture, CallStreamBeginCapture),
		need(&c.graphDestroy, pick("cudaGraphDestroy", "cuGraphDestroy"), CallStreamEndCapture, CallStreamBeginCapture),
		need(&c.graphLaunch, pick("cudaGraphLaunch", "cuGraphLaunch"), CallGraphLaunch),
		need(&c.graphExecDestroy, pick("cudaGraphExecDestroy", "cuGraphExecDestroy"), CallGraphDestroy),
		need(&c.addKernelNode, pick("cudaGraphAddKernelNode", "cuGraphAddKernelNode_v2"), CallGraphAddKernelNode),
		need(&c.graphCreate, pick("cudaGraphCreate", "cuGraphCreate"), CallGraphAddKernelNode),
		need(&c.setNodeParams, pick("cudaGraphExecKernelNodeSetParams", "cuGraphExecKernelNodeSetParams_v2"), CallGraphExecKernelNodeSetParams),
		need(&c.instantiate, pick("cudaGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags"), CallGraphAddKernelNode),
		need(&c.graphDestroy, pick("cudaGraphDestroy", "cuGraphDestroy"), CallGraphAddKernelNode),
		need(&c.textureCreate, pick("cudaCreateTextureObject", "cuTexObjectCreate"), CallCreateTextureObject),
		need(&c.textureDestroy, pick("cudaDestroyTextureObject", "cuTexObjectDestroy"), CallDestroyTextureObject),
	}
}
