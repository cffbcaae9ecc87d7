package check

import (
	"encoding/binary"
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

// sampleBytes is how much each check moves.
const sampleBytes = 256

var rules = []rule{
	{
		id: "per-device", title: "A symbol exists once on each device, and once in each context",
		fix: "Call cudaSetDevice and then cudaMemcpyToSymbol for every device that reads the symbol. " +
			"If you create contexts with cuCtxCreate, set the symbol in each of them, or let all threads share the primary context.",
		needs: cuda.DeviceSymbols, show: perDevice,
	},
	{
		id: "per-device-peer", title: "Peer access does not share a symbol",
		fix:   "Set the symbol on every device, whether or not peer access is enabled. To share one copy of the data, allocate it with cudaMalloc and pass its pointer to the kernels.",
		needs: cuda.DeviceSymbols, show: perDeviceWithPeers,
	},
	{
		id: "from-symbol", title: "A symbol reads back the same by name and by address",
		fix:   "Use cudaMemcpyFromSymbol, or cudaMemcpy with the address from cudaGetSymbolAddress. In host code, &symbol is not a device address.",
		needs: cuda.DeviceSymbols, show: fromSymbol,
	},
	{
		id: "pointer-symbol", title: "A pointer symbol gives a kernel access to a buffer from cudaMalloc",
		fix:   "Copy the data to the buffer, and the pointer itself to the symbol: cudaMemcpyToSymbol(symbol, &pointer, sizeof pointer).",
		needs: cuda.DeviceSymbols, show: pointerSymbol,
	},
	{
		id: "extern-separate", title: "Without -rdc=true, an extern __device__ variable is two variables",
		fix:   "Build every file that uses the variable with -rdc=true, or keep the variable and its kernels in one file. nvcc reports this mistake as warning 20044.",
		needs: cuda.DeviceSymbols, show: externSeparate,
	},
	{
		id: "extern-linked", title: "With -rdc=true, an extern __device__ variable is one variable",
		fix:   "Compile with nvcc -rdc=true and let nvcc link. In CMake, set CUDA_SEPARABLE_COMPILATION.",
		needs: cuda.DeviceSymbols, show: externLinked,
	},
	{
		id: "overrun", title: "A copy past a symbol's end is refused",
		fix:   "Keep offset + count, which are both in bytes, at or below sizeof(symbol). Check what cudaMemcpyToSymbol returns, because a refused copy leaves the old data in place.",
		needs: cuda.SymbolCalls, show: overrun,
	},
	{
		id: "string-name", title: "A symbol's name as a string is refused",
		fix:   `Pass the variable itself: cudaMemcpyToSymbol(table, …), not "table". CUDA 5 removed support for names as strings.`,
		needs: cuda.SymbolCalls, show: stringName,
	},
	{
		id: "shared-by-streams", title: "Streams and threads share one symbol",
		fix: "Pass the values that differ as kernel parameters, or make the symbol an array with one slot for each stream. " +
			"To reuse one slot, call cudaEventRecord after the last kernel that reads it, and cudaStreamWaitEvent before the next copy.",
		needs: cuda.DeviceSymbols, show: sharedByStreams,
	},
	{
		id: "late-source", title: "A graph or an asynchronous copy reads its pinned source when it runs",
		fix: "Call cudaEventRecord after the copy or the graph launch, and cudaEventSynchronize before you write to the host buffer again. " +
			"Or give each copy in flight its own host buffer.",
		needs: cuda.DeviceSymbols, show: lateSource,
	},
	{
		id: "reset", title: "A device reset returns symbols to their initial values",
		fix:   "Set every symbol again after cudaDeviceReset, or call it only when the program ends. A library must never call it.",
		needs: cuda.DeviceSymbols, show: lostInReset,
	},
	{
		id: "no-image", title: "A symbol copy fails if the program has no code for this GPU",
		fix:   "Build for this GPU with nvcc -arch=native or one more -gencode, and add PTX (code=compute_XY) for newer GPUs. Check what cudaMemcpyToSymbol returns.",
		needs: cuda.DeviceSymbols, show: noImage,
	},
	{
		id: "constant-limit", title: "All the __constant__ variables of a module share 64 KiB",
		fix: `When nvcc says "uses too much global constant data", declare the largest table __device__ instead. cudaMemcpyToSymbol works with both. ` +
			"With -rdc=true, all the linked files are one module.",
		needs: cuda.DeviceSymbols, show: constantLimit,
	},
}

func fromSymbol(l *lab) {
	table, data := l.symbol(kernels.Symbols, verify.ConstantTable), l.pattern(sampleBytes)
	l.set(table, 0, data)
	l.see(l.constantHolds(0, data.Bytes), "a kernel reads the %d bytes that were set", sampleBytes)

	byName := l.host(sampleBytes, cuda.Pageable)
	l.do(func() error { return l.rt.MemcpyFromSymbol(byName.Ptr, table, sampleBytes, 0, cuda.DeviceToHost) })
	l.see(func() error { return verify.Equal(byName.Bytes, data.Bytes) },
		"%s returns them", l.api.CopyName(cuda.CallMemcpyFromSymbol, cuda.DeviceToHost))

	byAddress := l.host(sampleBytes, cuda.Pageable)
	address := get(l, func() (cuda.Ptr, error) { return l.rt.GetSymbolAddress(table) })
	l.do(func() error { return l.rt.Memcpy(byAddress.Ptr, address, sampleBytes, cuda.DeviceToHost) })
	l.see(func() error { return verify.Equal(byAddress.Bytes, data.Bytes) },
		"%s and %s return the same", l.api.Name(cuda.CallGetSymbolAddress), l.api.CopyName(cuda.CallMemcpy, cuda.DeviceToHost))
}

func pointerSymbol(l *lab) {
	const pointerBytes = 8
	data := l.pattern(sampleBytes)
	buffer := get(l, func() (cuda.Ptr, error) { return l.rt.Malloc(sampleBytes) })
	l.do(func() error { return l.rt.Memcpy(buffer, data.Ptr, sampleBytes, cuda.HostToDevice) })
	pointer := l.host(pointerBytes, cuda.Pageable)
	copy(pointer.Bytes, binary.LittleEndian.AppendUint64(nil, uint64(buffer)))
	symbol := l.symbol(kernels.Pointer, "buffer_pointer")
	store := func(value cuda.Host) func() error {
		l.set(symbol, 0, value)
		return l.kernelReads(kernels.Pointer, "peek_pointer", value.Bytes, cuda.Uint32Arg(0), cuda.Uint32Arg(pointerBytes))
	}

	// A pattern first, since a low address has zeros that a short copy would leave right.
	l.see(store(l.pattern(pointerBytes)), "all %d bytes of a pointer reach the symbol", pointerBytes)
	// The pointer is checked before it is followed: under MPS, a fault would hit other people's jobs.
	l.see(store(pointer), "the symbol holds the address that %s gave", l.api.Name(cuda.CallMalloc))
	l.see(l.kernelReads(kernels.Pointer, "peek_pointee", data.Bytes, cuda.Uint32Arg(0), cuda.Uint32Arg(sampleBytes)),
		"a kernel reads the buffer's %d bytes through it", sampleBytes)
}

// setExtern sets the variable in the file that defines it, and returns the value.
func setExtern(l *lab, owner *cuda.Image) []byte {
	value := l.pattern(4)
	l.set(l.symbol(owner, "shared_value"), 0, value)
	l.see(l.kernelReads(owner, "read_in_owner", value.Bytes), "a kernel in the file that defines the variable reads the value that was set")
	return value.Bytes
}

func externSeparate(l *lab) {
	// Both files are registered before either is used, as in a program.
	l.symbol(kernels.ExternUser, "shared_value")
	setExtern(l, kernels.ExternOwner)
	l.see(l.kernelReads(kernels.ExternUser, "read_in_user", make([]byte, 4)), "a kernel in the file that declares it extern reads 0")
}

func externLinked(l *lab) {
	const linkedImage = "code built with -rdc=true for this GPU"
	device := l.devices[0]
	l.need(kernels.ExternLinked.Fits(device.Capability), linkedImage,
		fmt.Sprintf("gpubench has none for compute capability %d.%d", device.Capability/10, device.Capability%10))
	value := setExtern(l, kernels.ExternLinked)
	l.see(l.kernelReads(kernels.ExternLinked, "read_in_user", value), "a kernel in the file that declares it extern reads the same value")
	// A capability can match and the cubin still not load, as on Tegra.
	if cuda.CodeOf(l.err) == cudaerr.NoKernelImageForDevice {
		l.err = &cuda.UnsupportedError{What: linkedImage, Reason: l.err.Error()}
	}
}

func overrun(l *lab) {
	specs := kernels.Symbols.Symbols
	size := specs[slices.IndexFunc(specs, func(s cuda.SymbolSpec) bool { return s.Name == verify.ConstantTable })].Bytes
	table, offset := l.symbol(kernels.Symbols, verify.ConstantTable), size-sampleBytes
	fits, tooLong := l.pattern(sampleBytes), l.pattern(sampleBytes+1)
	l.set(table, offset, fits)
	l.see(l.constantHolds(offset, fits.Bytes), "a copy that ends exactly at the end of the symbol's %d bytes succeeds", size)
	l.see(l.refusal(l.upload(table, offset, tooLong), cudaerr.InvalidValue).test, "a copy of one byte more returns %s", cudaerr.InvalidValue)
	l.see(l.constantHolds(offset, fits.Bytes), "the refused copy changed nothing")
}

func stringName(l *lab) {
	before, after := l.pattern(sampleBytes), l.pattern(sampleBytes)
	l.set(l.symbol(kernels.Symbols, verify.ConstantTable), 0, before)
	l.see(l.constantHolds(0, before.Bytes), "a copy to the variable %s succeeds", verify.ConstantTable)
	name := l.host(len(verify.ConstantTable)+1, cuda.Pageable)
	copy(name.Bytes, verify.ConstantTable)
	l.see(l.refusal(l.upload(cuda.Symbol(name.Ptr), 0, after), cudaerr.InvalidSymbol).test, "a copy to the string %q returns %s", verify.ConstantTable, cudaerr.InvalidSymbol)
	l.see(l.constantHolds(0, before.Bytes), "the refused copy changed nothing")
}
