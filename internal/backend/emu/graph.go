package emu

import (
	"sync"
	"sync/atomic"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// graph is the work captured from one stream. A kernel keeps the arguments that
// it had then, and a copy reads its source at every launch.
type graph struct {
	mu      sync.Mutex // guards work until the capture ends
	work    []work
	invalid atomic.Bool
}

func (g *graph) add(w work) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.work = append(g.work, w)
}

// endCapture returns what the stream has captured, or nil if it was not capturing.
func (s *stream) endCapture() *graph {
	g := s.capture.Swap(nil)
	if g != nil {
		s.device.captures.Add(-1)
	}
	return g
}

func (e *emulator) StreamBeginCapture(h cuda.Stream) error {
	const c = cuda.CallStreamBeginCapture
	_, s, err := e.beginOn(c, h)
	switch {
	case err != nil:
		return err
	case h == cuda.DefaultStream:
		return refuse(c, cudaerr.StreamCaptureUnsupported, "the default stream cannot be captured")
	case !s.capture.CompareAndSwap(nil, &graph{}):
		return refuse(c, cudaerr.IllegalState, "the stream is already being captured")
	}
	s.device.captures.Add(1)
	return nil
}

func (e *emulator) StreamEndCapture(h cuda.Stream) (cuda.Graph, error) {
	const c = cuda.CallStreamEndCapture
	_, s, err := e.beginOn(c, h)
	if err != nil {
		return 0, err
	}
	switch g := s.endCapture(); {
	case g == nil:
		return 0, refuse(c, cudaerr.IllegalState, "the stream is not being captured")
	case g.invalid.Load():
		return 0, refuse(c, cudaerr.StreamCaptureInvalidated, "a call that cannot be captured was made on the stream")
	default:
		return e.graphs.Add(g), nil
	}
}

func (e *emulator) GraphLaunch(h cuda.Graph, sh cuda.Stream) error {
	const c = cuda.CallGraphLaunch
	s, err := e.beginLive(c, sh)
	if err != nil {
		return err
	}
	g := e.graphs.Get(h)
	if g == nil {
		return refuse(c, cudaerr.InvalidValue, "%#x is no graph", h)
	}
	q := &e.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, w := range g.work {
		// The node's arguments may be set again while this launch waits.
		start := len(q.params)
		q.params = append(q.params, w.kernel.Params...)
		w.call, w.stream, w.kernel.Params = c, s, q.params[start:]
		if err := e.enqueueLocked(w); err != nil {
			return err
		}
	}
	return nil
}

func (e *emulator) GraphDestroy(h cuda.Graph) error {
	const c = cuda.CallGraphDestroy
	if _, err := e.begin(c); err != nil {
		return err
	}
	if e.graphs.Remove(h) == nil {
		return refuse(c, cudaerr.InvalidValue, "%#x is no graph", h)
	}
	return nil
}

func (e *emulator) GraphAddKernelNode(l cuda.Launch) (cuda.KernelNode, error) {
	g := &graph{work: make([]work, 1)}
	if err := e.setNode(cuda.CallGraphAddKernelNode, g, l); err != nil {
		return cuda.KernelNode{}, err
	}
	return cuda.KernelNode{Graph: e.graphs.Add(g)}, nil
}

func (e *emulator) GraphExecKernelNodeSetParams(n cuda.KernelNode, l cuda.Launch) error {
	return e.setNode(cuda.CallGraphExecKernelNodeSetParams, e.graphs.Get(n.Graph), l)
}

// setNode makes a launch, with its arguments as they stand, g's only work.
func (e *emulator) setNode(c cuda.Call, g *graph, h cuda.Launch) error {
	d, err := e.begin(c)
	if err != nil {
		return err
	}
	l := e.launches.Get(h)
	if g == nil || l == nil {
		return refuse(c, cudaerr.InvalidValue, "no such graph or bound kernel")
	}
	w := work{device: d}
	w.kernel, err = e.prepare(l, d)
	if err != nil {
		return err
	}
	l.pack(&w.kernel, g.work[0].kernel.Params[:0], e.plants[c].corrupt)
	g.work[0] = w
	return nil
}
