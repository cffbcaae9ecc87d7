package stat

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Shift is how far a quantity moved, with all that is known of its error. Every
// verdict on a change comes from one.
type Shift struct {
	scale Scale
	// from is the earlier place, and by the distance moved.
	from, by float64
	variance
	// doubt is the most that the correction for the host's pace may be out by.
	doubt float64
	// minP is the chance that a few processes fall wholly apart by luck, as those with two modes do.
	minP      float64
	processes int
}

// Between returns the shift from one level to another.
func Between(scale Scale, before, after Level, noise Noise) Shift {
	a, b := before.variance(noise), after.variance(noise)
	return Shift{scale: scale, from: before.Place, by: after.Place - before.Place, processes: min(before.Processes, after.Processes),
		variance: variance{a.within + b.within, a.among + b.among, a.unsure + b.unsure}}
}

// Paired returns the shift from a value, given the distance along the scale
// within each pair of processes. A pair shares whatever moves a whole run.
func Paired(scale Scale, from float64, distances []float64) Shift {
	s := Shift{scale: scale, from: scale.At(from), by: math.NaN(), minP: 1, processes: len(distances)}
	if len(distances) > 0 {
		level := LevelOf(distances)
		level.among = 0
		s.by, s.variance = level.Place, level.variance(Noise{})
	}
	if len(distances) >= MinForInterval {
		s.minP = 0
	}
	return s
}

// Differences returns the shift that pairs of processes show by these differences.
func Differences(differences []float64) Shift { return Paired(Scale{1}, 0, differences) }

// Ratios returns the shift from 1 that pairs of processes show by these ratios.
func Ratios(ratios []float64) Shift {
	scale := ScaleOf(append([]float64{1}, ratios...))
	distances := scale.All(ratios)
	for i := range distances {
		distances[i] -= scale.At(1)
	}
	return Paired(scale, 1, distances)
}

// Exact returns the shift between two values that have no noise.
func Exact(before, after float64) Shift {
	return Shift{scale: Scale{1}, from: before, by: after - before}
}

// amount turns a distance along the scale into the quantity's unit.
func (s Shift) amount(distance float64) float64 {
	return s.scale.Value(s.from+distance) - s.scale.Value(s.from)
}

// Amount is the estimate of the change, in the quantity's unit.
func (s Shift) Amount() float64 { return s.amount(s.by) }

// Amounts bounds the estimate where it is not known how far the quantity follows the pace. Amount lies midway.
func (s Shift) Amounts() (low, high float64) {
	return s.amount(s.by - s.doubt), s.amount(s.by + s.doubt)
}

func (s Shift) errors() distuv.StudentsT {
	const maxFreedom = 1000
	total := s.within + s.among
	return distuv.StudentsT{Sigma: math.Sqrt(total), Nu: min(total*total/s.unsure, maxFreedom)}
}

// Estimate gives the amount with its interval.
func (s Shift) Estimate() Estimate {
	e := Estimate{Value: s.Amount(), Low: math.Inf(-1), High: math.Inf(1), N: s.processes}
	if s.Decidable(1) {
		reach := s.doubt
		if s.within+s.among > 0 {
			reach += s.errors().Quantile((1 + Confidence) / 2)
		}
		e.Low, e.High = s.amount(s.by-reach), s.amount(s.by+reach)
	}
	return e
}

// P is the chance that noise alone moves any of so many quantities as far (Bonferroni).
func (s Shift) P(tests int) float64 {
	p, distance := 0.0, math.Abs(s.by)-s.doubt
	switch {
	case !(distance > 0):
		p = 1
	case s.within+s.among > 0:
		p = 2 * s.errors().CDF(-distance)
	}
	return min(1, max(p, s.minP)*float64(max(tests, 1)))
}

// Decidable reports whether there are enough processes to prove any change among so many tests.
func (s Shift) Decidable(tests int) bool { return s.minP*float64(max(tests, 1)) < 1-Confidence }

// Verdict is the judgement of a shift in a cost.
type Verdict string

// The verdicts.
const (
	Same         Verdict = "same"
	Slower       Verdict = "slower"
	Faster       Verdict = "faster"
	Inconclusive Verdict = "inconclusive"
)

// SameWithin is the usual share of a value inside which a difference is no difference.
const SameWithin = 0.05

// Rule says what counts, in the quantity's unit.
type Rule struct {
	// Threshold is the least amount that is called a change.
	Threshold float64
	// Tolerance is the most that is called the same.
	Tolerance float64
	// Tests is how many quantities are judged together.
	Tests int
}

// Proves reports whether the shift passes the threshold, and noise does not explain it.
func (s Shift) Proves(rule Rule) bool {
	return math.Abs(s.Amount()) > rule.Threshold && s.P(rule.Tests) < 1-Confidence
}

// Judge gives the Estimate, and calls the shift Same if its whole interval is within
// the tolerance, and otherwise Slower or Faster if it proves a rise or a fall.
func (s Shift) Judge(rule Rule) (Estimate, Verdict) {
	e := s.Estimate()
	switch {
	case e.Low >= -rule.Tolerance && e.High <= rule.Tolerance:
		return e, Same
	case !s.Proves(rule):
		return e, Inconclusive
	case e.Value > 0:
		return e, Slower
	}
	return e, Faster
}

// ProcessesNeeded estimates the processes a side that would probably settle an
// inconclusive shift, if its size and the noise stay. It is 0 where more processes
// cannot, since the doubt lies among runs.
func (s Shift) ProcessesNeeded(rule Rule) int {
	const power, maxProcesses = 0.8, 1000
	if !s.Decidable(rule.Tests) {
		return MinForInterval
	}
	distance, tests := math.Abs(s.by), max(rule.Tests, 1)
	if amount := s.Amount(); math.Abs(amount) <= rule.Threshold {
		distance, tests = math.Abs(s.by)*(rule.Tolerance/math.Abs(amount)-1), 1
	}
	z := normalQuantile(1-(1-Confidence)/2/float64(tests)) + normalQuantile(power)
	room := math.Pow(max(distance-s.doubt, 0)/z, 2) - s.among
	if !(room > 0) {
		return 0
	}
	needed := math.Ceil(float64(s.processes) * s.within / room)
	return max(int(min(needed, maxProcesses)), s.processes+s.processes/2)
}

func normalQuantile(p float64) float64 { return distuv.UnitNormal.Quantile(p) }
