package check

import (
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

// The rules here say which modules a device will not load. The load is put off
// until a module's first use, so it is the symbol copy that fails.

func noImage(l *lab) {
	whole, capability := kernels.ExternOwner, l.devices[0].Capability
	other := 75
	if capability/10 == other/10 {
		other = 80
	}
	unfit := get(l, func() (*cuda.Image, error) { return whole.OnlyFor(other) })
	value := l.pattern(4)
	// Older runtimes blame the symbol.
	code := l.refusal(l.upload(l.symbol(unfit, "shared_value"), 0, value), cudaerr.NoKernelImageForDevice, cudaerr.InvalidSymbol)
	l.see(code.test, "on this sm_%d device, a copy to a symbol of a module built only for sm_%d returns %s", capability, other, code.given)
	l.set(l.symbol(whole, "shared_value"), 0, value)
	l.see(l.kernelReads(whole, "read_in_owner", value.Bytes), "with the fix of building for this device too, the copy succeeds and a kernel reads the data")
}

// twoTables is the PTX of a module with a __constant__ table, a second table in
// either space, and a kernel that reads the last word of each. nvcc refuses to
// build one that is over the limit, so the driver's compiler is given it.
const twoTables = `.version 6.0
.target sm_50
.address_size 64

.const .align 4 .b8 first[%[1]d];
.%[2]s .align 4 .b8 second[%[1]d];

.visible .entry read_ends(.param .u64 out)
{
	.reg .b32 %%r<2>;
	.reg .b64 %%rd<2>;
	ld.param.u64 %%rd0, [out];
	cvta.to.global.u64 %%rd1, %%rd0;
	ld.const.u32 %%r0, [first+%[3]d];
	ld.%[2]s.u32 %%r1, [second+%[3]d];
	st.global.u32 [%%rd1], %%r0;
	st.global.u32 [%%rd1+4], %%r1;
	ret;
}
`

const wordBytes = 4

func twoTablesImage(tableBytes int, bothConstant bool) (*cuda.Image, error) {
	space := "global"
	if bothConstant {
		space = "const"
	}
	return cuda.PTXImage("two tables", fmt.Sprintf(twoTables, tableBytes, space, tableBytes-wordBytes),
		[]cuda.SymbolSpec{{Name: "first", Bytes: tableBytes, Constant: true}, {Name: "second", Bytes: tableBytes, Constant: bothConstant}},
		[]cuda.KernelSpec{{Name: "read_ends", Params: []int{8}}})
}

func constantLimit(l *lab) {
	const half, overHalf = 32 << 10, 32<<10 + wordBytes
	build := func(tableBytes int, bothConstant bool) *cuda.Image {
		return get(l, func() (*cuda.Image, error) { return twoTablesImage(tableBytes, bothConstant) })
	}
	works := func(tableBytes int, bothConstant bool) func() error {
		image, first, second := build(tableBytes, bothConstant), l.pattern(wordBytes), l.pattern(wordBytes)
		l.set(l.symbol(image, "first"), tableBytes-wordBytes, first)
		l.set(l.symbol(image, "second"), tableBytes-wordBytes, second)
		return l.kernelReads(image, "read_ends", slices.Concat(first.Bytes, second.Bytes))
	}

	l.see(works(half, true), "a module with two __constant__ tables of %d bytes loads, and a kernel reads the end of each", half)
	if code := cuda.CodeOf(l.err); code == cudaerr.JitCompilerNotFound || code == cudaerr.JitCompilationDisabled {
		l.err = &cuda.UnsupportedError{What: string(cuda.JIT), Reason: l.err.Error()}
	}
	code := l.refusal(l.upload(l.symbol(build(overHalf, true), "first"), 0, l.pattern(wordBytes)), cudaerr.InvalidPtx, cudaerr.InvalidSymbol)
	l.see(code.test, "with %d bytes more in each, the driver's JIT compiler refuses the module, and a copy to one table returns %s", wordBytes, code.given)
	l.see(works(overHalf, false), "with the fix of declaring the second table __device__, the module loads and a kernel reads both")
}
