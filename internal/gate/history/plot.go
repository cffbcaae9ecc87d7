package history

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

const (
	// maxMarks is as many changes of environment as a plot can show, and maxShifts
	// as many shifts. The newest are kept.
	maxMarks, maxShifts = 20, chart.Colours
	// minHeight is the share of its median that a plot spans on either side, so that small noise looks small.
	minHeight = 0.1
	// maxBars is the most points that each get a bar. More share a band.
	maxBars = 30
)

// The styles of a plot's lines.
const (
	stepStyle chart.Style = iota
	valueStyle
	creepStyle
	unconfirmedStyle
)

// chart draws a series in about so many points at most.
func (h *History) chart(s *Series, title string, points int) chart.Chart {
	centre := stat.Median(s.Values)
	reach := minHeight * max(math.Abs(centre), s.baseTime)
	plot := chart.Lines{X: chart.Axis{Label: "run", Whole: true}, Y: chart.Axis{Label: s.Unit, Holds: []float64{centre - reach, centre + reach}}}
	if s.Unit == result.TimeUnit {
		plot.Y.Label, plot.Y.Format = "time", units.Time
	}
	var notes []string
	say := func(what string, shift Shift) {
		notes = append(notes, fmt.Sprintf("%s %s from run %s", what, s.changeCell(shift).Text, h.Runs[shift.Run].cell().Text))
	}
	if s.Unconfirmed != nil {
		plot.Lines = append(plot.Lines, s.step(*s.Unconfirmed, "unconfirmed step", unconfirmedStyle))
		say("unconfirmed step of", *s.Unconfirmed)
	}
	label := "confirmed step"
	for _, shift := range slices.Backward(s.Shifts[max(0, len(s.Shifts)-maxShifts):]) {
		plot.Lines, label = append(plot.Lines, s.step(shift, label, stepStyle)), ""
		say("step of", shift)
	}
	if s.Creep != nil {
		plot.Lines = append(plot.Lines, chart.Line{Label: "drift", Style: creepStyle, Bare: true,
			Points: []chart.Point{{X: float64(s.Creep.Run), Y: s.Creep.Before}, {X: float64(s.crept), Y: s.Creep.After}}})
		say("drift of", *s.Creep)
	}
	plot.Lines = append(plot.Lines, s.line(points))
	for _, run := range h.Runs[s.Runs[0]+1 : s.Runs[len(s.Runs)-1]+1] {
		if run.Target == s.Target && len(run.Changes) > 0 {
			plot.Marks = append(plot.Marks, chart.Mark{X: float64(run.Index), Label: run.Changes[0].Label()})
		}
	}
	plot.Marks = plot.Marks[max(0, len(plot.Marks)-maxMarks):]
	return chart.Chart{Title: title, Source: s.Source(), Badge: s.Badge(), Note: strings.Join(notes, "; "), Body: plot}
}

func (s *Series) step(shift Shift, label string, style chart.Style) chart.Line {
	first, last, at := float64(s.Runs[0]), float64(s.Runs[len(s.Runs)-1]), float64(shift.Run)-0.5
	reach := max((last-first)/25, 0.3)
	return chart.Line{Label: label, Style: style, Bare: true, Points: []chart.Point{{X: max(at-reach, first), Y: shift.Before},
		{X: at, Y: shift.Before}, {X: at, Y: shift.After}, {X: min(at+reach, last), Y: shift.After}}}
}

// line draws the values. Where they are more than points, neighbours at one level
// share a point.
func (s *Series) line(points int) chart.Line {
	each := (len(s.Values) + points - 1) / points
	line := chart.Line{Label: "a run's median and interval", Style: valueStyle, Bars: len(s.Values) <= maxBars, Bare: len(s.Values) > maxBars}
	if each > 1 {
		line.Label = fmt.Sprintf("median and typical interval of %d runs", each)
	}
	for _, level := range s.levels {
		for start := level.start; start < level.end; {
			end := min(start+each, level.end)
			usual := s.usual(stretch{start, end})
			line.Points = append(line.Points, chart.Point{X: float64(s.Runs[start]+s.Runs[end-1]) / 2, Y: usual.Value, Low: usual.Low, High: usual.High})
			start = end
		}
	}
	return line
}
