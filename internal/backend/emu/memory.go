package emu

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"gpubench/cuda"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/text/units"
)

const (
	deviceBytes = units.GiB
	// Device addresses lie above every host address, a gap apart, and are never
	// used again, so that a stray or stale pointer points at nothing.
	firstDeviceAddress = 1 << 57
	deviceAlignment    = 1 << 20
)

// block is an allocation or a symbol's instance.
type block struct {
	ptx.Region
	device *device // nil for host memory
	host   cuda.HostKind
	symbol bool
}

func (b *block) pageable() bool { return b.device == nil && b.host == cuda.Pageable }

// addressSpace is the unified address space of the host and all devices.
type addressSpace struct {
	mu       sync.RWMutex
	blocks   []*block // by address
	reserved uint64
	used     [maxDevices + maxContexts]int
}

// search returns how many blocks start at or below address.
func (s *addressSpace) search(address uint64) int {
	return sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].Base > address })
}

// find returns the block that holds p, or nil.
func (s *addressSpace) find(p cuda.Ptr) (b *block) {
	s.mu.RLock()
	if i := s.search(uint64(p)) - 1; i >= 0 && uint64(p)-s.blocks[i].Base < uint64(len(s.blocks[i].Bytes)) {
		b = s.blocks[i]
	}
	s.mu.RUnlock()
	return b
}

func (s *addressSpace) pageable(p cuda.Ptr) bool {
	b := s.find(p)
	return b != nil && b.pageable()
}

func (s *addressSpace) add(b *block) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blocks = slices.Insert(s.blocks, s.search(b.Base), b)
}

// release frees a block from Malloc or MallocHost.
func (s *addressSpace) release(b *block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.blocks, b)
	if i < 0 {
		return fmt.Errorf("%#x is already free", b.Base)
	}
	s.blocks = slices.Delete(s.blocks, i, i+1)
	if b.device != nil {
		s.used[b.device.ordinal] -= len(b.Bytes)
	}
	return ffi.Free(b.Bytes)
}

// reserve takes memory, which costs nothing until it is touched, and addresses
// on d. No pointer reaches them until a block that covers them is added.
func (s *addressSpace) reserve(d *device, bytes int) (ptx.Region, error) {
	if bytes == 0 {
		return ptx.Region{}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if free := deviceBytes - s.used[d.ordinal]; bytes > free {
		return ptx.Region{}, fmt.Errorf("%s wanted, and the emulated device has %s free", units.Size(bytes), units.Size(free))
	}
	memory, err := ffi.Alloc(bytes)
	if err != nil {
		return ptx.Region{}, err
	}
	r := ptx.Region{Base: firstDeviceAddress + s.reserved, Bytes: memory}
	s.reserved += uint64(bytes/deviceAlignment+2) * deviceAlignment
	s.used[d.ordinal] += bytes
	return r, nil
}

func (e *emulator) Malloc(bytes int) (cuda.Ptr, error) {
	const c = cuda.CallMalloc
	d, err := e.begin(c)
	if err != nil || bytes == 0 {
		return 0, err
	}
	if bytes < 0 {
		return 0, refuse(c, cudaerr.MemoryAllocation, "%d is no size", bytes)
	}
	r, err := e.memory.reserve(d, bytes)
	if err != nil {
		return 0, refuse(c, cudaerr.MemoryAllocation, "%v", err)
	}
	e.memory.add(&block{Region: r, device: d})
	return cuda.Ptr(r.Base), nil
}

func (e *emulator) Free(p cuda.Ptr) error {
	const c = cuda.CallFree
	if _, err := e.begin(c); err != nil || p == 0 {
		return err
	}
	b := e.memory.find(p)
	if b == nil || b.Base != uint64(p) || b.device == nil || b.symbol {
		return refuse(c, cudaerr.InvalidValue, "%#x is not from cudaMalloc", p)
	}
	if err := e.finish(c, b.device, &b.device.allDone); err != nil {
		return err
	}
	return e.release(c, b)
}

func (e *emulator) release(c cuda.Call, b *block) error {
	e.queue.mu.Lock()
	defer e.queue.mu.Unlock()
	if err := e.drainLocked(c); err != nil {
		return err
	}
	if err := e.memory.release(b); err != nil {
		return refuse(c, cudaerr.InvalidValue, "%v", err)
	}
	return nil
}

// beginHost enters a call on host memory. Pageable memory is not the library's.
func (e *emulator) beginHost(c cuda.Call, kind cuda.HostKind) (err error) {
	if kind != cuda.Pageable {
		_, err = e.begin(c)
	}
	return err
}

func (e *emulator) MallocHost(bytes int, kind cuda.HostKind) (cuda.Host, error) {
	const c = cuda.CallHostAlloc
	if err := e.beginHost(c, kind); err != nil {
		return cuda.Host{}, err
	}
	if bytes <= 0 || kind < cuda.Pageable || kind > cuda.Mapped {
		return cuda.Host{}, refuse(c, cudaerr.InvalidValue, "no host memory of %d bytes and kind %d", bytes, kind)
	}
	memory, err := ffi.Alloc(bytes)
	if err != nil {
		return cuda.Host{}, refuse(c, cudaerr.MemoryAllocation, "%s: %v", units.Size(bytes), err)
	}
	address := uint64(ffi.Addr(memory))
	e.memory.add(&block{Region: ptx.Region{Base: address, Bytes: memory}, host: kind})
	return cuda.Host{Ptr: cuda.Ptr(address), Bytes: memory, Kind: kind}, nil
}

func (e *emulator) FreeHost(h cuda.Host) error {
	const c = cuda.CallFreeHost
	if err := e.beginHost(c, h.Kind); err != nil || h.Ptr == 0 {
		return err
	}
	b := e.memory.find(h.Ptr)
	if b == nil || b.Base != uint64(h.Ptr) || b.device != nil {
		return refuse(c, cudaerr.InvalidValue, "%#x is not from MallocHost", h.Ptr)
	}
	return e.release(c, b)
}

func (e *emulator) MapHost(h cuda.Host) (cuda.Ptr, error) {
	const c = cuda.CallHostGetDevicePointer
	if _, err := e.begin(c); err != nil {
		return 0, err
	}
	if b := e.memory.find(h.Ptr); b == nil || b.device != nil || b.host == cuda.Pageable {
		return 0, refuse(c, cudaerr.InvalidValue, "%#x is not pinned host memory", h.Ptr)
	}
	return h.Ptr, nil
}

func (e *emulator) AwaitHost(cuda.Host) error { return e.DeviceSynchronize() }
