package regress

import (
	"fmt"
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// control is what the control rows say of the machine. It stands in for the pace of rows that have none.
type control struct {
	// change is how much longer their medians took, or nil if there are none.
	change *float64
	// excuses says that their change is the machine's, and not the doing of the new side.
	excuses bool
	// drift is how much slower they became, as a logarithm.
	drift float64
	// swing is their spread from process to process, or 0 where the observations are not processes.
	swing float64
}

func findControl(pairs []*pair, options *Options, processes bool) (control, error) {
	var slowdowns, drifts, swings []float64
	for _, p := range pairs {
		before, after := p.OldSeries.Values, p.NewSeries.Values
		if !p.control || !dataset.Timed(p.Unit) || min(slices.Min(before), slices.Min(after)) <= 0 {
			continue
		}
		slowdowns = append(slowdowns, math.Pow(*p.New / *p.Old, p.worse()))
		before, after = stat.Scale{}.All(before), stat.Scale{}.All(after)
		drifts = append(drifts, p.worse()*(stat.Centre(after)-stat.Centre(before))+p.OldSeries.Machine)
		swings = append(swings, math.Sqrt((gonumstat.PopVariance(before, nil)+gonumstat.PopVariance(after, nil))/2))
	}
	if len(slowdowns) == 0 {
		if options.Control != nil {
			return control{}, fmt.Errorf("--control %q matches no time or rate that both inputs have", options.Control)
		}
		return control{}, nil
	}
	c := control{change: new(stat.Median(slowdowns) - 1), excuses: !options.Interleaved || options.Control != nil, drift: stat.Median(drifts)}
	if processes {
		c.swing = stat.Median(swings)
	}
	return c, nil
}
