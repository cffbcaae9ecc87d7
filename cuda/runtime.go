// Package cuda is the seam between experiments and devices: a small interface
// that mirrors the CUDA runtime calls the experiments need, its typed errors,
// and the bindings to NVIDIA's runtime and driver libraries.
package cuda

import "time"

// Runtime is a loaded back end. Its methods follow the CUDA runtime calls of
// the same names, including their implicit initialisation: whichever call
// first needs a context creates it.
//
// The current device belongs to the OS thread, so a goroutine must hold
// runtime.LockOSThread while it depends on one. Methods may be called from
// several threads at once. Copies, launches, event records, SetDevice, Nop and
// the synchronising calls allocate nothing on Go's heap when they succeed.
//
// A failed call returns an *Error. A call that the back end lacks returns an
// *UnsupportedError.
//
// A new kind of call is an optional interface, such as Contexts, which a back end may lack.
type Runtime interface {
	// API describes the back end without calling into it.
	API() API
	// Nop crosses into the library and back with as little work as it allows.
	Nop()

	Devices
	Modules
	Memory
	Copies
	Streams
	Graphs
}

// Devices finds and selects devices.
type Devices interface {
	// Versions reports the library's and the driver's versions.
	Versions() (Versions, error)
	// DeviceCount initialises the driver, and creates no context.
	DeviceCount() (int, error)
	// Device describes the device with this ordinal, and creates no context.
	Device(ordinal int) (Device, error)
	// SetDevice makes a device current on this thread and creates its context.
	SetDevice(ordinal int) error
	// EnablePeerAccess lets the current device reach peer's memory. Access
	// that is already on is no error.
	EnablePeerAccess(peer int) error
	// DeviceSynchronize waits for all work on the current device.
	DeviceSynchronize() error
}

// Modules loads device code and launches it.
type Modules interface {
	// Register makes an image known, as a program's start-up code does. It
	// touches no device. Registering an image again returns the same Module.
	Register(image *Image) (*Module, error)
	// GetSymbolAddress returns the address of the current device's instance.
	GetSymbolAddress(s Symbol) (Ptr, error)
	// Bind fixes a kernel's shape and arguments, and touches no device.
	Bind(k Kernel, shape Shape, args ...Arg) (Launch, error)
	// Unbind releases a Launch.
	Unbind(l Launch)
	// LaunchKernel starts a bound kernel on the current device.
	LaunchKernel(l Launch, s Stream) error
}

// Memory allocates on the device and on the host.
type Memory interface {
	// Malloc allocates on the current device.
	Malloc(bytes int) (Ptr, error)
	// Free releases memory from Malloc. Free(0) only creates the context.
	Free(p Ptr) error
	// MallocHost allocates zeroed, page-aligned memory outside Go's heap.
	// Allocating Pageable memory makes no call into the library.
	MallocHost(bytes int, kind HostKind) (Host, error)
	// FreeHost releases memory from MallocHost.
	FreeHost(h Host) error
	// MapHost returns the address at which the current device's kernels reach
	// Mapped memory. Results come back this way, through no copy call.
	MapHost(h Host) (Ptr, error)
	// AwaitHost waits for the current device, after which h.Bytes holds what
	// its kernels wrote to the Mapped memory h.
	AwaitHost(h Host) error
}

// Copies moves bytes. As in CUDA, a synchronous copy may return before the
// data has arrived and an asynchronous one may block.
type Copies interface {
	Memcpy(dst, src Ptr, bytes int, kind Kind) error
	MemcpyAsync(dst, src Ptr, bytes int, kind Kind, s Stream) error
	MemcpyToSymbol(dst Symbol, src Ptr, bytes, offset int, kind Kind) error
	MemcpyToSymbolAsync(dst Symbol, src Ptr, bytes, offset int, kind Kind, s Stream) error
	MemcpyFromSymbol(dst Ptr, src Symbol, bytes, offset int, kind Kind) error
	MemcpyPeerAsync(dst Ptr, dstDevice int, src Ptr, srcDevice int, bytes int, s Stream) error
}

// Streams orders and times work on the current device.
type Streams interface {
	// StreamCreate makes a stream that does not wait for the default stream.
	StreamCreate() (Stream, error)
	StreamDestroy(s Stream) error
	StreamSynchronize(s Stream) error
	// StreamWaitEvent holds back later work on s until e, which may belong to
	// another device, has happened.
	StreamWaitEvent(s Stream, e Event) error
	EventCreate() (Event, error)
	EventDestroy(e Event) error
	EventRecord(e Event, s Stream) error
	EventSynchronize(e Event) error
	// EventElapsedTime is the device's time between two completed events.
	EventElapsedTime(start, end Event) (time.Duration, error)
}

// Graphs records a stream's work once and replays it.
type Graphs interface {
	StreamBeginCapture(s Stream) error
	// StreamEndCapture ends the capture and instantiates what it recorded.
	StreamEndCapture(s Stream) (Graph, error)
	GraphLaunch(g Graph, s Stream) error
	GraphDestroy(g Graph) error
}

// Ptr is a device address, or a host address from MallocHost.
type Ptr uint64

// Add returns the address that lies bytes beyond p.
func (p Ptr) Add(bytes int) Ptr { return p + Ptr(bytes) }

// Handles, which only the Runtime that issued them understands.
type (
	// Symbol is a __constant__ or __device__ variable. Each device has its own
	// instance.
	Symbol uint64
	// Kernel is a __global__ function.
	Kernel uint64
	// Launch is a kernel with its shape and arguments.
	Launch uint64
	// Stream is a queue of work on one device.
	Stream uint64
	// Event is a mark in a stream.
	Event uint64
	// Graph is an instantiated graph.
	Graph uint64
)

// DefaultStream is the current device's legacy default stream.
const DefaultStream Stream = 0

// Kind is a copy's direction, with the values of cudaMemcpyKind.
type Kind int32

// The directions of a copy.
const (
	HostToHost Kind = iota
	HostToDevice
	DeviceToHost
	DeviceToDevice
	// Inferred is cudaMemcpyDefault: the addresses tell the direction.
	Inferred
)

// KindBetween returns the direction of a copy from where its ends lie.
func KindBetween(fromDevice, toDevice bool) Kind {
	switch {
	case fromDevice && toDevice:
		return DeviceToDevice
	case toDevice:
		return HostToDevice
	case fromDevice:
		return DeviceToHost
	}
	return HostToHost
}

// HostKind is a way to allocate host memory.
type HostKind int

// The kinds of host memory.
const (
	// Pageable is ordinary memory, as from malloc.
	Pageable HostKind = iota
	// Pinned is page-locked for every device (cudaHostAllocPortable).
	Pinned
	// Mapped is Pinned memory that kernels can write; see MapHost.
	Mapped
)

// Host is host memory outside Go's heap: Bytes lies at Ptr.
type Host struct {
	Ptr   Ptr
	Bytes []byte
	Kind  HostKind
}
