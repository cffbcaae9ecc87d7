package suite

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

const (
	// fillReads follows kernels/fill.cuh.
	fillReads = 61
	// The grid has fillWaves times as many blocks as a GPU holds at once.
	fillWaves = 8
)

// fillKernel is an element-wise kernel that fills the device. Each step mixes its
// values into the elements, so that one element tells whether all steps read the right ones.
type fillKernel struct {
	env *bench.Env
	// total is the size of the parameters, and of the copy that stands in for them.
	total    int
	shape    cuda.Shape
	elements cuda.Ptr
	first    *window
	// before is the first element at the start of the latest sample, and want is what it must become.
	before uint32
	want   [4]byte
}

func newFillKernel(e *bench.Env, total int) (updateKernel, error) {
	k := &fillKernel{env: e, total: total, shape: fillShape(e.Devices[0])}
	elements, err := bench.Shared(e, "fill elements", func(e *bench.Env) (deviceMemory, error) {
		return inBuffer.open(e, 4*k.shape.Blocks*k.shape.Threads)
	})
	if err != nil {
		return nil, err
	}
	elements.env, k.elements = e, elements.ptr
	k.first, err = openWindow(elements, 4)
	return k, err
}

func fillShape(device cuda.Device) cuda.Shape {
	blocks := max(device.Multiprocessors, 1)
	switch {
	case device.Emulated(): // software takes seconds over more
		return cuda.Shape{Blocks: 1, Threads: 2}
	case device.CPU:
		return cuda.Shape{Blocks: blocks, Threads: fillThreads}
	}
	return cuda.Shape{Blocks: blocks * waveBlocks * fillWaves, Threads: fillThreads}
}

func (k *fillKernel) open(at place) (m deviceMemory, err error) {
	if at == inBuffer {
		return at.open(k.env, k.total)
	}
	m = deviceMemory{place: at, env: k.env}
	m.handle, err = k.env.Symbol(kernels.Fill, "fill_values")
	return m, err
}

func (k *fillKernel) bind(image *cuda.Image, memory string, values ...cuda.Arg) (cuda.Launch, error) {
	args := append([]cuda.Arg{cuda.PtrArg(k.elements)}, values...)
	return k.env.Bind(image, "fill_"+memory+"_"+strconv.Itoa(k.total), k.shape, args...)
}

func (k *fillKernel) bindToMemory(m deviceMemory, _ int) (cuda.Launch, error) {
	if m.place == inBuffer {
		return k.bind(kernels.Fill, "buffer", cuda.PtrArg(m.ptr))
	}
	return k.bind(kernels.Fill, "constant")
}

func (k *fillKernel) bindToParams(source cuda.Host, _ int) (cuda.Launch, error) {
	return k.bind(paramsImage(kernels.Fill, k.total), "params", cuda.HostArg(source))
}

func (k *fillKernel) begin() error {
	element, err := k.first.fetch()
	if err == nil {
		k.before = binary.LittleEndian.Uint32(element)
	}
	return err
}

func (k *fillKernel) check(steps int, values func(step int) []byte) error {
	want, words := k.before, (k.total-pointerBytes)/4
	for step := range steps {
		x := want | 1
		for i := range fillReads {
			want = want*x + binary.LittleEndian.Uint32(values(step)[4*(i*words/fillReads):])
		}
	}
	element, err := k.first.fetch()
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(k.want[:], want)
	if err := verify.Equal(element, k.want[:]); err != nil {
		return fmt.Errorf("the first element of the kernel's output: %w", err)
	}
	return nil
}
