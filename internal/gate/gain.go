package gate

import (
	"math"
	"slices"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
)

// A baseline that a lucky run had moved would fail every ordinary run. On an H100,
// a copy call's time fell by 9% in a run whose control fell by 1%.
const (
	// clearly is how many times its threshold a row must improve by.
	clearly = 1.5
	// mostLuck is the share of a time or a rate below which a gain must also last.
	mostLuck = 0.15
	// lastingPasses is for how long, and agreeing how many thresholds the last of
	// those passes may be ahead of the others.
	lastingPasses = 3
	agreeing      = 0.5
)

// weighGain reports whether the run with this id moves the row's baseline. If
// not, it returns the gains that the baseline keeps until the next pass.
func weighGain(c *regress.Comparison, row *regress.Row, id string) (moves bool, waiting []dataset.Gain) {
	if row.Verdict != regress.Improved {
		return false, nil
	}
	gain, old := math.Abs(*row.New-*row.Old), math.Abs(*row.Old)
	threshold := max(row.Threshold*old, row.Margin)
	switch {
	case gain < clearly*threshold:
		return false, nil
	case gain >= mostLuck*old, !dataset.Timed(row.Unit), blindsAnAnswer(c, row),
		row.NewSeries.Pairing != nil: // whose two cases share their luck
		return true, nil
	}
	earlier := row.OldSeries.Gains
	if slices.ContainsFunc(earlier, func(g dataset.Gain) bool { return g.Run == id }) {
		return false, earlier
	}
	ahead := func(g dataset.Gain) bool { return gain-g.Amount > agreeing*threshold }
	if len(earlier) >= lastingPasses-1 && !slices.ContainsFunc(earlier, ahead) {
		return true, nil
	}
	waiting = append(slices.Clone(earlier), dataset.Gain{Run: id, Amount: gain})
	return false, waiting[max(len(waiting)-(lastingPasses-1), 0):]
}

// blindsAnAnswer reports whether the row is the base of an answer that cannot fail while the row counts as improved.
func blindsAnAnswer(c *regress.Comparison, row *regress.Row) bool {
	return slices.ContainsFunc(c.Rows, func(answer regress.Row) bool {
		return answer.Reason == regress.BaseMoved && answer.NewSeries.Pairing.Base == row.Name
	})
}
