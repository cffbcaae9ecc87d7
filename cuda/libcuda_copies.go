package cuda

import "gpubench/internal/ffi/cudaerr"

// beginCopy checks what the driver leaves to the choice of function, and returns
// the current device. A copy to an address has no use for the device, but pays
// for finding it as a copy to a symbol must, so that the two can be compared.
func (d *libcuda) beginCopy(c Call, bytes, offset int, kind Kind) (int, error) {
	if bytes|offset < 0 {
		return 0, d.negative(c, bytes, offset)
	}
	if kind < HostToHost || kind > Inferred {
		return 0, d.refuse(c, cudaerr.InvalidMemcpyDirection, "no direction is numbered %d", kind)
	}
	return d.begin(c)
}

// span returns the address of part of a symbol. host is the one direction that
// may have host memory at its other end.
func (d *libcuda) span(c Call, handle Symbol, bytes, offset int, kind, host Kind) (uintptr, error) {
	ordinal, err := d.beginCopy(c, bytes, offset, kind)
	if err != nil {
		return 0, err
	}
	s := d.symbols.Get(uint64(handle))
	switch {
	case s == nil:
		return 0, d.noSymbol(c, handle)
	case bytes > s.spec.Bytes-offset:
		return 0, d.refuse(c, cudaerr.InvalidValue, "%d bytes at offset %d overrun the %d of %s", bytes, offset, s.spec.Bytes, s.spec.Name)
	case kind != host && kind < DeviceToDevice:
		return 0, d.refuse(c, cudaerr.InvalidMemcpyDirection, "%s is not in host memory", s.spec.Name)
	}
	address := s.address.get(ordinal)
	if address == 0 {
		address, err = s.address.fill(ordinal, func() (uint64, error) { return d.lookUp(c, s, ordinal) })
	}
	return address + uintptr(offset), err
}

func (d *libcuda) Memcpy(dst, src Ptr, bytes int, kind Kind) error {
	if _, err := d.beginCopy(CallMemcpy, bytes, 0, kind); err != nil {
		return err
	}
	return d.call(CallMemcpy, &d.copies[kind], uintptr(dst), uintptr(src), uintptr(bytes))
}

func (d *libcuda) MemcpyAsync(dst, src Ptr, bytes int, kind Kind, s Stream) error {
	if _, err := d.beginCopy(CallMemcpyAsync, bytes, 0, kind); err != nil {
		return err
	}
	return d.call(CallMemcpyAsync, &d.asyncCopies[kind], uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}

func (d *libcuda) MemcpyToSymbol(dst Symbol, src Ptr, bytes, offset int, kind Kind) error {
	address, err := d.span(CallMemcpyToSymbol, dst, bytes, offset, kind, HostToDevice)
	if err != nil {
		return err
	}
	return d.call(CallMemcpyToSymbol, &d.copies[kind], address, uintptr(src), uintptr(bytes))
}

func (d *libcuda) MemcpyToSymbolAsync(dst Symbol, src Ptr, bytes, offset int, kind Kind, s Stream) error {
	address, err := d.span(CallMemcpyToSymbolAsync, dst, bytes, offset, kind, HostToDevice)
	if err != nil {
		return err
	}
	return d.call(CallMemcpyToSymbolAsync, &d.asyncCopies[kind], address, uintptr(src), uintptr(bytes), uintptr(s))
}

func (d *libcuda) MemcpyFromSymbol(dst Ptr, src Symbol, bytes, offset int, kind Kind) error {
	address, err := d.span(CallMemcpyFromSymbol, src, bytes, offset, kind, DeviceToHost)
	if err != nil {
		return err
	}
	return d.call(CallMemcpyFromSymbol, &d.copies[kind], uintptr(dst), address, uintptr(bytes))
}

func (d *libcuda) MemcpyPeerAsync(dst Ptr, dstDevice int, src Ptr, srcDevice int, bytes int, s Stream) error {
	if _, err := d.beginCopy(CallMemcpyPeerAsync, bytes, 0, DeviceToDevice); err != nil {
		return err
	}
	to, err := d.context(CallMemcpyPeerAsync, dstDevice)
	if err != nil {
		return err
	}
	from, err := d.context(CallMemcpyPeerAsync, srcDevice)
	if err != nil {
		return err
	}
	return d.call(CallMemcpyPeerAsync, &d.peerAsync, uintptr(dst), to, uintptr(src), from, uintptr(bytes), uintptr(s))
}
