package stat

import (
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
)

// Run is what one run measured of one quantity.
type Run struct {
	// Values has one value for each process, and is not empty.
	Values []float64
	// Paces has, for each value, a number in proportion to what the machine's speed
	// alone would make of it. It is empty where that is not known.
	Paces []float64
	// Error, if set, is the standard error of a lone value as a share of it.
	Error *float64
}

// Comparison is two sides, each of one or more runs.
type Comparison struct {
	Before, After []Run
	// Size is set for a difference, which may be near zero. Its noise and its threshold are shares of Size.
	Size float64
	// Noise is that of further runs, such as a history's.
	Noise Noise
	// Swing is set where each run has one pace, that of a control. It is the
	// deviation of that control's logarithm from process to process.
	Swing float64
	// Paired says that each side is one run, and that their processes took turns.
	Paired bool
}

// AsMeasured returns the comparison without its paces.
func (c Comparison) AsMeasured() Comparison {
	c.Before, c.After = slices.Clone(c.Before), slices.Clone(c.After)
	for _, side := range [][]Run{c.Before, c.After} {
		for i := range side {
			side[i].Paces = nil
		}
	}
	return c
}

// Shift brings every process to one pace, and estimates how far After lies from Before.
func (c Comparison) Shift() Shift {
	runs := slices.Concat(c.Before, c.After)
	values := make([][]float64, len(runs))
	for i, run := range runs {
		values[i] = run.Values
	}
	scale := Scale{c.Size}
	if c.Size == 0 {
		scale = ScaleOf(values...)
	}
	places := make([][]float64, len(runs))
	for i, run := range runs {
		places[i] = scale.All(run.Values)
	}
	pace := c.levelPaces(scale, runs, places)

	var s Shift
	if c.Paired {
		distances := make([]float64, len(places[0]))
		for i := range distances {
			distances[i] = places[1][i] - places[0][i]
		}
		s = Paired(scale, scale.Value(Centre(places[0])), distances)
	} else {
		s = c.unpaired(scale, runs, places, pace.noise)
	}
	s.doubt, s.within = pace.doubt, s.within+pace.fitError*pace.fitError
	return s
}

func (c Comparison) unpaired(scale Scale, runs []Run, places [][]float64, paceNoise float64) Shift {
	levels, centres := make([]Level, len(runs)), make([]float64, len(runs))
	for i, run := range runs {
		levels[i] = LevelOf(places[i])
		if run.Error != nil {
			levels[i] = Summary(places[i][0], *run.Error)
		}
		levels[i].among = max(levels[i].among, paceNoise)
		if c.Size != 0 {
			levels[i].among = minRunNoise // the two cases of a difference share most of what moves a whole run
		}
		centres[i] = levels[i].Place
	}
	earlier, noise := len(c.Before), c.Noise
	if own := NoiseAmong(centres[:earlier]); own.Runs > 0 && own.Deviation >= noise.Deviation {
		noise = own
	}
	before, after := Pool(levels[:earlier]), Pool(levels[earlier:])
	s := Between(scale, before, after, noise)
	switch {
	case s.processes == 1:
		s.minP = 1
	case s.processes < MinForInterval:
		s.minP = 2 * math.Exp(-combin.LogGeneralizedBinomial(float64(before.Processes+after.Processes), float64(s.processes)))
	}
	return s
}

// paceError is how far a correction for the pace may be out, along the scale.
type paceError struct {
	// doubt bounds the error of the shift where the runs do not show how far they
	// follow the pace. fitError is its standard error where they do.
	doubt, fitError float64
	// noise is the deviation among runs from what the pace does not show of the host.
	noise float64
}

// levelPaces moves places to where they would be had every process met the usual pace of the earlier runs.
func (c Comparison) levelPaces(scale Scale, runs []Run, places [][]float64) paceError {
	if slices.ContainsFunc(runs, func(run Run) bool { return len(run.Paces) != len(run.Values) }) {
		return paceError{}
	}
	var values, paces []float64
	for _, run := range c.Before {
		values, paces = append(values, run.Values...), append(paces, run.Paces...)
	}
	// A process's pull is how far it would be moved if it followed its pace fully.
	usual, usualPace := Median(values), Median(paces)
	pulls, centres := make([][]float64, len(runs)), make([]float64, len(runs))
	for i, run := range runs {
		for _, pace := range run.Paces {
			pulls[i] = append(pulls[i], scale.At(usual*pace/usualPace)-scale.At(usual))
		}
		centres[i] = Centre(pulls[i])
	}
	low, high, fitError := c.shareFollowed(pulls, places)
	for i := range places {
		for j, pull := range pulls[i] {
			places[i][j] -= (low + high) / 2 * pull
		}
	}
	earlier := len(c.Before)
	apart := math.Abs(Centre(centres[earlier:]) - Centre(centres[:earlier]))
	if math.IsInf(fitError, 1) {
		return paceError{doubt: (high - low) / 2 * apart}
	}
	return paceError{fitError: min(fitError, (high-low)/2) * apart, noise: high * math.Abs(scale.At(usual*(1+hostNoise))-scale.At(usual))}
}

// shareFollowed bounds how much of its pull a process follows, from none to all.
// The slope is fitted within the runs, so that a change between them does not bend it.
// Its standard error is infinite where the paces do not vary there.
func (c Comparison) shareFollowed(pulls, places [][]float64) (low, high, fitError float64) {
	var xx, xy, yy float64
	freedom := -1.0
	for i, ys := range places {
		if n := float64(len(ys) - 1); n > 0 {
			xx += n * gonumstat.Variance(pulls[i], nil)
			xy += n * gonumstat.Covariance(pulls[i], ys, nil)
			yy += n * gonumstat.Variance(ys, nil)
			freedom += n
		}
	}
	// A control that swings less shows only its own noise.
	const minVariation, minSwing = 1e-12, 0.015
	switch {
	case freedom < MinForInterval, xx < minVariation && c.Swing < minSwing:
		return 0, 1, math.Inf(1)
	case xx < minVariation:
		// What follows a tenth of the control's moves swings at least a tenth as much.
		const allowance = 1.5
		return 0, min(allowance*math.Sqrt(yy/freedom)/c.Swing, 1), math.Inf(1)
	}
	slope, fitError := xy/xx, math.Sqrt(max(yy-xy*xy/xx, 0)/freedom/xx)
	return min(max(slope-2*fitError, 0), 1), min(max(slope+2*fitError, 0), 1), fitError
}
