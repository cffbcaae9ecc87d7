package regress

import (
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// MostWidening is the most that a history adds to a threshold.
const MostWidening = 0.2

// pair is a row that both runs have, while it is being judged.
type pair struct {
	Row
	key           dataset.Key
	before, after *dataset.Series
	control       bool
	interleaved   bool
	// asked is the threshold before any widening.
	asked float64
	// noise is the rise that a history says the row shows by itself.
	noise float64
	// capped says that the history asked for more than MostWidening.
	capped bool
	// retimed says that the runs timed the row by different methods.
	retimed bool
	// truncated says that go test's rounding could be the whole change.
	truncated bool
	// couldFail says that the row has the observations to prove a large enough change.
	couldFail bool
	// floor is the harness's floor in the row's unit.
	floor float64
	// paced, if set, is the control that ran among the row's own samples.
	paced *control
	// credit is the part of the margin that a faster host may have used up. It is
	// negative for the doubt that levelling adds.
	credit float64
}

func (p *pair) prepare(options *Options) {
	if !options.Interleaved && options.Control == nil {
		p.levelSpeeds()
	}
	p.asked, p.noise = options.Thresholds.For(p.Name, p.Unit), options.Noise[p.key]
	if p.difference() {
		p.noise = 0 // the pairing cancels what moves a whole run, and DifferenceFloor covers the rest
	}
	p.capped = p.noise > p.asked+MostWidening
	p.noise = min(p.noise, p.asked+MostWidening)
	p.Threshold = p.widened(p.sign())
	p.interleaved = options.Interleaved
	p.control = options.IsControl(p.Name, p.after.Role)
	if p.Better == result.Neutral {
		p.Better = p.before.Better // only one file need declare a unit
	}
}

// widened is the threshold for a change in the direction of sign.
func (p *pair) widened(sign float64) float64 {
	if sign < 0 {
		return max(p.asked, p.noise/(1+p.noise)) // noise that doubles a value also halves it
	}
	return max(p.asked, p.noise)
}

// setFloors applies the harness's floor to times, and to the throughput that Go
// works out from them.
func setFloors(pairs []*pair, floor float64) {
	times := map[dataset.Key]float64{}
	for _, p := range pairs {
		switch {
		case p.difference() && p.Unit == result.TimeUnit:
			p.floor = DifferenceFloor(p.asked, p.before.Pairing.BaseTime, floor)
		case p.difference():
			p.floor = DifferenceFloor(p.asked, p.before.Pairing.BaseTime, 0)
		case p.Unit == result.TimeUnit:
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
func (p *pair) gated() bool { return !p.control && p.after.Role == "" && p.Better != result.Neutral }

func (p *pair) exact() bool { return p.before.Exact || p.after.Exact }

// delta is the change that is judged.
func (p *pair) delta() float64 { return *p.New - *p.Old }

func (p *pair) sign() float64 { return math.Copysign(1, p.delta()) }

// margin is the largest difference that does not count at a threshold.
func (p *pair) margin(threshold float64) float64 {
	return max(threshold*math.Abs(*p.Old), p.floor) - p.credit
}

// moved reports whether the medians differ by more than the margin.
func (p *pair) moved() bool { return math.Abs(p.delta()) > p.margin(p.Threshold) }

// bulkMoved reports whether the middle of the data moved as the median did. The
// median of two modes jumps from one to the other on a single observation.
func (p *pair) bulkMoved() bool {
	return p.sign()*(stat.TrimmedMean(p.after.Values)-stat.TrimmedMean(p.before.Values)) > p.margin(p.Threshold)
}

// still reports whether all the observations lie within the margin of each
// other. Such a row could not fail however they were dealt to the two runs, so
// it takes no share of the correction.
func (p *pair) still() bool {
	if p.summarised() {
		return false // the observations are not known
	}
	low := min(slices.Min(p.before.Values), slices.Min(p.after.Values))
	high := max(slices.Max(p.before.Values), slices.Max(p.after.Values))
	return high-low <= max(p.Threshold*min(math.Abs(low), math.Abs(high)), p.floor)-p.credit
}

func (p *pair) fewest() int { return min(p.OldCount, p.NewCount) }

// summarised reports whether a side has only a mean and its noise, and each has
// enough behind it for a t-test.
func (p *pair) summarised() bool {
	enough := func(s *dataset.Series) bool {
		return len(s.Values) >= fewestForT || s.Spread != nil && s.Spread.Samples >= fewestForT
	}
	return (p.before.Spread != nil || p.after.Spread != nil) && enough(p.before) && enough(p.after)
}

// shifts returns the estimates that the row has enough observations for.
func (p *pair) shifts() (scale, []shift) {
	s := scaleOf(p.before.Values, p.after.Values, p.difference())
	if p.summarised() {
		return s, []shift{between(s.centre(p.before), s.centre(p.after))}
	}
	if p.fewest() < 2 {
		return s, nil
	}
	shifts := []shift{s.unpaired(p.before.Values, p.after.Values)}
	if p.interleaved {
		if paired, ok := s.paired(atEqualPace(p.before, p.after)); ok {
			shifts = append(shifts, paired)
		}
	}
	return s, shifts
}

// leastP is the smallest value that pValue could take with this many observations.
func (p *pair) leastP() float64 {
	if p.fewest() >= fewestForT || p.exact() || p.summarised() {
		return 0
	}
	return 2 * leastRankP(p.OldCount, p.NewCount)
}

// pValue tests the change that the medians show. The rank test assumes nothing,
// but on few observations it cannot give the small values that hundreds of rows
// demand; a t-test can. The best of the one-sided tests counts, multiplied by
// their number and by at least two.
func (p *pair) pValue() float64 {
	if p.exact() {
		return 0
	}
	low, high := p.before.Values, p.after.Values
	if p.delta() < 0 {
		low, high = high, low
	}
	best, tests := rankP(low, high), 2
	if p.fewest() >= fewestForT || p.summarised() {
		_, shifts := p.shifts()
		for _, s := range shifts {
			best = min(best, s.p(p.sign()))
		}
		tests = 1 + len(shifts)
	}
	return min(1, float64(tests)*best)
}

// same reports whether the data put the change within the margin.
func (p *pair) same() bool {
	if p.still() || p.exact() || slices.Equal(p.before.Values, p.after.Values) {
		return true
	}
	s, shifts := p.shifts()
	old, margin := *p.Old, p.margin(p.Threshold)
	return slices.ContainsFunc(shifts, func(estimate shift) bool {
		return estimate.within(s.at(old-margin)-s.at(old), s.at(old+margin)-s.at(old))
	})
}
