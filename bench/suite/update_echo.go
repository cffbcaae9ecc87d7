package suite

import (
	"fmt"
	"strconv"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// echoKernel does next to no work. It stores what it read in a slot for each step.
type echoKernel struct {
	env  *bench.Env
	size int
	// The slots start at out, and are slotBytes apart.
	out       cuda.Ptr
	slotBytes int
	slots     *window
}

func newEchoKernel(e *bench.Env, size, valueBytes, steps int) (updateKernel, error) {
	k := &echoKernel{env: e, size: size, slotBytes: slotSize(valueBytes)}
	slots, err := inBuffer.open(e, steps*k.slotBytes)
	if err != nil {
		return nil, err
	}
	k.out = slots.ptr
	k.slots, err = openWindow(slots, steps*k.slotBytes)
	return k, err
}

func (k *echoKernel) open(at place) (deviceMemory, error) { return at.open(k.env, k.size) }

func (k *echoKernel) bindToMemory(m deviceMemory, step int) (cuda.Launch, error) {
	return m.bindReader(k.out.Add(step*k.slotBytes), k.size, k.shape())
}

func (k *echoKernel) bindToParams(source cuda.Host, step int) (cuda.Launch, error) {
	total := paddedParams(k.size)
	return k.env.Bind(paramsImage(kernels.Params, total), "params_"+strconv.Itoa(total), k.shape(), cuda.PtrArg(k.out.Add(step*k.slotBytes)), cuda.HostArg(source))
}

// shape gives each 64 bytes a block of one thread, so that no warp reads two
// addresses, which constant memory would serve one after the other. Past the
// size of constant memory only buffers are left, and full warps suit them.
func (k *echoKernel) shape() cuda.Shape {
	if inConstant.holds(0, k.size) != nil {
		return cuda.Shape{Blocks: min(k.size/(4*units.KiB), 1024), Threads: 256}
	}
	return cuda.Shape{Blocks: min(max(k.size/64, 1), 256), Threads: 1}
}

func (k *echoKernel) begin() error { return nil }

func (k *echoKernel) check(steps int, values func(step int) []byte) error {
	slots, err := k.slots.fetch()
	if err != nil {
		return err
	}
	for i := range steps {
		if err := verify.Equal(slots[i*k.slotBytes:], values(i)); err != nil {
			return fmt.Errorf("step %d of %d: %w", i+1, steps, err)
		}
	}
	return nil
}

// window shows the host the start of a buffer, through a kernel.
type window struct {
	rt     cuda.Runtime
	host   cuda.Host
	launch cuda.Launch
}

func openWindow(buffer deviceMemory, bytes int) (w *window, err error) {
	w = &window{rt: buffer.env.Runtime}
	// The arms of a comparison take turns, and so can share the host's memory.
	hostBytes := units.MiB
	for hostBytes < bytes {
		hostBytes *= 2
	}
	w.host, err = bench.Shared(buffer.env, "update window "+strconv.Itoa(hostBytes), func(e *bench.Env) (cuda.Host, error) {
		return e.Host(hostBytes, cuda.Mapped)
	})
	if err != nil {
		return nil, err
	}
	mapped, err := w.rt.MapHost(w.host)
	if err != nil {
		return nil, err
	}
	w.launch, err = buffer.bindReader(mapped, bytes, cuda.Shape{Blocks: 1 + bytes/(4*units.KiB), Threads: warpThreads})
	return w, err
}

// fetch returns what the buffer holds now. That stays valid until any window's next fetch.
func (w *window) fetch() ([]byte, error) {
	if err := w.rt.LaunchKernel(w.launch, cuda.DefaultStream); err != nil {
		return nil, err
	}
	return w.host.Bytes, w.rt.AwaitHost(w.host)
}
