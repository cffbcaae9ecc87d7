package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxRows = 24
	bins    = 70
)

// Rows plots one labelled value under another, on a shared horizontal axis.
// A value is a bar on a scale that starts at zero, and otherwise a marker.
// FromZero gives way to Log where most bars would be too short to see.
type Rows struct {
	Axis Axis
	Rows []Row
}

// Row is a value. Its interval is drawn if Low < High and both are finite.
type Row struct {
	Label            string
	Style            Style
	Value, Low, High float64
	// Samples, if set, are drawn as a histogram, with a line at Value. The axis
	// spans their bulk, and the end bins take the rest.
	Samples []float64
}

func (r Row) bounded() bool { return Point{Low: r.Low, High: r.High}.bounded() }

func (r Rows) layout() []block {
	all := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return !drawable(row.Value) })
	if len(all) == 0 {
		return nil
	}
	rows := all[:min(len(all), maxRows)]
	var values, ends []float64
	stripHeight := vg.Length(17)
	for i, row := range rows {
		values = append(values, row.Value)
		if row.bounded() {
			ends = append(ends, row.Low, row.High)
		}
		samples := slices.DeleteFunc(slices.Clone(row.Samples), func(v float64) bool { return !drawable(v) })
		slices.Sort(samples)
		rows[i].Samples = samples
		if len(samples) > 0 {
			values, stripHeight = append(values, bulk(samples)...), 36
		}
	}
	if r.Axis.Scale == FromZero && dwarfed(values) {
		r.Axis.Scale = Log
	}
	x := r.Axis.fitAcross(withIntervals(values, ends), room-30)
	p := newPlot(x, scale{max: 1}, false)
	headings, height := make([]heading, len(rows)), vg.Length(0)
	for i, row := range rows {
		headings[i] = newHeading(row.Label, r.Axis.format(row.Value))
		height += heightOf(headings[i].label) + stripHeight
	}
	p.Add(plotFunc(func(area draw.Canvas, _ *plot.Plot) {
		for i, row := range rows {
			headings[i].draw(area)
			area.Max.Y -= heightOf(headings[i].label)
			strip := area
			strip.Min.Y = strip.Max.Y - stripHeight + 4
			row.draw(strip, x)
			area.Max.Y -= stripHeight
		}
	}))
	const axisHeight = 20
	return append([]block{{height + axisHeight, p.Draw}, centred(x.caption(r.Axis)), space(4)}, leftOut(len(all)-len(rows))...)
}

// heading is the text above a row: its label in one line or more, and its value.
type heading struct {
	label []string
	value string
}

func newHeading(label, value string) heading {
	value = shorten(labelText, value, room/3)
	return heading{wrap(labelText, label, room-bold(labelText).Width(value)-10, maxLabelLines), value}
}

func (h heading) draw(area draw.Canvas) {
	writeLines(area, labelText, margin, area.Max.Y, h.label)
	write(area, bold(labelText), width-margin-bold(labelText).Width(h.value), area.Max.Y-heightOf(h.label), h.value)
}

// bulk returns the range that shows the shape of sorted samples: their 1st to
// 99th percentile, less a tail so far out that the rest would share one bin.
// The 10th to 90th always stay, since a tail that heavy is a mode.
func bulk(sorted []float64) []float64 {
	percentile := func(p int) float64 { return sorted[((len(sorted)-1)*p+50)/100] }
	low, high := percentile(10), percentile(90)
	reach := max(2*(high-low), 0.05*math.Abs(high))
	return []float64{max(percentile(1), low-reach), min(percentile(99), high+reach)}
}

// dwarfed reports whether the values are positive, and most under a hundredth of the largest.
func dwarfed(values []float64) bool {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[0] >= smallest && sorted[len(sorted)/2] < sorted[len(sorted)-1]/100
}

func (r Row) draw(strip draw.Canvas, x scale) {
	strip.Max.Y -= 1.5 // clear of the label's underscores
	at := func(v float64) vg.Length { return strip.X(x.share(v)) }
	bottom, middle, top := strip.Min.Y, strip.Center().Y, strip.Max.Y
	thin := draw.LineStyle{Color: textInk, Width: 1}
	switch {
	case len(r.Samples) > 0:
		strip.StrokeLine2(draw.LineStyle{Color: gridInk, Width: 1}, strip.Min.X, bottom, strip.Max.X, bottom)
		strip.FillPolygon(r.Style.ink(), histogram(strip, x, r.Samples))
		strip.StrokeLine2(thin, at(r.Value), bottom-2, at(r.Value), top)
	case x.min <= 0 && x.max >= 0:
		fillBox(strip, gridInk, strip.Min.X, middle-0.5, strip.Max.X, middle+0.5)
		fillBox(strip, r.Style.ink(), min(at(0), at(r.Value)), bottom+1, max(at(0)+1, at(r.Value)), top-1)
	default:
		fillBox(strip, gridInk, strip.Min.X, middle-0.5, strip.Max.X, middle+0.5)
		strip.DrawGlyphNoClip(draw.GlyphStyle{Color: r.Style.ink(), Radius: 4.5, Shape: draw.CircleGlyph{}}, vg.Point{X: at(r.Value), Y: middle})
	}
	if r.bounded() {
		strip.StrokeLine2(thin, at(r.Low), middle, at(r.High), middle)
		for _, end := range []float64{r.Low, r.High} {
			if end >= x.min && end <= x.max {
				strip.StrokeLine2(thin, at(end), middle-3, at(end), middle+3)
			}
		}
	}
}

// histogram returns the outline of the samples' counts, with the tallest bin
// filling the strip and a single sample still visible.
func histogram(strip draw.Canvas, x scale, samples []float64) []vg.Point {
	counts := make([]float64, bins)
	for _, v := range samples {
		counts[min(int(x.share(v)*bins), bins-1)]++
	}
	tallest := slices.Max(counts)
	outline := []vg.Point{strip.Min}
	for i, count := range counts {
		y := strip.Y(max(count/tallest, 0.03*math.Min(count, 1)))
		outline = append(outline, vg.Point{X: strip.X(float64(i) / bins), Y: y}, vg.Point{X: strip.X(float64(i+1) / bins), Y: y})
	}
	return append(outline, vg.Point{X: strip.Max.X, Y: strip.Min.Y})
}
