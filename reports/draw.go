package reports

import (
	"slices"

	"gpubench/internal/answer"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// What the marks of a paired picture mean.
const (
	pairedNote     = "The two cases are compared within each process. A coloured band is a 95% confidence interval."
	pairedRowsNote = "The two cases are compared within each process. An error bar is a 95% confidence interval."
)

var scales = map[answer.Scale]chart.Scale{answer.FromZero: chart.FromZero, answer.Log: chart.Log}

// draw makes a chart of a picture's curves, and reports whether they have anything to show.
func (g *gallery) draw(picture answer.Picture, curves []curve) (c chart.Chart, ok bool) {
	if len(curves) == 0 {
		return chart.Chart{}, false
	}
	first, lines := curves[0], linesOf(picture, curves)
	c = chart.Chart{Title: picture.Title, Note: linesNote}
	switch picture.Shows {
	case answer.Medians:
		if !first.panel.swept() {
			return chart.Chart{}, false
		}
	case answer.Bars:
		c.Note, c.Body = rowsNote, rowsAt(lines, float64(first.end()))
		return c, true
	case answer.ExtraTime:
		lines.Y.Label, lines.Y.Scale = "extra time compared with "+first.base.label, chart.FromZero
		if len(first.arm.entries) == 1 { // a line of one point would hide its interval under the mark
			c.Title += ", at " + placeText(first.arm.entries[0].X)
			c.Note, c.Body = pairedRowsNote, rowsAt(lines, float64(first.end()))
			return c, true
		}
		c.Note = pairedNote
		g.shadeSmall(&lines, first)
	case answer.TimeRatio:
		c.Note = pairedNote
		lines.Y = chart.Axis{Label: picture.YLabel, Format: units.Times, Scale: chart.Log, Holds: []float64{0.8, 1.2}}
		lines.Reference = &chart.Reference{Y: 1, Label: "equally fast, within 5%; below this, " + first.arm.label + " is faster",
			Band: []chart.Point{{X: float64(first.panel.sheet.entries[0].X.Value), Low: 1 - stat.SameWithin, High: 1 + stat.SameWithin}}}
	}
	c.Body = lines
	return c, true
}

func linesOf(picture answer.Picture, curves []curve) chart.Lines {
	lines := curves[0].panel.sheet.axes()
	if picture.XLabel != "" {
		lines.X.Label, lines.X.Scale = picture.XLabel, chart.Linear
	}
	lines.Y.Label = prose.Join(" ", lines.Y.Label, picture.YLabel)
	if picture.Scale != answer.AsSeries {
		lines.Y.Scale = scales[picture.Scale]
	}
	for _, c := range curves {
		points := c.points(picture)
		if c.clipped {
			points = slices.DeleteFunc(points, func(p chart.Point) bool { return p.X > float64(curves[0].end()) })
		}
		lines.Lines = append(lines.Lines, chart.Line{Label: c.label, Style: c.style, Points: points, Bare: picture.Bare})
	}
	lines.Marks = chartMarks(picture.Marks)
	return lines
}

func chartMarks(marks []answer.Mark) []chart.Mark {
	var converted []chart.Mark
	for _, mark := range marks {
		converted = append(converted, chart.Mark{X: mark.X, Label: mark.Label})
	}
	return converted
}

// rowsAt gives each line's point at x a row.
func rowsAt(lines chart.Lines, x float64) chart.Rows {
	rows := chart.Rows{Axis: lines.Y}
	for _, line := range lines.Lines {
		i := slices.IndexFunc(line.Points, func(p chart.Point) bool { return p.X == x })
		if i >= 0 {
			p := line.Points[i]
			rows.Rows = append(rows.Rows, chart.Row{Label: line.Label, Style: line.Style, Value: p.Y, Low: p.Low, High: p.High})
		}
	}
	return rows
}

// shadeSmall adds the band within which a difference from the curve's base hardly matters.
func (g *gallery) shadeSmall(lines *chart.Lines, c curve) {
	floor := g.runs[c.run].floor
	share := func(e *entry) float64 { return stat.SameWithin * e.byRun[c.run].main().Value }
	smallest := share(c.base.entries[0])
	lines.Reference = &chart.Reference{Label: "a small difference: within 5% of the plain copy's time"}
	if floor > smallest {
		lines.Reference.Label = "a small difference: within 5% of the plain copy's time, or the time of an empty call"
	}
	for _, e := range c.base.entries {
		if e.X.Value <= c.end() {
			same := max(share(e), floor)
			lines.Reference.Band = append(lines.Reference.Band, chart.Point{X: float64(e.X.Value), Low: -same, High: same})
		}
	}
	lines.Y.Holds = []float64{-smallest / 2} // zero is clear of the axis
}
