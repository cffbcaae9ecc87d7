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
// *UnsupportedError, and API.Require says so beforehand.
//
// Programs call a Runtime and do not implement one, so it may gain methods.
type Runtime interface {
	// API describes the back end without calling into it.
	API() API
	// Nop crosses into the library and back with as little work as it allows.
	Nop()
	// Record runs calls, and returns a function that makes the same calls into
	// the library, with the same arguments, and times them with nothing else between
	// the two clock reads. That must be called on the same thread, while all that the
	// calls use still exists. No other goroutine may use a Runtime while calls runs.
	// API.Replays says whether the back end can do this on this platform.
	Record(calls func() error) (replay func() (time.Duration, error), err error)

	// Devices and contexts.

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
	// DisablePeerAccess undoes EnablePeerAccess. Access that is already off is
	// no error.
	DisablePeerAccess(peer int) error
	// DeviceSynchronize waits for all work on the current device.
	DeviceSynchronize() error
	// ContextCreate makes a further context on a device, and makes it current on
	// this thread. Like a device, it has its own instance of every symbol. It
	// lasts as long as the process.
	//
	// The result stands for the context in SetDevice and MemcpyPeerAsync. It is
	// no device's ordinal, and DeviceCount does not count it.
	ContextCreate(device int) (ordinal int, err error)
	// DeviceReset destroys the context that the current device started with,
	// and with it the memory, pinned host memory, streams and events made there.
	// Modules stay registered, and are loaded afresh. No other thread may be
	// using the device, and no context from ContextCreate may be current.
	DeviceReset() error

	// Device code and launches.

	// LoadPTX leaves the cubins out of every image that is registered from now on,
	// so that the driver compiles it. CUDA_FORCE_PTX_JIT does that too, but bypasses
	// the compiler's cache. On a back end that loads no cubins it changes nothing.
	LoadPTX()
	// Register makes an image known, as a program's start-up code does. It
	// touches no device. Registering an image again returns the same Module.
	Register(image *Image) (*Module, error)
	// GetSymbolAddress returns the address of the current device's instance.
	GetSymbolAddress(s Symbol) (Ptr, error)
	// Bind fixes a kernel's shape and arguments, and touches no device.
	Bind(k Kernel, shape Shape, args ...Arg) (Launch, error)
	// BindGrid is Bind for a Grid. Only NVIDIA's libraries take one that no Shape describes.
	BindGrid(k Kernel, grid Grid, args ...Arg) (Launch, error)
	// Unbind releases a Launch.
	Unbind(l Launch)
	// LaunchKernel starts a bound kernel on the current device.
	LaunchKernel(l Launch, s Stream) error

	// Memory on the device and on the host.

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
	// CreateTextureObject covers bytes of allocated memory at p with a texture of
	// 32-bit words, for tex1Dfetch. A kernel takes it as a Uint64Arg.
	CreateTextureObject(p Ptr, bytes int) (Texture, error)
	DestroyTextureObject(t Texture) error

	// Copies. As in CUDA, a synchronous one may return before the data has
	// arrived, and an asynchronous one may block.

	Memcpy(dst, src Ptr, bytes int, kind Kind) error
	MemcpyAsync(dst, src Ptr, bytes int, kind Kind, s Stream) error
	MemcpyToSymbol(dst Symbol, src Ptr, bytes, offset int, kind Kind) error
	MemcpyToSymbolAsync(dst Symbol, src Ptr, bytes, offset int, kind Kind, s Stream) error
	MemcpyFromSymbol(dst Ptr, src Symbol, bytes, offset int, kind Kind) error
	MemcpyPeerAsync(dst Ptr, dstDevice int, src Ptr, srcDevice int, bytes int, s Stream) error

	// Streams and events, which order and time work on the current device.

	// StreamCreate makes a stream that does not wait for the default stream.
	StreamCreate() (Stream, error)
	StreamDestroy(s Stream) error
	StreamSynchronize(s Stream) error
	// StreamWaitEvent holds back later work on s until e, which may belong to
	// another device, has happened.
	StreamWaitEvent(s Stream, e Event) error
	EventCreate() (Event, error)
	// EventCreateUntimed makes an event that only orders work, which is cheaper
	// to wait for than one that is timed (cudaEventDisableTiming).
	EventCreateUntimed() (Event, error)
	EventDestroy(e Event) error
	EventRecord(e Event, s Stream) error
	EventSynchronize(e Event) error
	// EventElapsedTime is the device's time between two completed events.
	EventElapsedTime(start, end Event) (time.Duration, error)

	// Graphs, which record work once and replay it.

	StreamBeginCapture(s Stream) error
	// StreamEndCapture ends the capture and instantiates what it recorded.
	StreamEndCapture(s Stream) (Graph, error)
	// GraphAddKernelNode instantiates a graph, on the current device, whose one
	// node is l. GraphDestroy releases the Graph.
	GraphAddKernelNode(l Launch) (KernelNode, error)
	// GraphExecKernelNodeSetParams gives the node l's shape and arguments, as they
	// stand now, for later launches of its graph. l has the node's kernel. It
	// allocates nothing on Go's heap.
	GraphExecKernelNodeSetParams(n KernelNode, l Launch) error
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
	// Texture is a cudaTextureObject_t.
	Texture uint64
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
