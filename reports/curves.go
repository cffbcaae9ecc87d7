package reports

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/summary"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
)

// curve is an answer.Curve that was found among the report's arms, in one run.
type curve struct {
	panel     *panel
	arm, base *arm
	run       int
	label     string
	style     chart.Style
	clipped   bool
}

// curves returns those of a picture that the report has, in its first run.
func (g *gallery) curves(picture answer.Picture) []curve {
	var found []curve
	needsFirst := picture.Shows == answer.Medians || picture.Shows == answer.ExtraTime
	for i, wanted := range picture.Curves {
		c, ok := g.find(wanted)
		if !ok && i == 0 && needsFirst {
			return nil
		}
		if !ok {
			continue
		}
		if wanted.Label != "" {
			c.label, c.style = wanted.Label, chart.Style(i)
		}
		found = append(found, c)
	}
	return found
}

func (g *gallery) find(wanted answer.Curve) (c curve, ok bool) {
	p := g.panelOf(wanted.Series)
	if p == nil {
		return curve{}, false
	}
	if wanted.Panel != "" {
		i := slices.IndexFunc(p.sheet.panels, func(p *panel) bool { return p.name == wanted.Panel })
		if i < 0 {
			return curve{}, false
		}
		p = p.sheet.panels[i]
	}
	a, base := p.arm(wanted.Arm), p.arm(wanted.Base)
	if a == nil || wanted.Base != "" && base == nil {
		return curve{}, false
	}
	return curve{panel: p, arm: a, base: base, label: a.label, style: g.style(p.sheet, a), clipped: wanted.Clipped}, true
}

func (c curve) points(picture answer.Picture) []chart.Point {
	switch picture.Shows {
	case answer.ExtraTime:
		return c.paired(extraTime)
	case answer.TimeRatio:
		return c.paired(timeRatio)
	case answer.CallByCall:
		return c.callByCall(picture.Calls)
	}
	return c.arm.points(c.run)
}

// paired sets the arm against its base within each process, wherever both were measured.
func (c curve) paired(pair func(subject, base *result.Case) stat.Estimate) []chart.Point {
	var points []chart.Point
	for _, e := range c.arm.entries {
		subject, base := e.byRun[c.run].Case, c.base.caseAt(e.X, c.run)
		if subject != nil && base != nil {
			points = append(points, point(float64(e.X.Value), pair(subject, base)))
		}
	}
	return points
}

// caseAt returns what a run measured of the arm at one place of its sweep, or nil.
func (a *arm) caseAt(x result.Sweep, run int) *result.Case {
	for _, e := range a.entries {
		if e.X == x && e.byRun[run].Case != nil {
			return e.byRun[run].Case
		}
	}
	return nil
}

func extraTime(subject, base *result.Case) stat.Estimate {
	return summary.Main(subject).Minus(summary.Main(base)).Difference().Estimate()
}

func timeRatio(subject, base *result.Case) stat.Estimate {
	return summary.TimeRatio(subject, base).Estimate().Plus(1)
}

func (c curve) callByCall(calls int) []chart.Point {
	byCall := summary.InOrder(&c.arm.entries[0].Metrics[0])
	var points []chart.Point
	for i, samples := range byCall[:min(calls, len(byCall))] {
		points = append(points, point(float64(i+1), stat.EstimateMedian(samples)))
	}
	return points
}

// end is the last place in the arm's sweep.
func (c curve) end() int { return c.arm.entries[len(c.arm.entries)-1].X.Value }
