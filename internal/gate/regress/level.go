package regress

import (
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"

	"gpubench/internal/gate/dataset"
)

// level compares the row at equal machine speed, given the control that ran in
// the same processes. Where the machine moved one way and hid a change the other
// way, that estimate stands in for the difference of the medians.
func (p *pair) level(control *pair) {
	if !p.gated() || !p.timed() || p.fewest() < fewestForT || p.still() ||
		!sameProcesses(p.before, control.before) || !sameProcesses(p.after, control.after) {
		return
	}
	s := covariance(control, p)
	p.levelled = &s
	sign := math.Copysign(1, s.value)
	hidden := sign*p.worse()*control.drift() < 0 && (sign != p.sign() || !p.moved() || !p.bulkMoved())
	if hidden && p.exceeds(s.value, sign) && s.p(sign) < alpha {
		p.uncovered, p.Threshold = true, p.widened(sign)
		p.Note = Signed(math.Expm1(s.value)) + " at equal machine speed"
	}
}

// holdsWhenLevelled reports whether the row's change is still there at equal
// machine speed, in size and with enough evidence for the gate.
func (p *pair) holdsWhenLevelled(level float64) bool {
	const tests = 3 // as in pValue: ranks, Yuen's and this one
	return p.levelled != nil && p.exceeds(p.levelled.value, p.sign()) && tests*p.levelled.p(p.sign()) < level
}

// exceeds reports whether a shift of the row's logarithm passes the margin in the direction of sign.
func (p *pair) exceeds(logShift, sign float64) bool {
	return sign*math.Expm1(logShift)*(*p.Old) > p.margin(p.widened(sign))
}

func sameProcesses(a, b *dataset.Series) bool {
	return len(a.Values) == len(b.Values) && slices.Equal(a.Processes, b.Processes)
}

// overlaps reports whether the two runs have a range of values in common.
func (p *pair) overlaps() bool {
	return slices.Min(p.before.Values) < slices.Max(p.after.Values) && slices.Min(p.after.Values) < slices.Max(p.before.Values)
}

// mingles reports whether a fifth of the observations lie nearer the other run's
// mean than their own. With fewer, a row can miss every such spell of the
// control by chance, and so seem not to follow it.
func (p *pair) mingles() bool {
	logs := scale{log: true}
	runs := [2][]float64{logs.all(p.before.Values), logs.all(p.after.Values)}
	means, strays := [2]float64{gonumstat.Mean(runs[0], nil), gonumstat.Mean(runs[1], nil)}, 0
	for own, run := range runs {
		for _, x := range run {
			if math.Abs(x-means[1-own]) < math.Abs(x-means[own]) {
				strays++
			}
		}
	}
	return 5*strays >= p.OldCount+p.NewCount
}

// covariance estimates the shift of y's logarithm at equal x, by an analysis of
// covariance: one slope, fitted within the runs. Noise in x flattens that slope,
// so the estimate corrects for too little of x rather than too much.
func covariance(x, y *pair) shift {
	logs := scale{log: true}
	var xx, xy, yy float64
	centre := func(xs, ys []float64) (meanX, meanY float64) {
		xs, ys = logs.all(xs), logs.all(ys)
		meanX, meanY = gonumstat.Mean(xs, nil), gonumstat.Mean(ys, nil)
		for i := range xs {
			dx, dy := xs[i]-meanX, ys[i]-meanY
			xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
		}
		return meanX, meanY
	}
	oldX, oldY := centre(x.before.Values, y.before.Values)
	newX, newY := centre(x.after.Values, y.after.Values)
	n, m, slope, dx := float64(y.OldCount), float64(y.NewCount), xy/xx, newX-oldX
	variance := max((yy-slope*xy)/(n+m-3), leastSpread*leastSpread)
	return shift{newY - oldY - slope*dx, math.Sqrt(variance * (1/n + 1/m + dx*dx/xx)), n + m - 3}
}
