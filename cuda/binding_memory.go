package cuda

import (
	"os"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// The flags of cudaHostAlloc and cuMemHostAlloc.
const (
	hostPortable = 1
	hostMapped   = 2
)

// hostBlock is a Host as MallocHost made it, and where its allocation starts.
type hostBlock struct {
	Host
	start Ptr
}

func (b *binding) Malloc(bytes int) (Ptr, error) {
	if bytes < 0 {
		return 0, b.negative(CallMalloc, bytes, 0)
	}
	p, err := b.create(CallMalloc, &b.malloc, uintptr(bytes))
	return Ptr(p), err
}

func (b *binding) Free(p Ptr) error { return b.call(CallFree, &b.free, uintptr(p)) }

func (b *binding) MallocHost(bytes int, kind HostKind) (Host, error) {
	switch {
	case bytes < 0:
		return Host{}, b.negative(CallHostAlloc, bytes, 0)
	case kind == Pinned:
		return b.pin(bytes, kind, hostPortable)
	case kind == Mapped:
		return b.pin(bytes, kind, hostPortable|hostMapped)
	case kind != Pageable:
		return Host{}, b.refuse(CallHostAlloc, cudaerr.InvalidValue, "no kind of host memory is numbered %d", kind)
	}
	block, err := ffi.Alloc(bytes)
	if err != nil {
		return Host{}, &Error{Func: "malloc", Code: cudaerr.MemoryAllocation, Detail: err.Error()}
	}
	h := Host{Ptr: Ptr(ffi.Addr(block)), Bytes: block, Kind: kind}
	b.hosts.Store(h.Ptr, hostBlock{h, h.Ptr})
	return h, nil
}

// pin allocates a page too many and clears the result, since CUDA neither
// aligns a small allocation to a page nor promises zeros.
func (b *binding) pin(bytes int, kind HostKind, flags uintptr) (Host, error) {
	page := uintptr(os.Getpagesize())
	start, err := b.create(CallHostAlloc, &b.hostAlloc, uintptr(bytes)+page, flags)
	if err != nil {
		return Host{}, err
	}
	aligned := (uintptr(start) + page - 1) &^ (page - 1)
	h := Host{Ptr: Ptr(aligned), Bytes: ffi.Bytes(aligned, bytes), Kind: kind}
	clear(h.Bytes)
	b.hosts.Store(h.Ptr, hostBlock{h, Ptr(start)})
	return h, nil
}

func (b *binding) FreeHost(h Host) error {
	if h.Ptr == 0 {
		return nil
	}
	value, _ := b.hosts.LoadAndDelete(h.Ptr)
	block, ok := value.(hostBlock)
	switch {
	case !ok:
		return b.refuse(CallFreeHost, cudaerr.InvalidValue, "%#x is not memory from MallocHost", h.Ptr)
	case block.Kind == Pageable:
		return ffi.Free(block.Bytes)
	}
	return b.call(CallFreeHost, &b.freeHost, uintptr(block.start))
}

func (b *binding) MapHost(h Host) (Ptr, error) {
	value, _ := b.hosts.Load(h.Ptr)
	block, _ := value.(hostBlock)
	if block.Kind != Mapped {
		return 0, b.refuse(CallHostGetDevicePointer, cudaerr.InvalidValue, "%#x is not Mapped memory from MallocHost", h.Ptr)
	}
	p, err := b.create(CallHostGetDevicePointer, &b.hostDevicePointer, uintptr(block.start), 0)
	if err != nil {
		return 0, err
	}
	return Ptr(p) + h.Ptr - block.start, nil
}

func (b *binding) AwaitHost(Host) error { return b.DeviceSynchronize() }
