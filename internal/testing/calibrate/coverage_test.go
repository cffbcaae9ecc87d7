package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gpubench/internal/answer/summary"
	"gpubench/internal/measure/sampler"
	"gpubench/internal/stat"
)

// world makes up timings whose true median is known.
type world struct {
	// skew is the deviation of a sample's logarithm, memory its correlation with
	// the sample before, and shift the deviation of a process's logarithm.
	skew, memory, shift float64
	// step is the timer's resolution, which makes ties.
	step float64
}

// The true medians of the two arms. Both are whole steps of every timer.
const fastArm, slowArm = 3072, 3584

// process samples both arms with the real sampler, on a made-up clock.
func (w world) process(r *rand.Rand) (fast, slow float64) {
	var now time.Duration
	shift, noise, calls := w.shift*r.NormFloat64(), r.NormFloat64(), 0.0
	arm := func(median float64) sampler.Arm {
		return sampler.Arm{Verify: func() error { return nil }, Run: func() error {
			noise = w.memory*noise + math.Sqrt(1-w.memory*w.memory)*r.NormFloat64()
			cold := 5 * math.Exp(-calls/4)
			calls++
			now += time.Duration(w.step * math.Round(median*(math.Exp(shift+w.skew*noise)+cold)/w.step))
			return nil
		}}
	}
	s := sampler.Sampler{
		Now: func() time.Duration { return now }, Rand: r, Enter: func(int) {},
		Precision: 0.0025, Budget: 4 * time.Millisecond, Limit: 250,
	}
	visits := sampler.Visits(s.Limit)
	spread := s.Open([]sampler.Arm{arm(fastArm), arm(slowArm)}, visits)
	for range visits {
		spread.Visit()
	}
	outcomes := spread.Close()
	return stat.Median(outcomes[0].Metrics[0].Steady), stat.Median(outcomes[1].Metrics[0].Steady)
}

// coverage returns the share of runs whose interval holds the truth, for a
// median and for a paired difference.
func (w world) coverage(processes, runs int) (median, difference float64) {
	r := rand.New(rand.NewPCG(1, uint64(processes)))
	holds := func(e stat.Estimate, truth float64) float64 {
		if e.Low <= truth && truth <= e.High {
			return 1 / float64(runs)
		}
		return 0
	}
	for range runs {
		fast, slow := summary.PerProcess{}, summary.PerProcess{}
		for p := range processes {
			fast[p], slow[p] = w.process(r)
		}
		median += holds(fast.Estimate(), fastArm)
		difference += holds(slow.Minus(fast).Estimate(), slowArm-fastArm)
	}
	return median, difference
}

// BenchmarkCalibrateCoverage measures how often a 95% interval holds the truth.
// Every series starts with a warm-up.
func BenchmarkCalibrateCoverage(b *testing.B) {
	for _, c := range []struct {
		name string
		world
	}{
		{"skewed", world{skew: 0.5, step: 1}},
		{"autocorrelated", world{skew: 0.1, memory: 0.95, step: 1}},
		{"ties", world{skew: 0.1, step: 512}},
		{"shifts", world{skew: 0.02, shift: 0.1, step: 1}},
		{"all", world{skew: 0.3, memory: 0.9, shift: 0.1, step: 32}},
	} {
		b.Run(c.name, func(b *testing.B) {
			const runs = 1000
			median, difference := c.coverage(10, runs)
			quickMedian, quickDifference := c.coverage(stat.MinForInterval, runs)
			b.ReportMetric(100*median, "%median")
			b.ReportMetric(100*difference, "%difference")
			b.ReportMetric(100*quickMedian, "%quick-median")
			b.ReportMetric(100*quickDifference, "%quick-difference")
			if least := min(median, difference, quickMedian, quickDifference); least < 0.93 {
				b.Errorf("intervals held the truth %.1f%% of the time, and the target is 93%%", 100*least)
			}
		})
	}
}
