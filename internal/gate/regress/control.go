package regress

import (
	"fmt"
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// Swings of the control from process to process, as standard deviations of its logarithm.
const (
	// tellingSwing is enough to show which rows follow the machine.
	tellingSwing = 0.015
	// spellSwing marks a machine with slow spells. An H100's host swings by 0.04.
	spellSwing = 0.1
)

// control is what the control rows say of the machine.
type control struct {
	// change is how much longer their medians took, or nil if there are none.
	change *float64
	// drift is their shift, as pair.drift has it, or 0 unless it stands out from their noise.
	drift float64
	// swing is their spread from process to process, or 0 where the observations
	// are not processes.
	swing float64
}

func findControl(pairs []*pair, options *Options, processes bool) (control, error) {
	var slowdowns, drifts, swings []float64
	shifted := 0
	for _, p := range pairs {
		if !p.control || !p.timed() {
			continue
		}
		slowdowns = append(slowdowns, math.Pow(*p.New / *p.Old, p.worse()))
		drifts, swings = append(drifts, p.drift()), append(swings, p.swing())
		// Too few observations to show a shift cannot rule one out.
		if p.leastP() >= alpha || p.pValue() < 2*alpha { // one-sided, since the row gives the direction
			shifted++
		}
	}
	if len(slowdowns) == 0 {
		if options.Control != nil {
			return control{}, fmt.Errorf("--control %q matches no timed row that both inputs have", options.Control)
		}
		return control{}, nil
	}
	c := control{change: new(stat.Median(slowdowns) - 1)}
	// Interleaved runs share the machine's drift, so a slower host is B's own doing.
	if options.Interleaved && options.Control == nil {
		return c, nil
	}
	if 2*shifted >= len(slowdowns) {
		c.drift = stat.Median(drifts)
	}
	if processes {
		c.swing = stat.Median(swings)
	}
	return c, nil
}

// excuse returns the reason for which the machine could be behind the row's
// proven change, or "". A machine changes only times and rates, only in the
// direction in which it moved, and only by the row's share of that move. level is
// the significance that the correction asks of a row.
func (c control) excuse(p *pair, level float64) Reason {
	if !p.timed() || c.change == nil {
		return ""
	}
	direction, share := p.sign()*p.worse(), c.share(p)
	drift, shown := c.drift, math.Log1p(*c.change)
	if direction*drift <= 0 {
		drift = 0
	}
	rest := p.drift() - share*drift
	if drift != 0 && !p.exceeds(p.worse()*rest) {
		// The reason must hold for the figures that the reader sees, which are medians.
		if direction*shown > 0 && !p.exceeds(math.Log(*p.New / *p.Old)-p.worse()*shown) {
			return MachineMoved
		}
		return Unproven
	}
	if c.swing > spellSwing {
		// The row and the control each sampled the spells, and may have met more or fewer.
		stderr := math.Hypot(p.swing(), share*c.swing) * math.Sqrt(1/float64(p.OldCount)+1/float64(p.NewCount))
		if drift != 0 && direction*rest < distuv.UnitNormal.Quantile(1-level)*stderr || direction > 0 && p.fastestHeld() {
			return SlowSpells
		}
	}
	return ""
}

// share is the most of the machine's shift that the row can take. A row that
// follows a tenth of the control's moves swings at least a tenth as much as the
// control. A regression slope would understate it, since the machine can change
// speed between two cases of one process.
func (c control) share(p *pair) float64 {
	const doubt = 1.5 // the 95% bound on a ratio of two spreads, from ten processes a side
	if c.swing <= tellingSwing {
		return 1
	}
	return min(1, doubt*p.swing()/c.swing)
}

// exceeds reports whether a shift of the row's logarithm passes the margin, in the direction of its change.
func (p *pair) exceeds(logShift float64) bool {
	return p.sign()*math.Expm1(logShift)*(*p.Old) > p.margin(p.Threshold)
}

// timed reports whether the row is a time or a rate whose values all have a logarithm.
func (p *pair) timed() bool {
	return dataset.Timed(p.Unit) && min(slices.Min(p.before.Values), slices.Min(p.after.Values)) > 0
}

// worse is 1 if a larger value is slower, and -1 if it is faster.
func (p *pair) worse() float64 {
	if p.Better == result.Higher {
		return -1
	}
	return 1
}

// drift is how much slower the row became, as a logarithm. It compares means,
// which move in proportion to the time that a run spent in slow spells, where a
// median jumps from one speed to the other.
func (p *pair) drift() float64 {
	logs := scale{log: true}
	return p.worse() * (trimmed(logs.all(p.after.Values), 0).value - trimmed(logs.all(p.before.Values), 0).value)
}

// swing is the standard deviation of the row's logarithms within a run.
func (p *pair) swing() float64 {
	logs := scale{log: true}
	return math.Sqrt((gonumstat.PopVariance(logs.all(p.before.Values), nil) + gonumstat.PopVariance(logs.all(p.after.Values), nil)) / 2)
}

// fastestHeld reports whether the new run's best process is within the threshold
// of the old run's. A history's noise is that of medians, so it does not apply.
func (p *pair) fastestHeld() bool {
	if p.Better == result.Higher {
		return slices.Max(p.after.Values) >= slices.Max(p.before.Values)*(1-p.asked)
	}
	return slices.Min(p.after.Values) <= slices.Min(p.before.Values)*(1+p.asked)
}
