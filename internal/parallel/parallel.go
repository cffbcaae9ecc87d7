// Package parallel shares a loop out over a few goroutines. It does without
// errgroup, which would add a module to every program that imports reports.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Loop says how to run one. Its zero value is ready for use.
type Loop struct {
	// Goroutines is by default at most 4, since each may hold a picture or a run's samples.
	Goroutines int
	// Progress, if set, is told the share that is done after each call, by one goroutine at a time.
	Progress func(done float64)
}

// Run calls work with 0 to n-1, starts no more calls after one fails, and returns the error of the lowest number.
func (l Loop) Run(n int, work func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var group sync.WaitGroup
	advance := l.counter(n)
	for range cmp.Or(l.Goroutines, min(runtime.GOMAXPROCS(0), 4)) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				errs[i] = work(i)
				if errs[i] != nil {
					next.Store(int64(n))
				}
				advance()
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

func (l Loop) counter(n int) (advance func()) {
	var lock sync.Mutex
	done := 0
	return func() {
		lock.Lock()
		defer lock.Unlock()
		done++
		if l.Progress != nil {
			l.Progress(float64(done) / float64(n))
		}
	}
}

// Each is the zero Loop's Run, for work that cannot fail.
func Each(n int, work func(i int)) {
	_ = Loop{}.Run(n, func(i int) error {
		work(i)
		return nil
	})
}
