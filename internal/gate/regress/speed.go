package regress

import (
	"math"

	gonumstat "gonum.org/v1/gonum/stat"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// clearSlope is how many standard errors show that a row follows the host.
const clearSlope = 3

// levelSpeeds brings a paired difference to the old run's usual pace, where the
// processes of the two runs show how it follows the host. Where they do not, their
// paces are its control. The symbol call's cost is all host code: on an H200 whose
// host changed speed by the second, it went from 350 to 690 ns with the pace.
func (p *pair) levelSpeeds() {
	if !p.difference() || len(p.before.Pairing.Paces) == 0 || len(p.after.Pairing.Paces) == 0 {
		return
	}
	old, now := p.before.Pairing.Paces, p.after.Pairing.Paces
	slope := slopeOnPace(p.before, p.after)
	if p.fewest() < fewestForT || !(math.Abs(slope.value) > clearSlope*slope.stderr) {
		drift := math.Log(stat.TrimmedMean(now) / stat.TrimmedMean(old))
		p.paced = &control{change: new(math.Expm1(drift)), drift: drift}
		return
	}
	// A difference can be all host code, and no more. A steeper fit would overshoot
	// where the runs met different speeds, so the excess only adds to the doubt.
	usual := stat.Median(old)
	steepest := math.Abs(*p.Old) / usual
	doubt := slope.stderr + max(math.Abs(slope.value)-steepest, 0)
	slope.value = min(max(slope.value, -steepest), steepest)
	level := func(s dataset.Series) *dataset.Series {
		values := make([]float64, len(s.Values))
		for i, v := range s.Values {
			values[i] = v - slope.value*(s.Pairing.Paces[i]-usual)
		}
		s.Values = values
		return &s
	}
	p.before, p.after, p.paced = level(*p.before), level(*p.after), new(control)
	levelled := newRow(p.before, p.after)
	p.Old, p.New, p.Change, p.Note = levelled.Old, levelled.New, levelled.Change, "both at the old run's host speed"
	// An error in the slope shifts every value alike, which no test of them sees.
	p.credit = -doubt * math.Abs(gonumstat.Mean(now, nil)-gonumstat.Mean(old, nil))
}

// slopeOnPace fits one slope of value on pace within the runs, so that a
// difference between them does not bend it.
func slopeOnPace(runs ...*dataset.Series) shift {
	var xx, xy, yy float64
	freedom := -1.0
	for _, s := range runs {
		n := float64(len(s.Values) - 1)
		xx += n * gonumstat.Variance(s.Pairing.Paces, nil)
		xy += n * gonumstat.Covariance(s.Pairing.Paces, s.Values, nil)
		yy += n * gonumstat.Variance(s.Values, nil)
		freedom += n
	}
	return shift{xy / xx, math.Sqrt(max(yy-xy*xy/xx, 0) / freedom / xx), freedom}
}

// of returns what speaks for the machine in the row: its own paces, or else the
// control rows, from the run in which its old values were measured.
func (c control) of(p *pair) control {
	if p.paced != nil {
		return *p.paced
	}
	if c.change != nil {
		c.change, c.drift = new(math.Expm1(math.Log1p(*c.change)-p.before.Machine)), c.drift-p.before.Machine
	}
	return c
}
