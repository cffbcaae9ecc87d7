// Package parallel shares a loop out over a few goroutines.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Try calls work with 0 to n-1, starts no more calls after one fails, and
// returns the error of the lowest number. Few run at once, since each may hold a
// picture or a run's samples.
func Try(n int, work func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var done sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 4) {
		done.Go(func() {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				if errs[i] = work(i); errs[i] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	done.Wait()
	return cmp.Or(errs...)
}

// Track is Try, and tells progress, which may be nil, the share that is done after each call.
// The calls of progress never overlap.
func Track(n int, progress func(done float64), work func(i int) error) error {
	var mutex sync.Mutex
	done := 0
	return Try(n, func(i int) error {
		err := work(i)
		mutex.Lock()
		defer mutex.Unlock()
		if done++; progress != nil {
			progress(float64(done) / float64(n))
		}
		return err
	})
}

// Each is Try for work that cannot fail.
func Each(n int, work func(i int)) {
	_ = Try(n, func(i int) error { work(i); return nil })
}
