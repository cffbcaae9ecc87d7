package regress

import (
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// pair is a row that both sides have, while it is being judged.
type pair struct {
	Row
	key     dataset.Key
	control bool
	// retimed says that the sides timed the row by different methods.
	retimed bool
	// truncated says that go test's rounding could be the whole change.
	truncated bool
	// floor is the time of an empty call, in the row's unit.
	floor float64
	// decidable says that the row has the observations to prove a large enough change.
	decidable bool
}

// margin is the largest change that does not count at a threshold. A rate has that of
// the time that it stands for, since it could never fall by 100%.
func (p *pair) margin(threshold float64) float64 {
	if p.Better == result.Higher {
		threshold /= 1 + threshold
	}
	size, floor := stat.Yardstick(*p.Old, p.OldSeries.BaseTime(), p.floor)
	return max(threshold*size, floor)
}

// setFloors applies the time of an empty call to times, and to the throughput that Go
// works out from them.
func setFloors(pairs []*pair, floor float64) {
	times := map[dataset.Key]float64{}
	for _, p := range pairs {
		if p.Unit == result.TimeUnit {
			p.floor, times[p.key] = floor, *p.Old
		}
	}
	for _, p := range pairs {
		if time := times[dataset.Key{Pkg: p.key.Pkg, Name: p.key.Name, Unit: result.TimeUnit}]; p.Unit == "MB/s" && time > 0 {
			p.floor = *p.Old * floor / (time + floor)
		}
	}
}

// gated reports whether the row can fail the gate.
func (p *pair) gated() bool {
	return !p.control && p.NewSeries.Role == "" && p.Better != result.Neutral
}

// still reports whether all the observations lie within the margin of each other.
// Such a row could not fail however they were dealt to the two sides, so it is no test.
func (p *pair) still() bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, sample := range append(p.OldSeries.Samples(), p.NewSeries.Samples()...) {
		low, high = min(low, slices.Min(sample.Values)), max(high, slices.Max(sample.Values))
	}
	return high-low <= p.margin(p.Threshold)
}

func (p *pair) exact() bool { return p.OldSeries.Exact || p.NewSeries.Exact }

// worse is 1 if a larger value is worse, and -1 if it is better.
func (r *Row) worse() float64 {
	if r.Better == result.Higher {
		return -1
	}
	return 1
}

// loss is how much worse the row is estimated to be, in its unit.
func (r *Row) loss() float64 { return r.worse() * *r.Shift }

// Suspect reports whether the row lost more than its threshold, and passed only by the
// correction for the number of rows, or because the machine may explain it.
func (r *Row) Suspect() bool {
	return r.worstLoss > r.Margin && (r.surelyWorse() || r.worstLoss > r.loss())
}

func (r *Row) surelyWorse() bool { return r.Low != nil && min(r.worse()**r.Low, r.worse()**r.High) > 0 }

// samples sets the row's two sides against each other, with what is known of the
// machine's speed: the row's own paces, or else the control.
func (p *pair) samples(machine control, options *Options) stat.Comparison {
	before, after := p.OldSeries.Samples(), p.NewSeries.Samples()
	c := stat.Comparison{Noise: options.Noise[p.key],
		Paired: options.Interleaved && len(p.OldSeries.Processes) >= stat.MinForInterval && slices.Equal(p.OldSeries.Processes, p.NewSeries.Processes)}
	if p.difference() {
		c.Size, _ = stat.Yardstick(*p.Old, p.OldSeries.BaseTime(), 0)
	}
	follows := dataset.Timed(p.Unit) && p.gated()
	ownPaces := options.Control == nil && !slices.ContainsFunc(slices.Concat(before, after), func(s dataset.Sample) bool { return len(s.Paces) == 0 })
	if !ownPaces {
		c.Swing = machine.swing
	}
	runs := func(samples []dataset.Sample, drift float64) (all []stat.Run) {
		for _, sample := range samples {
			run := stat.Run{Values: sample.Values, Error: sample.Spread.StandardError()}
			for i := range sample.Values {
				switch {
				case follows && ownPaces:
					run.Paces = append(run.Paces, math.Pow(sample.Paces[i], p.worse()))
				case follows && machine.excuses:
					run.Paces = append(run.Paces, math.Exp(p.worse()*(sample.Machine+drift)))
				}
			}
			all = append(all, run)
		}
		return all
	}
	c.Before, c.After = runs(before, 0), runs(after, machine.drift)
	return c
}

// judge gives the row its verdict, as one of so many tests.
func (p *pair) judge(samples stat.Comparison, tests int) {
	shift := samples.Shift()
	if p.exact() {
		shift = stat.Exact(*p.Old, *p.New)
	}
	margin := p.margin(p.Threshold)
	rule := stat.Rule{Threshold: margin, Tolerance: margin, Tests: tests}
	estimate, verdict := shift.Judge(rule)
	p.Shift, p.Margin, p.decidable = &estimate.Value, margin, shift.Decidable(tests)
	low, high := shift.Amounts()
	p.worstLoss = max(p.worse()*low, p.worse()*high)
	if estimate.Bounded() {
		p.Low, p.High = &estimate.Low, &estimate.High
	}
	moved := math.Abs(estimate.Value) > margin
	if moved && p.gated() {
		p.P = new(shift.P(tests))
	}
	p.Verdict = Inconclusive
	switch {
	case !p.gated() && moved:
		p.Reason = NotGated
	case !p.gated(), verdict == stat.Same, margin == 0 && p.still() && p.decidable:
		p.Verdict = Same
	case p.truncated && moved && math.Abs(estimate.Value) <= 1:
		p.Reason = Truncated
	case !p.decidable:
		p.Reason, p.RunsNeeded = TooFew, shift.ProcessesNeeded(rule)
	case p.retimed && moved:
		p.Reason = Retimed
	case verdict != stat.Inconclusive && p.loss() > 0:
		p.Verdict = Regressed
	case verdict != stat.Inconclusive:
		p.Verdict = Improved
	case math.Abs(p.delta()) > margin && samples.AsMeasured().Shift().Proves(rule):
		p.Reason = MachineMoved
	case moved:
		p.Reason, p.RunsNeeded = Unproven, shift.ProcessesNeeded(rule)
	default:
		p.Reason, p.RunsNeeded = Noisy, shift.ProcessesNeeded(rule)
	}
}
