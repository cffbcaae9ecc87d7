package sampler

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"gpubench/bench/result"
)

// track is an arm with its samples. All its memory is allocated up front.
type track struct {
	Arm
	index     int
	values    [][]float64
	reading   []float64
	taken     int
	throttled int
	err       error
	// opening, if set, is each metric's warm-up, and values holds none of it.
	opening []result.Samples
}

func newTrack(index int, arm Arm, limit int) *track {
	arm.Limit = min(cmp.Or(arm.Limit, limit), limit)
	t := &track{Arm: arm, index: index, reading: make([]float64, max(arm.Metrics, 1))}
	for range t.reading {
		t.values = append(t.values, make([]float64, 0, arm.Limit))
	}
	return t
}

// hasRoom reports whether the arm takes part in another round. An arm that
// measures itself keeps room for its closing sample.
func (t *track) hasRoom() bool {
	if t.Measure != nil {
		return t.err == nil && t.taken < t.Limit-1
	}
	return t.err == nil && t.taken < t.Limit
}

// sample runs the operation once.
func (t *track) sample(now func() time.Duration, record bool) error {
	throttled, err := t.Once(now, t.reading)
	if err != nil || !record {
		return err
	}
	t.taken++
	if throttled {
		t.throttled++
	}
	for i, v := range t.reading {
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			t.values[i] = append(t.values[i], v)
		}
	}
	return nil
}

// Once takes one sample into reading, which has an element for each metric.
func (a *Arm) Once(now func() time.Duration, reading []float64) (throttled bool, err error) {
	if err := call(a.Before); err != nil {
		return false, err
	}
	switch {
	case a.Measure != nil:
		throttled, err = a.Measure(reading)
	case a.Timed != nil:
		var elapsed time.Duration
		elapsed, err = a.Timed()
		reading[0] = float64(elapsed)
	default:
		start := now()
		err = a.Run()
		reading[0] = float64(now() - start)
	}
	if err != nil {
		return false, err
	}
	return throttled, call(a.After)
}

// verified runs the operation on new data, and checks what it delivered.
func (t *track) verified(now func() time.Duration, record bool) error {
	if err := call(t.Renew); err != nil {
		return err
	}
	if err := t.sample(now, record); err != nil {
		return err
	}
	return t.Verify()
}

// close verifies the arm once more. The host's time for that run is no sample,
// since the verifying around it has just emptied the processor's caches.
func (t *track) close(now func() time.Duration) error {
	if t.Limit == 1 {
		return nil
	}
	return t.verified(now, t.Measure != nil)
}

// settle ends the warm-up. Of the steady samples so far it keeps the last few,
// so that the start weighs no more than any later visit.
func (t *track) settle(keep int) {
	t.opening = t.split()
	for i := range t.opening {
		steady := t.opening[i].Steady
		t.opening[i].Warmup = slices.Clone(t.opening[i].Warmup)
		t.values[i] = append(t.values[i][:0], steady[max(len(steady)-max(keep, 1), 0):]...)
	}
	t.taken, t.throttled = len(t.values[0]), min(t.throttled, len(t.values[0]))
}

// split returns the samples of each metric, with the warm-up apart.
func (t *track) split() []result.Samples {
	metrics := make([]result.Samples, len(t.values))
	for i, values := range t.values {
		for j, v := range values {
			values[j] = shorten(v)
		}
		if t.opening == nil {
			metrics[i] = Split(values)
		} else {
			metrics[i] = t.opening[i]
			metrics[i].Steady = values
		}
		metrics[i].Throttled = t.throttled
	}
	return metrics
}

// shorten rounds a fraction to six digits, far finer than any clock, to keep
// results files small.
func shorten(v float64) float64 {
	if v == math.Trunc(v) {
		return v
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64)
	return short
}

func call(optional func() error) error {
	if optional == nil {
		return nil
	}
	return optional()
}
