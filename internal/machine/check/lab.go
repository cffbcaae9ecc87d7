package check

import (
	"errors"
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
)

// lab is a check's view of the runtime. It keeps its first error and does
// nothing after it, so that a check reads as a plain list of steps.
type lab struct {
	rt      cuda.Runtime
	api     cuda.API
	devices []cuda.Device
	// contexts is how many were asked for on the first device, or 0.
	contexts int
	beat     func()
	reader   *verify.Reader

	saw []string
	err error
}

// start makes the first device current, and makes the reader there.
func (l *lab) start() {
	l.use(l.devices[0].Ordinal)
	l.reader = get(l, func() (*verify.Reader, error) { return verify.NewReader(l.rt) })
}

func (l *lab) do(step func() error) {
	if l.err == nil {
		l.beat()
		l.err = step()
	}
}

// get is do for a step with a result, which is zero once the lab has failed.
func get[T any](l *lab, step func() (T, error)) (value T) {
	l.do(func() (err error) {
		value, err = step()
		return err
	})
	return value
}

// see records a claim as seen if test passes, and fails the check if not.
func (l *lab) see(test func() error, format string, args ...any) {
	l.do(func() error {
		claim := fmt.Sprintf(format, args...)
		if err := test(); err != nil {
			return fmt.Errorf("expected that %s: %w", claim, err)
		}
		l.saw = append(l.saw, claim)
		return nil
	})
}

// need skips the check unless ok.
func (l *lab) need(ok bool, what, reason string) {
	if !ok {
		l.do(func() error { return &cuda.UnsupportedError{What: what, Reason: reason} })
	}
}

func (l *lab) use(ordinal int) { l.do(func() error { return l.rt.SetDevice(ordinal) }) }

func (l *lab) host(bytes int, kind cuda.HostKind) cuda.Host {
	return get(l, func() (cuda.Host, error) { return l.rt.MallocHost(bytes, kind) })
}

// pattern returns host memory that holds new data.
func (l *lab) pattern(bytes int) cuda.Host {
	h := l.host(bytes, cuda.Pageable)
	verify.Fill(h.Bytes)
	return h
}

func (l *lab) symbol(image *cuda.Image, name string) cuda.Symbol {
	module := get(l, func() (*cuda.Module, error) { return l.rt.Register(image) })
	return get(l, func() (cuda.Symbol, error) { return module.Symbol(name) })
}

// upload returns the call that copies data into the current device's instance of s.
func (l *lab) upload(s cuda.Symbol, offset int, data cuda.Host) func() error {
	return func() error { return l.rt.MemcpyToSymbol(s, data.Ptr, len(data.Bytes), offset, cuda.HostToDevice) }
}

// set copies data into the current device's instance of s, and waits.
func (l *lab) set(s cuda.Symbol, offset int, data cuda.Host) {
	l.do(l.upload(s, offset, data))
	l.do(l.rt.DeviceSynchronize)
}

// constantHolds returns a test, by a kernel, of the current device's constant table.
func (l *lab) constantHolds(offset int, want []byte) func() error {
	return func() error { return l.reader.Constant(offset, want) }
}

// kernelReads runs a kernel whose first parameter is its output, and returns a
// test that it wrote want.
func (l *lab) kernelReads(image *cuda.Image, name string, want []byte, args ...cuda.Arg) func() error {
	return l.readyKernel(image, name, want, args...)(cuda.DefaultStream)
}

// readyKernel does the set-up of kernelReads, and returns a function that queues
// the kernel on a stream. Only the test waits for the kernel.
func (l *lab) readyKernel(image *cuda.Image, name string, want []byte, args ...cuda.Arg) func(cuda.Stream) func() error {
	out := l.host(len(want), cuda.Mapped)
	l.do(func() error { verify.Spoil(out.Bytes, want); return nil })
	ptr := get(l, func() (cuda.Ptr, error) { return l.rt.MapHost(out) })
	module := get(l, func() (*cuda.Module, error) { return l.rt.Register(image) })
	kernel := get(l, func() (cuda.Kernel, error) { return module.Kernel(name) })
	launch := get(l, func() (cuda.Launch, error) {
		return l.rt.Bind(kernel, cuda.Shape{Blocks: 1, Threads: 1}, append([]cuda.Arg{cuda.PtrArg(ptr)}, args...)...)
	})
	return func(s cuda.Stream) func() error {
		l.do(func() error { return l.rt.LaunchKernel(launch, s) })
		return all(func() error { return l.rt.AwaitHost(out) }, func() error { return verify.Equal(out.Bytes, want) })
	}
}

// refusal is what came of a call that should have failed.
type refusal struct {
	// given is the code that it gave, if that was an expected one, and else the usual one.
	given cudaerr.Code
	test  func() error
}

// refusal makes a call that must fail with the usual code, or one of others. Any
// other error is given as text, so that "not supported" fails the check and does
// not skip it.
func (l *lab) refusal(call func() error, usual cudaerr.Code, others ...cudaerr.Code) refusal {
	var err error
	l.do(func() error { err = call(); return nil })
	switch code := cuda.CodeOf(err); {
	case err == nil:
		return refusal{usual, func() error { return errors.New("the call succeeded") }}
	case code != usual && !slices.Contains(others, code):
		return refusal{usual, func() error { return errors.New("it gave " + err.Error()) }}
	default:
		return refusal{code, func() error { return nil }}
	}
}
