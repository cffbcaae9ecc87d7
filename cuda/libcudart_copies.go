package cuda

func (r *libcudart) Memcpy(dst, src Ptr, bytes int, kind Kind) error {
	if bytes < 0 {
		return r.negative(CallMemcpy, bytes, 0)
	}
	return r.call(CallMemcpy, &r.memcpy, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(kind))
}

func (r *libcudart) MemcpyAsync(dst, src Ptr, bytes int, kind Kind, s Stream) error {
	if bytes < 0 {
		return r.negative(CallMemcpyAsync, bytes, 0)
	}
	return r.call(CallMemcpyAsync, &r.memcpyAsync, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(kind), uintptr(s))
}

func (r *libcudart) MemcpyToSymbol(dst Symbol, src Ptr, bytes, offset int, kind Kind) error {
	if bytes|offset < 0 {
		return r.negative(CallMemcpyToSymbol, bytes, offset)
	}
	return r.call(CallMemcpyToSymbol, &r.toSymbol, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(offset), uintptr(kind))
}

func (r *libcudart) MemcpyToSymbolAsync(dst Symbol, src Ptr, bytes, offset int, kind Kind, s Stream) error {
	if bytes|offset < 0 {
		return r.negative(CallMemcpyToSymbolAsync, bytes, offset)
	}
	return r.call(CallMemcpyToSymbolAsync, &r.toSymbolAsync,
		uintptr(dst), uintptr(src), uintptr(bytes), uintptr(offset), uintptr(kind), uintptr(s))
}

func (r *libcudart) MemcpyFromSymbol(dst Ptr, src Symbol, bytes, offset int, kind Kind) error {
	if bytes|offset < 0 {
		return r.negative(CallMemcpyFromSymbol, bytes, offset)
	}
	return r.call(CallMemcpyFromSymbol, &r.fromSymbol, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(offset), uintptr(kind))
}

func (r *libcudart) MemcpyPeerAsync(dst Ptr, dstDevice int, src Ptr, srcDevice int, bytes int, s Stream) error {
	if bytes < 0 {
		return r.negative(CallMemcpyPeerAsync, bytes, 0)
	}
	return r.call(CallMemcpyPeerAsync, &r.peerAsync,
		uintptr(dst), r.deviceOf(dstDevice), uintptr(src), r.deviceOf(srcDevice), uintptr(bytes), uintptr(s))
}
