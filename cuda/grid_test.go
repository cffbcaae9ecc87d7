package cuda_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/backend/emu"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func TestAGridReachesTheLibraryWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		_, out := r.mapped(4)
		spin, args := r.kernel(kernels.Spin, "spin"), []cuda.Arg{out, u32(1), u32(1)}
		launch, err := r.BindGrid(spin, cuda.Grid{Blocks: cuda.Dim3{X: 2, Y: 3, Z: 4}, Threads: cuda.Dim3{X: 5, Y: 6}, SharedBytes: 7}, args...)
		r.ok(err)
		_ = r.LaunchKernel(launch, cuda.DefaultStream) // the stand-in logs it, and runs only one dimension
		calls := withPrefix(r.lines(), pick(l, "cudaLaunchKernel", "cuLaunchKernel"))
		require.Len(t, calls, 1)
		assert.Regexp(t, pick(l, `^\S+ \S+ 2 3 4 5 6 1 \S+ 7 0`, `^\S+ \S+ 2 3 4 5 6 1 7 0 `), calls[0])

		one := cuda.Dim3{X: 1}
		for _, bad := range []cuda.Grid{{Threads: one}, {Blocks: cuda.Dim3{X: 1, Y: -1}, Threads: one},
			{Blocks: one, Threads: cuda.Dim3{X: 1, Z: 1 << 32}}, {Blocks: one, Threads: one, SharedBytes: -1}} {
			r.fails(cudaerr.InvalidConfiguration, errorOf(r.BindGrid(spin, bad, args...)))
		}
	})
}

func TestTheEmulatorTakesOneDimensionOnly(t *testing.T) {
	r := newRig(t, func(trace *cuda.Trace) (cuda.Runtime, error) { return emu.Open(emu.Settings{}, trace) })
	_, out := r.mapped(4)
	spin, args := r.kernel(kernels.Spin, "spin"), []cuda.Arg{out, u32(1), u32(1)}
	line := cuda.Dim3{X: 2}
	launch, err := r.BindGrid(spin, cuda.Grid{Blocks: line, Threads: line}, args...)
	r.ok(err)
	r.ok(r.LaunchKernel(launch, cuda.DefaultStream))
	for _, grid := range []cuda.Grid{{Blocks: cuda.Dim3{X: 2, Y: 2}, Threads: line}, {Blocks: line, Threads: line, SharedBytes: 4}} {
		assert.ErrorIs(t, errorOf(r.BindGrid(spin, grid, args...)), errors.ErrUnsupported)
	}
}

func TestNumbersArePassedAsCHasThem(t *testing.T) {
	assert.Equal(t, []byte{0, 0, 0xc0, 0x3f}, cuda.Float32Arg(1.5).Value)
	assert.Equal(t, []byte{0, 0, 0, 0, 0, 0, 0xf8, 0xbf}, cuda.Float64Arg(-1.5).Value)
	assert.Equal(t, []byte{0xfe, 0xff, 0xff, 0xff}, cuda.Int32Arg(-2).Value)
}

func TestAMissingNameListsTheOthersWithItsLikeFirst(t *testing.T) {
	module := cuda.Module{Symbols: []cuda.Symbol{1, 2}, Image: &cuda.Image{Name: "blur", Symbols: []cuda.SymbolSpec{{Name: "radius"}, {Name: "_ZN4blur4tapsE"}}}}
	assert.EqualError(t, errorOf(module.Symbol("taps")), `image blur has no symbol "taps": it has _ZN4blur4tapsE, radius`)
	assert.EqualError(t, errorOf(module.Kernel("run")), `image blur has no kernel "run": it has none`)
}
