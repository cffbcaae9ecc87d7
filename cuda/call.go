package cuda

import (
	"fmt"
	"sync/atomic"
)

// Call identifies a call of the CUDA runtime. Its text is the call's name
// without the prefix, such as "MemcpyToSymbol".
type Call uint32

// The calls behind Runtime's methods. The zero Call is no call.
const (
	CallRegister Call = iota + 1
	CallGetVersion
	CallGetDeviceCount
	CallGetDeviceProperties
	CallSetDevice
	CallDeviceEnablePeerAccess
	CallDeviceSynchronize
	CallGetSymbolAddress
	CallLaunchKernel
	CallMalloc
	CallFree
	CallHostAlloc
	CallFreeHost
	CallHostGetDevicePointer
	CallMemcpy
	CallMemcpyAsync
	CallMemcpyToSymbol
	CallMemcpyToSymbolAsync
	CallMemcpyFromSymbol
	CallMemcpyPeerAsync
	CallStreamCreate
	CallStreamDestroy
	CallStreamSynchronize
	CallStreamWaitEvent
	CallEventCreate
	CallEventDestroy
	CallEventRecord
	CallEventSynchronize
	CallEventElapsedTime
	CallStreamBeginCapture
	CallStreamEndCapture
	CallGraphLaunch
	CallGraphDestroy
	CallDeviceDisablePeerAccess
	CallDeviceReset
	// CallCtxCreate is the driver's call on every back end.
	CallCtxCreate
	CallGraphAddKernelNode
	CallGraphExecKernelNodeSetParams
	CallCreateTextureObject
	CallDestroyTextureObject
)

var callNames = [...]string{
	"", "Register", "GetVersion", "GetDeviceCount", "GetDeviceProperties", "SetDevice",
	"DeviceEnablePeerAccess", "DeviceSynchronize", "GetSymbolAddress", "LaunchKernel",
	"Malloc", "Free", "HostAlloc", "FreeHost", "HostGetDevicePointer",
	"Memcpy", "MemcpyAsync", "MemcpyToSymbol", "MemcpyToSymbolAsync", "MemcpyFromSymbol", "MemcpyPeerAsync",
	"StreamCreate", "StreamDestroy", "StreamSynchronize", "StreamWaitEvent",
	"EventCreate", "EventDestroy", "EventRecord", "EventSynchronize", "EventElapsedTime",
	"StreamBeginCapture", "StreamEndCapture", "GraphLaunch", "GraphDestroy",
	"DeviceDisablePeerAccess", "DeviceReset", "CtxCreate",
	"GraphAddKernelNode", "GraphExecKernelNodeSetParams", "CreateTextureObject", "DestroyTextureObject",
}

// Calls lists every Call.
func Calls() []Call {
	calls := make([]Call, len(callNames)-1)
	for i := range calls {
		calls[i] = Call(i + 1)
	}
	return calls
}

func (c Call) String() string {
	if int(c) < len(callNames) {
		return callNames[c]
	}
	return fmt.Sprintf("Call(%d)", uint32(c))
}

// MarshalText writes the call's name.
func (c Call) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a call's name.
func (c *Call) UnmarshalText(text []byte) error {
	for i, name := range callNames {
		if name == string(text) {
			*c = Call(i)
			return nil
		}
	}
	return fmt.Errorf("unknown call %q", text)
}

// Trace holds the latest call that a back end entered. A worker keeps it in
// memory shared with its parent, which can then name the call that crashed or
// hung. A nil Trace records nothing.
type Trace atomic.Uint32

// Enter records the start of a call.
func (t *Trace) Enter(c Call) {
	if t != nil && t.Last() != c {
		(*atomic.Uint32)(t).Store(uint32(c))
	}
}

// Last returns the latest call entered.
func (t *Trace) Last() Call { return Call((*atomic.Uint32)(t).Load()) }
