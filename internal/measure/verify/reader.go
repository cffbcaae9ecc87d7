package verify

import (
	"gpubench/cuda"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// The symbols of kernels.Symbols that a Reader reads.
const (
	ConstantTable = "constant_table"
	DeviceTable   = "device_table"
)

const (
	windowBytes = 1 * units.MiB
	// Each thread of a peek kernel moves 16 bytes at a time.
	vectorBytes  = 16
	blockThreads = 32
	vectorsEach  = 32
)

// Reader checks the current device's memory through a kernel that copies it to
// mapped host memory, so that no copy call vouches for another. Its kernels run
// on the default stream: wait for any other stream first.
type Reader struct {
	rt     cuda.Runtime
	module *cuda.Module
	window cuda.Host
}

// NewReader registers kernels.Symbols and allocates a window of mapped memory.
func NewReader(rt cuda.Runtime) (*Reader, error) {
	module, err := rt.Register(kernels.Symbols)
	if err != nil {
		return nil, err
	}
	window, err := rt.MallocHost(windowBytes, cuda.Mapped)
	if err != nil {
		return nil, err
	}
	return &Reader{rt: rt, module: module, window: window}, nil
}

// Close releases the window.
func (r *Reader) Close() error { return r.rt.FreeHost(r.window) }

// Constant returns a *Mismatch unless ConstantTable holds want at offset.
func (r *Reader) Constant(offset int, want []byte) error {
	return r.compare("peek_constant", offset, want)
}

// Device returns a *Mismatch unless DeviceTable holds want at offset.
func (r *Reader) Device(offset int, want []byte) error {
	return r.compare("peek_device", offset, want)
}

// Buffer returns a *Mismatch unless the allocation at p holds want at offset.
func (r *Reader) Buffer(p cuda.Ptr, offset int, want []byte) error {
	return r.compare("peek_buffer", offset, want, cuda.PtrArg(p))
}

func (r *Reader) compare(kernel string, offset int, want []byte, source ...cuda.Arg) error {
	for done := 0; done < len(want); done += windowBytes {
		part := want[done:min(done+windowBytes, len(want))]
		Spoil(r.window.Bytes, part)
		if err := r.peek(kernel, offset+done, len(part), source); err != nil {
			return err
		}
		if err := equalFrom(done, r.window.Bytes, part); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) peek(name string, offset, bytes int, source []cuda.Arg) error {
	kernel, err := r.module.Kernel(name)
	if err != nil {
		return err
	}
	out, err := r.rt.MapHost(r.window)
	if err != nil {
		return err
	}
	args := append([]cuda.Arg{cuda.PtrArg(out)}, source...)
	args = append(args, cuda.Uint32Arg(uint32(offset)), cuda.Uint32Arg(uint32(bytes)))
	shape := cuda.Shape{Blocks: 1 + bytes/(vectorBytes*blockThreads*vectorsEach), Threads: blockThreads}
	launch, err := r.rt.Bind(kernel, shape, args...)
	if err != nil {
		return err
	}
	defer r.rt.Unbind(launch)
	if err := r.rt.LaunchKernel(launch, cuda.DefaultStream); err != nil {
		return err
	}
	return r.rt.AwaitHost(r.window)
}
