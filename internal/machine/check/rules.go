package check

import (
	"encoding/binary"
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

// sampleBytes is how much each check moves.
const sampleBytes = 256

var rules = []rule{
	{
		id: "per-device", title: "A symbol exists once on each device",
		fix:   "Call cudaSetDevice and then cudaMemcpyToSymbol for every device that reads the symbol.",
		needs: cuda.DeviceSymbols, show: perDevice,
	},
	{
		id: "per-device-peer", title: "Peer access does not share a symbol",
		fix:   "Set the symbol on every device, with peer access or without. To share one copy, pass kernels a pointer to it.",
		needs: cuda.DeviceSymbols, show: perDeviceWithPeers,
	},
	{
		id: "from-symbol", title: "A symbol reads back the same by name and by address",
		fix:   "Use cudaMemcpyFromSymbol, or cudaMemcpy with the address from cudaGetSymbolAddress. In host code, &symbol is no device address.",
		needs: cuda.DeviceSymbols, show: fromSymbol,
	},
	{
		id: "pointer-symbol", title: "A pointer symbol leads a kernel to an allocated buffer",
		fix:   "Copy the data to the buffer, and the pointer itself to the symbol: cudaMemcpyToSymbol(symbol, &pointer, sizeof pointer).",
		needs: cuda.DeviceSymbols, show: pointerSymbol,
	},
	{
		id: "extern-separate", title: "Without -rdc=true, an extern __device__ variable is two variables",
		fix:   "Build every file that uses the variable with -rdc=true, or keep the variable and its kernels in one file. Heed nvcc's warning 20044.",
		needs: cuda.DeviceSymbols, show: externSeparate,
	},
	{
		id: "extern-linked", title: "With -rdc=true, an extern __device__ variable is one variable",
		fix:   "Compile with nvcc -rdc=true and let nvcc link. In CMake, set CUDA_SEPARABLE_COMPILATION.",
		needs: cuda.DeviceSymbols, show: externLinked,
	},
	{
		id: "overrun", title: "A copy past a symbol's end is refused",
		fix:   "Keep offset + count, both in bytes, within sizeof the symbol, and check what the call returns: a refused copy leaves the old data.",
		needs: cuda.SymbolCalls, show: overrun,
	},
	{
		id: "string-name", title: "A symbol's name as a string is refused",
		fix:   `Pass the variable itself: cudaMemcpyToSymbol(table, …), not "table". Names as strings went in CUDA 5.`,
		needs: cuda.SymbolCalls, show: stringName,
	},
}

func perDevice(l *lab) {
	l.need(len(l.devices) > 1, "two devices", "there is one")
	if l.err == nil {
		separateInstances(l, l.devices[0], l.devices[1])
	}
}

func perDeviceWithPeers(l *lab) {
	l.need(len(l.devices) > 1, "two devices", "there is one")
	for i, a := range l.devices {
		for _, b := range l.devices[i+1:] {
			if slices.Contains(a.Peers, b.Ordinal) && slices.Contains(b.Peers, a.Ordinal) {
				l.use(a)
				l.do(func() error { return l.rt.EnablePeerAccess(b.Ordinal) })
				l.use(b)
				l.see(func() error { return l.rt.EnablePeerAccess(a.Ordinal) },
					"peer access is on between devices %d and %d, both ways", a.Ordinal, b.Ordinal)
				separateInstances(l, a, b)
				return
			}
		}
	}
	l.need(false, "peer access", "no two of these devices have it")
}

// separateInstances sets a __constant__ and a __device__ symbol on a, and later on b.
func separateInstances(l *lab, a, b cuda.Device) {
	constant, device := l.symbol(kernels.Symbols, verify.ConstantTable), l.symbol(kernels.Symbols, verify.DeviceTable)
	bothHold := func(want []byte) func() error {
		return func() error {
			if err := l.reader.Constant(0, want); err != nil {
				return err
			}
			return l.reader.Device(0, want)
		}
	}
	first, second := l.pattern(sampleBytes), l.pattern(sampleBytes)

	l.use(a)
	l.set(constant, 0, first)
	l.set(device, 0, first)
	l.see(bothHold(first.Bytes), "a kernel on device %d reads a __constant__ and a __device__ symbol as they were set there", a.Ordinal)
	l.use(b)
	l.see(bothHold(make([]byte, sampleBytes)), "a kernel on device %d still reads zeros", b.Ordinal)
	l.set(constant, 0, second)
	l.set(device, 0, second)
	l.see(bothHold(second.Bytes), "device %d reads new data once it is set there", b.Ordinal)
	l.use(a)
	l.see(bothHold(first.Bytes), "device %d keeps its own", a.Ordinal)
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
	const linkedImage = "a linked image for this device"
	device := l.devices[0]
	l.need(kernels.ExternLinked.Fits(device.Capability), linkedImage,
		fmt.Sprintf("there is none for compute capability %d.%d", device.Capability/10, device.Capability%10))
	value := setExtern(l, kernels.ExternLinked)
	l.see(l.kernelReads(kernels.ExternLinked, "read_in_user", value), "a kernel in the file that declares it extern reads the same value")
	// A capability can match and the cubin still not load, as on Tegra.
	if cuda.CodeOf(l.err) == cuda.NoKernelImageForDevice {
		l.err = &cuda.UnsupportedError{What: linkedImage, Reason: l.err.Error()}
	}
}

func overrun(l *lab) {
	specs := kernels.Symbols.Symbols
	size := specs[slices.IndexFunc(specs, func(s cuda.SymbolSpec) bool { return s.Name == verify.ConstantTable })].Bytes
	table, offset := l.symbol(kernels.Symbols, verify.ConstantTable), size-sampleBytes
	fits, tooLong := l.pattern(sampleBytes), l.pattern(sampleBytes+1)
	l.set(table, offset, fits)
	l.see(l.constantHolds(offset, fits.Bytes), "a copy that ends on the last of the symbol's %d bytes arrives", size)
	l.see(refused(cuda.InvalidValue, func() error {
		return l.rt.MemcpyToSymbol(table, tooLong.Ptr, sampleBytes+1, offset, cuda.HostToDevice)
	}), "one byte more gives %s", cuda.InvalidValue)
	l.see(l.constantHolds(offset, fits.Bytes), "the refused copy changed nothing")
}

func stringName(l *lab) {
	before, after := l.pattern(sampleBytes), l.pattern(sampleBytes)
	l.set(l.symbol(kernels.Symbols, verify.ConstantTable), 0, before)
	l.see(l.constantHolds(0, before.Bytes), "a copy to %s arrives", verify.ConstantTable)
	name := l.host(len(verify.ConstantTable)+1, cuda.Pageable)
	copy(name.Bytes, verify.ConstantTable)
	l.see(refused(cuda.InvalidSymbol, func() error {
		return l.rt.MemcpyToSymbol(cuda.Symbol(name.Ptr), after.Ptr, sampleBytes, 0, cuda.HostToDevice)
	}), "a copy to %q gives %s", verify.ConstantTable, cuda.InvalidSymbol)
	l.see(l.constantHolds(0, before.Bytes), "the refused copy changed nothing")
}
