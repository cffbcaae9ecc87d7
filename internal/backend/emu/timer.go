package emu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// sleepMargin is the end of a wait that is spun, since a sleep can overshoot.
const sleepMargin = 2 * time.Millisecond

// timer spends planted time.
type timer struct {
	now   func() time.Duration
	sleep func(time.Duration)
	// waiting counts the threads that are waiting for a device.
	waiting atomic.Int32
}

// spend takes d of the calling thread's time, its own clock reads included.
func (t *timer) spend(d time.Duration) {
	last := t.now()
	end := last + d
	if d > 2*sleepMargin {
		t.sleep(d - sleepMargin)
	}
	// One read's time lies outside the readings, and on average the loop
	// overshoots by half of another.
	for read := d; ; {
		now := t.now()
		read, last = min(read, now-last), now
		if now >= end || d <= 2*sleepMargin && now+read*3/2 >= end && read < time.Microsecond {
			return
		}
	}
}

// await returns when the clock has reached end. Threads that wait together
// yield, so that more of them can wait than there are processors.
func (t *timer) await(end time.Duration) {
	if end == 0 {
		return
	}
	left := end - t.now()
	if left <= 0 {
		return
	}
	if left > 2*sleepMargin {
		t.sleep(left - sleepMargin)
	}
	t.waiting.Add(1)
	for t.now() < end {
		if t.waiting.Load() > 1 {
			runtime.Gosched()
		}
	}
	t.waiting.Add(-1)
}
