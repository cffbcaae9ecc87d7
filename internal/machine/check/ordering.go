package check

import (
	"bytes"
	"errors"
	"runtime"

	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

// The rules here say when a copy takes effect.

// sharedByStreams forces the order that a race only allows. It never writes a
// constant while a kernel reads it, which CUDA leaves undefined.
func sharedByStreams(l *lab) {
	table := l.symbol(kernels.Symbols, verify.ConstantTable)
	a, b := l.stream(), l.stream()
	setOn := func(s cuda.Stream, offset int) []byte {
		data := l.pinnedPattern()
		l.queueSet(table, offset, data, s)
		l.do(func() error { return l.rt.StreamSynchronize(s) })
		return data.Bytes
	}
	// setElsewhere sets the table from a new thread, with the same device current.
	setElsewhere := func(offset int) []byte {
		data, done := l.pattern(sampleBytes), make(chan struct{})
		go func() {
			defer close(done)
			runtime.LockOSThread() // never unlocked, so the thread ends here
			l.use(l.devices[0].Ordinal)
			l.set(table, offset, data)
		}()
		<-done
		return data.Bytes
	}

	l.see(l.queuePeek(a, 0, setOn(a, 0)), "stream A sets a symbol, and its kernel reads that value")
	l.see(l.queuePeek(a, 0, setOn(b, 0)), "once stream B has set the symbol, A's kernel reads B's value, and no call fails")
	l.see(l.queuePeek(a, 0, setElsewhere(0)), "once another thread has set it, A's kernel reads that thread's value")

	const slotB, slotThread = sampleBytes, 2 * sampleBytes
	ofA, ofB, ofThread := setOn(a, 0), setOn(b, slotB), setElsewhere(slotThread)
	l.see(all(l.queuePeek(a, 0, ofA), l.queuePeek(b, slotB, ofB), l.constantHolds(slotThread, ofThread)),
		"with the fix of one slot for each, both streams and the other thread read their own values")

	// All is made ready first, so that only the event keeps B's copy from overtaking A's kernel.
	second, read, peek := l.pinnedPattern(), l.event(), l.readyPeek(0, setOn(a, 0))
	l.queueSpin(a, minSpinSteps)
	readByA := peek(a)
	l.do(func() error { return l.rt.EventRecord(read, a) })
	l.do(func() error { return l.rt.StreamWaitEvent(b, read) })
	l.queueSet(table, 0, second, b)
	l.do(func() error { return l.rt.StreamSynchronize(b) })
	l.see(all(l.queuePeek(b, 0, second.Bytes), readByA), "with the fix that B waits for an event after A's kernel, both streams read their own values from one slot")
}

// A kernel that holds a copy back runs for between these many steps: on a GPU,
// from some microseconds to a few tenths of a second, short of any watchdog.
const minSpinSteps, maxSpinSteps = 1 << 12, 1 << 24

func lateSource(l *lab) {
	table, s, source := l.symbol(kernels.Symbols, verify.ConstantTable), l.stream(), l.pinnedPattern()
	// rewrite gives the source new data, and returns what it held.
	rewrite := func() []byte {
		old := bytes.Clone(source.Bytes)
		verify.Fill(source.Bytes)
		return old
	}
	wait := func() { l.do(func() error { return l.rt.StreamSynchronize(s) }) }
	graph := l.capture(s, func() { l.queueSet(table, 0, source, s) })
	rewrite()
	replay := func() { l.do(func() error { return l.rt.GraphLaunch(graph, s) }) }
	replay()
	l.see(l.queuePeek(s, 0, source.Bytes), "a graph copies what its pinned host buffer holds when it runs, not what it held at capture")

	for _, way := range []struct {
		name  string
		queue func()
	}{{l.api.Name(cuda.CallGraphLaunch), replay}, {l.api.Name(cuda.CallMemcpyToSymbolAsync), func() { l.queueSet(table, 0, source, s) }}} {
		// The kernel ahead is lengthened until the host gets there first.
		steps := minSpinSteps
		l.see(func() error {
			for ; ; steps *= 4 {
				l.queueSpin(s, steps)
				way.queue()
				rewrite()
				wait()
				if l.err != nil {
					return l.err
				}
				err := l.reader.Constant(0, source.Bytes)
				if _, early := errors.AsType[*verify.Mismatch](err); !early || steps >= maxSpinSteps {
					return err
				}
			}
		}, "%s, queued behind a running kernel, copies what the host wrote to the buffer after the call returned", way.name)

		copied := l.event()
		l.queueSpin(s, steps)
		way.queue()
		l.do(func() error { return l.rt.EventRecord(copied, s) })
		l.do(func() error { return l.rt.EventSynchronize(copied) })
		l.see(l.queuePeek(s, 0, rewrite()), "with the fix that the host waits for an event before it writes to the buffer, %s copies the intended data", way.name)
	}
}

// all returns a test that every one of tests passes.
func all(tests ...func() error) func() error {
	return func() error {
		for _, test := range tests {
			if err := test(); err != nil {
				return err
			}
		}
		return nil
	}
}

func (l *lab) stream() cuda.Stream { return get(l, l.rt.StreamCreate) }

func (l *lab) event() cuda.Event { return get(l, l.rt.EventCreate) }

func (l *lab) pinnedPattern() cuda.Host {
	h := l.host(sampleBytes, cuda.Pinned)
	verify.Fill(h.Bytes)
	return h
}

func (l *lab) queueSet(symbol cuda.Symbol, offset int, data cuda.Host, s cuda.Stream) {
	l.do(func() error {
		return l.rt.MemcpyToSymbolAsync(symbol, data.Ptr, len(data.Bytes), offset, cuda.HostToDevice, s)
	})
}

// queuePeek queues a kernel that reads the constant table, and returns a test that it read want.
func (l *lab) queuePeek(s cuda.Stream, offset int, want []byte) func() error {
	return l.readyPeek(offset, want)(s)
}

func (l *lab) readyPeek(offset int, want []byte) func(cuda.Stream) func() error {
	return l.readyKernel(kernels.Symbols, "peek_constant", want, cuda.Uint32Arg(uint32(offset)), cuda.Uint32Arg(uint32(len(want))))
}

// queueSpin queues a kernel that only takes time.
func (l *lab) queueSpin(s cuda.Stream, steps int) {
	l.readyKernel(kernels.Spin, "spin", make([]byte, 4), cuda.Uint32Arg(1), cuda.Uint32Arg(uint32(steps)))(s)
}

// capture returns a graph of what queue puts on s.
func (l *lab) capture(s cuda.Stream, queue func()) cuda.Graph {
	l.do(func() error { return l.rt.StreamBeginCapture(s) })
	queue()
	return get(l, func() (cuda.Graph, error) { return l.rt.StreamEndCapture(s) })
}
