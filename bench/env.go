package bench

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gpubench/cuda"
)

// Env is a case's view of its worker. What a case gets through it is released
// when the case ends. The calling goroutine is locked to its thread, every
// device in Devices can be made current, and the first one is.
type Env struct {
	// Runtime is the back end.
	Runtime cuda.Runtime
	Devices []cuda.Device
	// Rand is seeded from the run's seed, the process's number and the case.
	Rand *rand.Rand

	// warmer does the work of WarmStream, or is nil.
	warmer   func(cuda.Runtime, cuda.Stream)
	shared   map[string]any
	cleanups []func() error
}

// Defer runs f when the case ends, before anything deferred earlier.
func (e *Env) Defer(f func() error) { e.cleanups = append(e.cleanups, f) }

// Release runs all that was deferred, and returns the first error. The
// harness calls it on the Env that it gives to a case.
func (e *Env) Release() (err error) {
	for _, f := range slices.Backward(e.cleanups) {
		err = cmp.Or(err, f())
	}
	e.cleanups = nil
	return err
}

// Keep defers the release of a resource, if getting it succeeded.
func Keep[T any](e *Env, resource T, err error, release func(T) error) (T, error) {
	if err == nil {
		e.Defer(func() error { return release(resource) })
	}
	return resource, err
}

// Malloc allocates on the current device.
func (e *Env) Malloc(bytes int) (cuda.Ptr, error) {
	p, err := e.Runtime.Malloc(bytes)
	return Keep(e, p, err, e.Runtime.Free)
}

// Host allocates host memory.
func (e *Env) Host(bytes int, kind cuda.HostKind) (cuda.Host, error) {
	h, err := e.Runtime.MallocHost(bytes, kind)
	return Keep(e, h, err, e.Runtime.FreeHost)
}

// Stream creates a stream on the current device.
func (e *Env) Stream() (cuda.Stream, error) {
	s, err := e.Runtime.StreamCreate()
	return Keep(e, s, err, e.Runtime.StreamDestroy)
}

// WarmStream brings a stream of the current device to its steady speed, in a few
// milliseconds. It is a part of native timing, and does nothing elsewhere. Outside
// a Script, the first device's default stream is warm already.
func (e *Env) WarmStream(stream cuda.Stream) {
	if e.warmer != nil {
		e.warmer(e.Runtime, stream)
	}
}

// Event creates an event on the current device.
func (e *Env) Event() (cuda.Event, error) {
	event, err := e.Runtime.EventCreate()
	return Keep(e, event, err, e.Runtime.EventDestroy)
}

// Symbol registers image and returns its variable with this name.
func (e *Env) Symbol(image *cuda.Image, name string) (cuda.Symbol, error) {
	module, err := e.Runtime.Register(image)
	if err != nil {
		return 0, err
	}
	return module.Symbol(name)
}

// Bind registers image and binds its kernel with this name.
func (e *Env) Bind(image *cuda.Image, name string, shape cuda.Shape, args ...cuda.Arg) (cuda.Launch, error) {
	return e.BindGrid(image, name, cuda.Grid{Blocks: cuda.Dim3{X: shape.Blocks}, Threads: cuda.Dim3{X: shape.Threads}}, args...)
}

// BindGrid is Bind for a launch in two or three dimensions, or with dynamic
// shared memory. On a back end that lacks those, its error skips the case.
func (e *Env) BindGrid(image *cuda.Image, name string, grid cuda.Grid, args ...cuda.Arg) (cuda.Launch, error) {
	module, err := e.Runtime.Register(image)
	if err != nil {
		return 0, err
	}
	kernel, err := module.Kernel(name)
	if err != nil {
		return 0, err
	}
	launch, err := e.Runtime.BindGrid(kernel, grid, args...)
	return Keep(e, launch, err, func(l cuda.Launch) error { e.Runtime.Unbind(l); return nil })
}

// Fork returns an Env with resources of its own, and the same Shared values.
func (e *Env) Fork(random *rand.Rand) *Env {
	if e.shared == nil {
		e.shared = map[string]any{}
	}
	return &Env{Runtime: e.Runtime, Devices: e.Devices, Rand: random, warmer: e.warmer, shared: e.shared}
}

// Shared returns the worker's one value for key, which create makes on first
// use. What create gets from its Env lasts as long as the worker.
func Shared[T any](e *Env, key string, create func(*Env) (T, error)) (T, error) {
	if value, ok := e.shared[key].(T); ok {
		return value, nil
	}
	value, err := create(e.Fork(e.Rand))
	if err == nil {
		e.shared[key] = value
	}
	return value, err
}
