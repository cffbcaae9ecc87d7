package opencl

import (
	"errors"
	"fmt"

	"gpubench/cuda"
)

// A device address is deviceBit, a buffer's number, and an offset in the low
// 32 bits. No host address has that bit. Kernels that follow stored addresses
// rely on the low bits.
const (
	deviceBit  = 1 << 62
	offsetBits = 32
	maxBuffer  = 1<<offsetBits - 1
)

func onDevice(p cuda.Ptr) bool { return p&deviceBit != 0 }

func bufferNumber(p cuda.Ptr) uint64 { return uint64(p&^deviceBit) >> offsetBits }

// buffer is a cl_mem.
type buffer struct {
	device *device
	base   cuda.Ptr
	bytes  int
	// allocated says that Malloc made the buffer, so that Free may release it.
	allocated bool

	// handle is zero once the buffer is released.
	handle uintptr
	// mapping is the host's address while the buffer is mapped.
	mapping uintptr
	// tails holds the sub-buffers that begin at an offset.
	tails map[int]uintptr
}

// newBuffer creates a buffer and gives it a device address.
func (b *backend) newBuffer(d *device, flags uintptr, bytes int, host uintptr) (*buffer, error) {
	if bytes < 0 {
		return nil, invalidValue.explain(b.cl.CreateBuffer.name, fmt.Sprintf("a size of %d bytes", bytes))
	}
	if bytes > maxBuffer {
		return nil, invalidBufferSize.explain(b.cl.CreateBuffer.name, "a buffer must be smaller than 4 GiB")
	}
	handle, err := b.cl.CreateBuffer.create(d.scratch, d.context, flags, uintptr(max(bytes, 1)), host)
	if err != nil {
		return nil, err
	}
	m := &buffer{device: d, bytes: bytes, handle: handle, tails: map[int]uintptr{}}
	m.base = deviceBit | cuda.Ptr(b.buffers.Add(m))<<offsetBits
	return m, nil
}

// release waits for the device, as cudaFree does, and so that host memory
// behind the buffer can go too.
func (b *backend) release(m *buffer) error {
	b.buffers.Remove(bufferNumber(m.base))
	errs := []error{m.unmap(m.device.queues[0]), m.device.finish()}
	for _, tail := range m.tails {
		errs = append(errs, b.cl.ReleaseMemObject.call(tail))
	}
	errs = append(errs, b.cl.ReleaseMemObject.call(m.handle))
	m.handle = 0
	return errors.Join(errs...)
}

// locate returns the buffer that p points into, or nil, and the offset.
func (b *backend) locate(p cuda.Ptr) (*buffer, int) {
	if !onDevice(p) {
		return nil, 0
	}
	return b.buffers.Get(bufferNumber(p)), int(p & maxBuffer)
}

// from returns the cl_mem that begins at offset, which a kernel takes in the
// place of a pointer. The driver refuses an offset that is not aligned.
func (m *buffer) from(offset int) (uintptr, error) {
	if offset == 0 {
		return m.handle, nil
	}
	if tail, ok := m.tails[offset]; ok {
		return tail, nil
	}
	d := m.device
	d.scratch.list = [3]word{word(offset), word(m.bytes - offset)}
	tail, err := d.cl.CreateSubBuffer.create(d.scratch, m.handle, 0, bufferCreateTypeRegion, d.scratch.list[0].address())
	if err == nil {
		m.tails[offset] = tail
	}
	return tail, err
}

// mapToHost hands the buffer to the host, and waits until it has the contents.
func (m *buffer) mapToHost() error {
	if m.mapping != 0 {
		return nil
	}
	const blocking = 1
	d := m.device
	var err error
	m.mapping, err = d.cl.EnqueueMapBuffer.create(d.scratch, d.queues[0].handle, m.handle, blocking,
		mapRead|mapWrite, 0, uintptr(max(m.bytes, 1)), 0, 0, 0)
	return err
}

// unmap hands the buffer, with what the host wrote, to the later commands of q.
func (m *buffer) unmap(q *queue) error {
	mapping := m.mapping
	if mapping == 0 {
		return nil
	}
	m.mapping = 0
	return m.device.cl.EnqueueUnmapMemObject.call(q.handle, m.handle, mapping, 0, 0, 0)
}

func (b *backend) Malloc(bytes int) (cuda.Ptr, error) {
	d, err := b.enter(cuda.CallMalloc)
	if err != nil {
		return 0, err
	}
	defer d.Unlock()
	m, err := b.newBuffer(d, memReadWrite, bytes, 0)
	if err != nil {
		return 0, err
	}
	m.allocated = true
	return m.base, nil
}

func (b *backend) Free(p cuda.Ptr) error {
	if p == 0 {
		d, err := b.enter(cuda.CallFree)
		if err == nil {
			d.Unlock()
		}
		return err
	}
	b.trace.Enter(cuda.CallFree)
	m, offset := b.locate(p)
	if m == nil || offset != 0 || !m.allocated {
		return b.refuse(cuda.CallFree, invalidValue, "the address is not that of an allocated buffer")
	}
	m.device.Lock()
	defer m.device.Unlock()
	return b.release(m)
}
