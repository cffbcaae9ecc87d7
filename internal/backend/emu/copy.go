package emu

import (
	"cmp"
	"time"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// wrongBits is what corrupt.CALL flips in one byte.
const wrongBits = 0x5a

// transfer is a request to copy.
type transfer struct {
	dst, src cuda.Ptr
	bytes    int
	kind     cuda.Kind
}

func (e *emulator) Memcpy(dst, src cuda.Ptr, bytes int, kind cuda.Kind) error {
	return e.memcpy(cuda.CallMemcpy, transfer{dst, src, bytes, kind}, 0, 0, cuda.DefaultStream)
}

func (e *emulator) MemcpyAsync(dst, src cuda.Ptr, bytes int, kind cuda.Kind, h cuda.Stream) error {
	return e.memcpy(cuda.CallMemcpyAsync, transfer{dst, src, bytes, kind}, 0, 0, h)
}

func (e *emulator) MemcpyToSymbol(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind) error {
	return e.memcpy(cuda.CallMemcpyToSymbol, transfer{0, src, bytes, kind}, dst, offset, cuda.DefaultStream)
}

func (e *emulator) MemcpyToSymbolAsync(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind, h cuda.Stream) error {
	return e.memcpy(cuda.CallMemcpyToSymbolAsync, transfer{0, src, bytes, kind}, dst, offset, h)
}

func (e *emulator) MemcpyFromSymbol(dst cuda.Ptr, src cuda.Symbol, bytes, offset int, kind cuda.Kind) error {
	return e.memcpy(cuda.CallMemcpyFromSymbol, transfer{dst, 0, bytes, kind}, src, offset, cuda.DefaultStream)
}

// memcpy makes the copy call c. A symbol call takes one end of t from symbol and offset.
func (e *emulator) memcpy(c cuda.Call, t transfer, symbol cuda.Symbol, offset int, h cuda.Stream) error {
	d, s, err := e.beginOn(c, h)
	switch {
	case err != nil:
	case c == cuda.CallMemcpyToSymbol, c == cuda.CallMemcpyToSymbolAsync:
		t.dst, err = e.symbolRange(c, d, symbol, t.bytes, offset, t.kind, cuda.HostToDevice)
	case c == cuda.CallMemcpyFromSymbol:
		t.src, err = e.symbolRange(c, d, symbol, t.bytes, offset, t.kind, cuda.DeviceToHost)
	}
	switch {
	case err != nil:
		return err
	case c == cuda.CallMemcpyAsync, c == cuda.CallMemcpyToSymbolAsync:
		return e.submitCopy(c, t, s)
	}
	done, err := e.copyNow(c, t, s)
	e.timer.await(done)
	return err
}

func (e *emulator) MemcpyPeerAsync(dst cuda.Ptr, dstDevice int, src cuda.Ptr, srcDevice int, bytes int, h cuda.Stream) error {
	const c = cuda.CallMemcpyPeerAsync
	_, s, err := e.beginOn(c, h)
	if err != nil {
		return err
	}
	if err := e.checkOwner(c, dst, dstDevice); err != nil {
		return err
	}
	if err := e.checkOwner(c, src, srcDevice); err != nil {
		return err
	}
	return e.submitCopy(c, transfer{dst, src, bytes, cuda.DeviceToDevice}, s)
}

func (e *emulator) checkOwner(c cuda.Call, p cuda.Ptr, ordinal int) error {
	d, err := e.device(c, ordinal)
	if err != nil {
		return err
	}
	if b := e.memory.find(p); b == nil || b.device != d {
		return refuse(c, cudaerr.InvalidValue, "%#x is not on device %d", p, ordinal)
	}
	return nil
}

// symbolRange returns the address of part of d's instance of a symbol. withHost
// is the one direction involving the host that the call takes.
func (e *emulator) symbolRange(c cuda.Call, d *device, h cuda.Symbol, bytes, offset int, kind, withHost cuda.Kind) (cuda.Ptr, error) {
	at, err := e.locate(c, h, d)
	if err != nil {
		return 0, err
	}
	switch size := at.bytes; {
	case bytes < 0 || offset < 0 || offset > size || bytes > size-offset:
		return 0, refuse(c, cudaerr.InvalidValue, "%d bytes at offset %d overrun a symbol of %d", bytes, offset, size)
	case kind != withHost && kind != cuda.DeviceToDevice && kind != cuda.Inferred:
		return 0, refuse(c, cudaerr.InvalidMemcpyDirection, "the call does not take kind %d", kind)
	}
	return at.address.Add(offset), nil
}

// copyNow is copy, after the work that is queued.
func (e *emulator) copyNow(c cuda.Call, t transfer, s *stream) (done time.Duration, err error) {
	if err := e.drain(c); err != nil {
		return 0, err
	}
	return e.copy(c, t, s)
}

// copy moves the bytes at once, and returns when the copy counts as complete,
// or 0 if it already does.
func (e *emulator) copy(c cuda.Call, t transfer, s *stream) (done time.Duration, err error) {
	dst, src, carrier, err := e.resolve(c, t)
	if err != nil || t.bytes == 0 {
		return 0, err
	}
	if e.transfer > 0 && carrier != nil {
		done = s.queueCopy(carrier, e.timer.now(), e.transfer)
	}
	copy(dst, src)
	if e.plants[c].corrupt {
		dst[len(dst)/2] ^= wrongBits
	}
	return done, nil
}

// resolve checks a transfer. It returns both ends, and the device that carries
// the copy: the destination's, else the source's, else nil.
func (e *emulator) resolve(c cuda.Call, t transfer) (dst, src []byte, carrier *device, err error) {
	if t.kind < cuda.HostToHost || t.kind > cuda.Inferred {
		return nil, nil, nil, refuse(c, cudaerr.InvalidMemcpyDirection, "%d is no kind of copy", t.kind)
	}
	if t.bytes == 0 {
		return nil, nil, nil, nil
	}
	dst, to, err := e.span(c, "destination", t.dst, t.bytes)
	if err != nil {
		return nil, nil, nil, err
	}
	src, from, err := e.span(c, "source", t.src, t.bytes)
	if err != nil {
		return nil, nil, nil, err
	}
	if actual := cuda.KindBetween(from != nil, to != nil); t.kind != cuda.Inferred && t.kind != actual {
		return nil, nil, nil, refuse(c, cudaerr.InvalidValue, "the kind is %s, and the pointers go %s", kindNames[t.kind], kindNames[actual])
	}
	return dst, src, cmp.Or(to, from), nil
}

var kindNames = [...]string{"host to host", "host to device", "device to host", "device to device"}

// span returns one end of a copy and its device, which is nil for the host.
func (e *emulator) span(c cuda.Call, end string, p cuda.Ptr, bytes int) ([]byte, *device, error) {
	b := e.memory.find(p)
	if b == nil {
		return nil, nil, refuse(c, cudaerr.InvalidValue, "the %s %#x is in no allocation", end, p)
	}
	memory := b.Slice(uint64(p), uint64(bytes))
	if memory == nil {
		return nil, nil, refuse(c, cudaerr.InvalidValue, "%d bytes at offset %d overrun a %s of %d", bytes, uint64(p)-b.Base, end, len(b.Bytes))
	}
	return memory, b.device, nil
}
