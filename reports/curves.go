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

func (c curve) points(shows answer.Quantity) []chart.Point {
	switch shows {
	case answer.ExtraTime:
		return c.paired(func(subject, base summary.PerProcess) stat.Estimate {
			return subject.Minus(base).Difference().Estimate()
		})
	case answer.TimeRatio:
		if c.arm.entries[0].Metrics[0].Better == result.Higher { // the figures are rates
			return c.paired(func(subject, base summary.PerProcess) stat.Estimate { return base.Over(subject).Estimate() })
		}
		return c.paired(func(subject, base summary.PerProcess) stat.Estimate { return subject.Over(base).Estimate() })
	case answer.CallByCall:
		return c.callByCall()
	}
	return c.arm.points(c.run)
}

// paired sets the arm against its base within each process, wherever both were measured.
func (c curve) paired(pair func(subject, base summary.PerProcess) stat.Estimate) []chart.Point {
	var points []chart.Point
	for _, e := range c.arm.entries {
		subject := e.byRun[c.run].Case
		i := slices.IndexFunc(c.base.entries, func(b *entry) bool { return b.X == e.X && b.byRun[c.run].Case != nil })
		if subject != nil && i >= 0 {
			estimate := pair(summary.Main(subject), summary.Main(c.base.entries[i].byRun[c.run].Case))
			points = append(points, point(float64(e.X.Value), estimate))
		}
	}
	return points
}

// maxCalls is how many calls of a fresh process are drawn.
const maxCalls = 30

func (c curve) callByCall() []chart.Point {
	points := []chart.Point{point(1, c.arm.entries[0].byRun[c.run].main().Estimate)}
	for i, samples := range inOrder(&c.base.entries[0].Metrics[0], maxCalls-1) {
		points = append(points, point(float64(i+2), stat.EstimateMedian(samples)))
	}
	return points
}

// inOrder returns the first samples of a metric, warm-up included: element i
// holds sample i of each process.
func inOrder(m *result.Metric, limit int) [][]float64 {
	var byCall [][]float64
	for _, p := range m.Processes {
		samples := slices.Concat(p.Warmup, p.Steady)
		for i, v := range samples[:min(len(samples), limit)] {
			if i == len(byCall) {
				byCall = append(byCall, nil)
			}
			byCall[i] = append(byCall[i], v)
		}
	}
	return byCall
}

// end is the last place in the arm's sweep.
func (c curve) end() int { return c.arm.entries[len(c.arm.entries)-1].X.Value }
