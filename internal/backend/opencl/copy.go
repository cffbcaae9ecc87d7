package opencl

import (
	"fmt"

	"gpubench/cuda"
	"gpubench/internal/ffi"
)

// transfer is one copy.
type transfer struct {
	call     cuda.Call
	dst, src cuda.Ptr
	bytes    int
	kind     cuda.Kind
}

func (t transfer) blocking() bool {
	return t.call != cuda.CallMemcpyAsync && t.call != cuda.CallMemcpyToSymbolAsync
}

func (b *backend) Memcpy(dst, src cuda.Ptr, bytes int, kind cuda.Kind) error {
	return b.memcpy(transfer{cuda.CallMemcpy, dst, src, bytes, kind}, cuda.DefaultStream)
}

func (b *backend) MemcpyAsync(dst, src cuda.Ptr, bytes int, kind cuda.Kind, s cuda.Stream) error {
	return b.memcpy(transfer{cuda.CallMemcpyAsync, dst, src, bytes, kind}, s)
}

func (b *backend) MemcpyToSymbol(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind) error {
	return b.symbolCopy(transfer{cuda.CallMemcpyToSymbol, 0, src, bytes, kind}, dst, offset, cuda.DefaultStream)
}

func (b *backend) MemcpyToSymbolAsync(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind, s cuda.Stream) error {
	return b.symbolCopy(transfer{cuda.CallMemcpyToSymbolAsync, 0, src, bytes, kind}, dst, offset, s)
}

func (b *backend) MemcpyFromSymbol(dst cuda.Ptr, src cuda.Symbol, bytes, offset int, kind cuda.Kind) error {
	return b.symbolCopy(transfer{cuda.CallMemcpyFromSymbol, dst, 0, bytes, kind}, src, offset, cuda.DefaultStream)
}

func (b *backend) memcpy(t transfer, s cuda.Stream) error {
	q, err := b.enterStream(t.call, s)
	if err != nil {
		return err
	}
	defer q.device.Unlock()
	return b.transfer(q, t)
}

// symbolCopy completes t with the address of a symbol on the stream's device.
func (b *backend) symbolCopy(t transfer, handle cuda.Symbol, offset int, s cuda.Stream) error {
	q, err := b.enterStream(t.call, s)
	if err != nil {
		return err
	}
	defer q.device.Unlock()
	m, err := b.constant(q.device, b.symbols.Get(handle))
	if err != nil {
		return err
	}
	if offset < 0 || offset > m.bytes {
		return b.refuseCopy(t, fmt.Sprintf("offset %d lies outside the buffer's %d bytes", offset, m.bytes))
	}
	if t.call == cuda.CallMemcpyFromSymbol {
		t.src = m.base.Add(offset)
	} else {
		t.dst = m.base.Add(offset)
	}
	return b.transfer(q, t)
}

func (b *backend) refuseCopy(t transfer, detail string) error {
	return invalidValue.explain(b.API().CopyName(t.call, t.kind), detail)
}

func (b *backend) transfer(q *queue, t transfer) error {
	direction := cuda.KindBetween(onDevice(t.src), onDevice(t.dst))
	switch {
	case t.kind != direction && t.kind != cuda.Inferred:
		return b.refuseCopy(t, "the addresses do not fit the direction")
	case t.bytes == 0:
		return nil
	case t.bytes < 0 || t.dst == 0 || t.src == 0:
		return b.refuseCopy(t, "a negative size or a null address")
	}
	dst, dstOffset, err := b.operand(q, t, t.dst)
	if err != nil {
		return err
	}
	src, srcOffset, err := b.operand(q, t, t.src)
	if err != nil {
		return err
	}
	var blocking uintptr
	if t.blocking() && direction != cuda.DeviceToDevice {
		blocking = 1
	}
	switch bytes := uintptr(t.bytes); direction {
	case cuda.HostToDevice:
		err = q.enqueue(&b.cl.EnqueueWriteBuffer, dst, blocking, dstOffset, bytes, src)
	case cuda.DeviceToHost:
		err = q.enqueue(&b.cl.EnqueueReadBuffer, src, blocking, srcOffset, bytes, dst)
	case cuda.DeviceToDevice:
		err = q.enqueue(&b.cl.EnqueueCopyBuffer, src, dst, srcOffset, dstOffset, bytes)
	default:
		err = q.finish()
		if err == nil {
			copy(ffi.Bytes(dst, t.bytes), ffi.Bytes(src, t.bytes))
		}
	}
	if err != nil || blocking != 0 {
		return err
	}
	return q.flush()
}

// operand returns one end of a copy: a cl_mem and an offset, or a host address.
func (b *backend) operand(q *queue, t transfer, p cuda.Ptr) (memory, offset uintptr, err error) {
	if !onDevice(p) {
		return uintptr(p), 0, nil
	}
	m, at := b.locate(p)
	if m == nil || m.device != q.device {
		return 0, 0, b.refuseCopy(t, "the address lies in no buffer of this device")
	}
	if t.bytes > m.bytes-at {
		return 0, 0, b.refuseCopy(t, fmt.Sprintf("%d bytes from offset %d overrun the buffer's %d", t.bytes, at, m.bytes))
	}
	return m.handle, uintptr(at), m.unmap(q)
}
