package cuda

import (
	"cmp"
	"math"
)

// Dim3 is an extent in up to three dimensions. A Y or Z of zero counts as one.
type Dim3 struct{ X, Y, Z int }

// Grid is the extent of a launch, as in <<<Blocks, Threads, SharedBytes>>>.
type Grid struct {
	Blocks  Dim3
	Threads Dim3 // per block
	// SharedBytes is each block's dynamic shared memory. More than 48 KiB is
	// allowed on the device that is current when the kernel is bound.
	SharedBytes int
}

// Shape returns g for a back end that launches in one dimension and has no dynamic
// shared memory. If g needs more, the error is an *UnsupportedError.
func (g Grid) Shape() (Shape, error) {
	shape := Shape{Blocks: g.Blocks.X, Threads: g.Threads.X}
	if g.filled() != shape.grid() {
		return Shape{}, &UnsupportedError{What: "a launch in several dimensions or with dynamic shared memory", Reason: "only NVIDIA's libraries have it"}
	}
	return shape, nil
}

func (s Shape) grid() Grid { return Grid{Blocks: Dim3{s.Blocks, 1, 1}, Threads: Dim3{s.Threads, 1, 1}} }

func (g Grid) filled() Grid {
	fill := func(d Dim3) Dim3 { return Dim3{d.X, cmp.Or(d.Y, 1), cmp.Or(d.Z, 1)} }
	return Grid{fill(g.Blocks), fill(g.Threads), g.SharedBytes}
}

// passable reports whether the libraries' 32-bit parameters can hold g.
func (g Grid) passable() bool {
	b, t := g.Blocks, g.Threads
	return min(b.X, b.Y, b.Z, t.X, t.Y, t.Z) >= 1 && g.SharedBytes >= 0 && max(b.X, b.Y, b.Z, t.X, t.Y, t.Z, g.SharedBytes) <= math.MaxInt32
}

// words returns d as a dim3 lies in memory.
func (d Dim3) words() (xy, z uintptr) { return uintptr(d.X) | uintptr(d.Y)<<32, uintptr(d.Z) }

const (
	// A kernel must opt in to more than this of shared memory, static and dynamic together.
	defaultSharedBytes = 48 << 10
	// maxDynamicShared is cudaFuncAttributeMaxDynamicSharedMemorySize, and the driver's like it.
	maxDynamicShared = 8
)

// bindShared binds, and lets the kernel have its shared memory. function
// returns the kernel as the library knows it on the current device.
func (b *binding) bindShared(handle Kernel, grid Grid, args []Arg, function func(*kernel) (uintptr, error)) (Launch, error) {
	l, err := b.bind(handle, grid.filled(), args)
	if err != nil || grid.SharedBytes == 0 {
		return l, err
	}
	k := b.kernels.Get(uint64(handle))
	b.registering.Lock()
	limit := max(k.maxShared, grid.SharedBytes) // a lower limit would break an earlier Launch
	b.registering.Unlock()

	f, err := function(k)
	switch {
	case err != nil:
	case b.setFuncAttribute.Func != 0:
		err = b.call(CallLaunchKernel, &b.setFuncAttribute, f, maxDynamicShared, uintptr(limit))
	case limit > defaultSharedBytes:
		err = &UnsupportedError{What: "more than 48 KiB of shared memory", Reason: "the library lacks " + b.setFuncAttribute.name}
	}
	if err != nil {
		b.Unbind(l)
		return 0, err
	}
	b.registering.Lock()
	k.maxShared = max(k.maxShared, limit)
	b.registering.Unlock()
	return l, nil
}

func (r *libcudart) BindGrid(handle Kernel, grid Grid, args ...Arg) (Launch, error) {
	return r.bindShared(handle, grid, args, func(k *kernel) (uintptr, error) { return k.key, nil })
}

func (d *libcuda) BindGrid(handle Kernel, grid Grid, args ...Arg) (Launch, error) {
	return d.bindShared(handle, grid, args, func(k *kernel) (uintptr, error) {
		ordinal, err := d.begin(CallLaunchKernel)
		if err != nil {
			return 0, err
		}
		return d.loadKernel(k, ordinal)
	})
}
