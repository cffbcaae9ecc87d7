package opencl

import (
	"errors"
	"os"

	"gpubench/cuda"
	"gpubench/internal/ffi"
)

// hostBlock is memory from MallocHost.
//
// Pinned memory is a mapped CL_MEM_ALLOC_HOST_PTR buffer, which is how AMD's,
// Intel's and NVIDIA's drivers give out page-locked memory.
//
// Mapped memory is ordinary memory under a CL_MEM_USE_HOST_PTR buffer on each
// device that asks. A driver may work on a copy of it, so the buffer stays
// mapped, and the host's, except from a command that uses it until AwaitHost.
// One device at a time may have it.
type hostBlock struct {
	kind cuda.HostKind
	// memory is nil where the driver allocated it.
	memory  []byte
	buffers map[*device]*buffer
}

func (b *backend) MallocHost(bytes int, kind cuda.HostKind) (cuda.Host, error) {
	if bytes < 0 || kind < cuda.Pageable || kind > cuda.Mapped {
		return cuda.Host{}, b.refuse(cuda.CallHostAlloc, invalidValue, "no such size or kind of host memory")
	}
	block := &hostBlock{kind: kind, buffers: map[*device]*buffer{}}
	var memory []byte
	var err error
	if kind == cuda.Pinned {
		memory, err = b.pin(block, bytes)
	} else {
		// Intel's driver shares only whole cache lines with the host.
		block.memory, err = ffi.Alloc(wholePages(max(bytes, 1)))
		memory = block.memory
	}
	if err != nil {
		return cuda.Host{}, err
	}
	h := cuda.Host{Ptr: cuda.Ptr(ffi.Addr(memory)), Bytes: memory[:bytes:bytes], Kind: kind}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hosts[h.Ptr] = block
	return h, nil
}

func wholePages(bytes int) int {
	page := os.Getpagesize()
	return (bytes + page - 1) / page * page
}

// pin takes a page more than asked for, since a mapping need not begin on one.
func (b *backend) pin(block *hostBlock, bytes int) ([]byte, error) {
	d, err := b.enter(cuda.CallHostAlloc)
	if err != nil {
		return nil, err
	}
	defer d.Unlock()
	m, err := b.newMapped(d, memAllocHostPtr, bytes+os.Getpagesize(), 0)
	if err != nil {
		return nil, err
	}
	block.buffers[d] = m
	memory := ffi.Bytes(uintptr(wholePages(int(m.mapping))), max(bytes, 1))
	clear(memory)
	return memory, nil
}

func (b *backend) newMapped(d *device, flags uintptr, bytes int, host uintptr) (*buffer, error) {
	m, err := b.newBuffer(d, memReadWrite|flags, bytes, host)
	if err != nil {
		return nil, err
	}
	if err := m.mapToHost(); err != nil {
		return nil, errors.Join(err, b.release(m))
	}
	return m, nil
}

func (b *backend) FreeHost(h cuda.Host) error {
	b.trace.Enter(cuda.CallFreeHost)
	b.mu.Lock()
	block := b.hosts[h.Ptr]
	delete(b.hosts, h.Ptr)
	b.mu.Unlock()
	if block == nil {
		return b.refuse(cuda.CallFreeHost, invalidValue, "the address is not that of allocated host memory")
	}
	var errs []error
	for d, m := range block.buffers {
		d.Lock()
		errs = append(errs, b.release(m))
		d.Unlock()
	}
	if block.memory != nil {
		errs = append(errs, ffi.Free(block.memory))
	}
	return errors.Join(errs...)
}

func (b *backend) MapHost(h cuda.Host) (cuda.Ptr, error) {
	d, err := b.enter(cuda.CallHostGetDevicePointer)
	if err != nil {
		return 0, err
	}
	defer d.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	block := b.hosts[h.Ptr]
	if block == nil || block.kind != cuda.Mapped {
		return 0, b.refuse(cuda.CallHostGetDevicePointer, invalidValue, "the memory was not allocated as Mapped")
	}
	if block.buffers[d] == nil {
		m, err := b.newMapped(d, memUseHostPtr, len(block.memory), uintptr(h.Ptr))
		if err != nil {
			return 0, err
		}
		block.buffers[d] = m
	}
	return block.buffers[d].base, nil
}

func (b *backend) AwaitHost(h cuda.Host) error {
	d, err := b.enter(cuda.CallDeviceSynchronize)
	if err != nil {
		return err
	}
	defer d.Unlock()
	if err := d.finish(); err != nil {
		return err
	}
	if m := b.hostBuffer(h, d); m != nil {
		return m.mapToHost()
	}
	return nil
}

// hostBuffer returns nil where d has never had the memory.
func (b *backend) hostBuffer(h cuda.Host, d *device) *buffer {
	b.mu.Lock()
	defer b.mu.Unlock()
	if block := b.hosts[h.Ptr]; block != nil {
		return block.buffers[d]
	}
	return nil
}
