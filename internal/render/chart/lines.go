package chart

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	plotHeight vg.Length = 190
	// maxLines is as many lines as can be told apart.
	maxLines = 3 * Colours
	// A line has full markers up to sparse points, small ones up to dense, and then none.
	sparse, dense = 16, 80
	// keyWidth is the room for a sample of a line before its label.
	keyWidth = 26
)

// Lines plots values against a numeric axis, with the legend under the plot.
type Lines struct {
	X, Y  Axis
	Lines []Line
	// Marks are dashed lines at values of X, labelled above the plot.
	Marks []Mark
	// Reference, if set, is a dashed line at a value of Y.
	Reference *Reference
}

// Line is one curve. One with no label is not in the legend.
type Line struct {
	Label  string
	Style  Style
	Points []Point
	// Bare leaves the markers out, and Bars draws each interval as a bar and not as part of a band.
	Bare, Bars bool
}

// Point is a value. Its interval is drawn if Low < High and both are finite.
type Point struct{ X, Y, Low, High float64 }

func (p Point) bounded() bool { return p.Low < p.High && drawable(p.Low) && drawable(p.High) }

// Mark names a place on the X axis.
type Mark struct {
	X     float64
	Label string
}

// Reference is a level to compare with.
type Reference struct {
	Y float64
	// Band is shaded grey between its points' Low and High, as far as the plot reaches.
	// Label says in the legend what that means.
	Band  []Point
	Label string
}

// drawn returns the lines that have points to draw, with those in order.
func (l Lines) drawn() []Line {
	var lines []Line
	for _, line := range l.Lines {
		line.Points = slices.DeleteFunc(slices.Clone(line.Points), func(p Point) bool { return !drawable(p.X) || !drawable(p.Y) })
		slices.SortStableFunc(line.Points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
		if len(line.Points) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func (l Lines) layout() []block {
	all := l.drawn()
	if len(all) == 0 {
		return nil
	}
	lines := all[:min(len(all), maxLines)]
	x, y := l.scales(lines)
	p := newPlot(x, y, true)
	p.Add(plotFunc(l.drawReference))
	for _, line := range lines {
		p.Add(plotFunc(line.drawInterval))
	}
	// The first line is the subject, so it goes on top.
	for _, line := range slices.Backward(lines) {
		p.Add(plotFunc(line.draw))
	}
	marks, rows := placeMarks(p, l.Marks)
	p.Add(marks)

	blocks := append(paragraph(softText, y.caption(l.Y), maxLabelLines), space(4+lineHeight*vg.Length(rows)))
	blocks = append(blocks, block{plotHeight, p.Draw}, centred(x.caption(l.X)), space(6))
	return slices.Concat(blocks, legend(lines), l.Reference.key(), []block{space(3)}, leftOut(len(all)-len(lines)))
}

func (l Lines) scales(lines []Line) (x, y scale) {
	var xs, ys, ends []float64
	for _, line := range lines {
		for _, p := range line.Points {
			xs, ys = append(xs, p.X), append(ys, p.Y)
			if p.bounded() {
				ends = append(ends, p.Low, p.High)
			}
		}
	}
	if r := l.Reference; r != nil && drawable(r.Y) {
		ys = append(ys, r.Y)
	}
	return l.X.fitAcross(xs, room-70), l.Y.fit(withIntervals(ys, ends), 7)
}

func (l Lines) drawReference(area draw.Canvas, p *plot.Plot) {
	r := l.Reference
	if r == nil || !drawable(r.Y) {
		return
	}
	if band := r.band(); len(band) > 0 {
		// The band keeps its first and last height out to the edges.
		first, last := band[0], band[len(band)-1]
		first.X, last.X = p.X.Min, p.X.Max
		shade(area, p, softInk, slices.Concat([]Point{first}, band, []Point{last}))
	}
	stroke(area, p, guide, plotter.XYs{{X: p.X.Min, Y: r.Y}, {X: p.X.Max, Y: r.Y}})
}

// shade fills the band between the points' Low and High.
func shade(area draw.Canvas, p *plot.Plot, colour ink, band []Point) {
	outline := make(plotter.XYs, 2*len(band))
	for i, at := range band {
		outline[i] = plotter.XY{X: at.X, Y: at.High}
		outline[len(outline)-1-i] = plotter.XY{X: at.X, Y: at.Low}
	}
	polygon := plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour.wash()}
	polygon.Plot(area, p)
}

func stroke(area draw.Canvas, p *plot.Plot, style draw.LineStyle, points plotter.XYs) {
	line := plotter.Line{XYs: points, LineStyle: style}
	line.Plot(area, p)
}

func (r *Reference) band() []Point {
	return slices.DeleteFunc(slices.Clone(r.Band), func(p Point) bool { return !p.bounded() || !drawable(p.X) })
}

// key is the reference's line of the legend.
func (r *Reference) key() []block {
	if r == nil || r.Label == "" {
		return nil
	}
	label := wrap(labelText, r.Label, room-keyWidth, maxLabelLines)
	return []block{{heightOf(label), func(area draw.Canvas) {
		x, y := area.Min.X, area.Max.Y-lineHeight/2
		if len(r.band()) > 0 {
			fillBox(area, softInk.wash(), x, y-5, x+keyWidth-6, y+5)
		}
		area.StrokeLine2(guide, x, y, x+keyWidth-6, y)
		writeLines(area, labelText, x+keyWidth, area.Max.Y, label)
	}}}
}

var guide = draw.LineStyle{Color: softInk, Width: 1, Dashes: []vg.Length{4, 3}}

// placeMarks puts each label in the lowest row above the plot that has room for
// it, and leaves it out if none has. It returns how many rows it took.
func placeMarks(p *plot.Plot, marks []Mark) (plotFunc, int) {
	const maxRows = 3
	type label struct {
		x, left vg.Length
		row     int
		text    string
	}
	data := p.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Min: vg.Point{X: margin}, Max: vg.Point{X: width - margin, Y: plotHeight}}})
	toX, _ := p.Transforms(&data)
	var labels []label
	var free []vg.Length
	for _, mark := range slices.SortedStableFunc(slices.Values(marks), func(a, b Mark) int { return cmp.Compare(a.X, b.X) }) {
		if !(mark.X >= p.X.Min && mark.X <= p.X.Max) {
			continue
		}
		l := label{x: toX(mark.X), text: shorten(labelText, mark.Label, room)}
		size := labelText.Width(l.text)
		l.left = min(max(l.x-size/2, margin), width-margin-size)
		l.row = slices.IndexFunc(free, func(from vg.Length) bool { return from <= l.left })
		if l.row < 0 && len(free) < maxRows {
			l.row, free = len(free), append(free, 0)
		}
		labels = append(labels, l)
		if l.row >= 0 {
			free[l.row] = l.left + size + 8
		}
	}
	return func(area draw.Canvas, _ *plot.Plot) {
		for _, l := range labels {
			area.StrokeLine2(guide, l.x, area.Min.Y, l.x, area.Max.Y+2)
			if l.row >= 0 {
				write(area, labelText, l.left, area.Max.Y+2+lineHeight*vg.Length(l.row), l.text)
			}
		}
	}, len(free)
}

// drawInterval draws a band along neighbours that have intervals, and a bar on
// a point that stands alone.
func (l Line) drawInterval(area draw.Canvas, p *plot.Plot) {
	var band []Point
	for i, point := range l.Points {
		if point.bounded() || point.Low == point.Y && point.High == point.Y {
			band = append(band, point)
			if i < len(l.Points)-1 && !l.Bars {
				continue
			}
		}
		if len(band) == 1 {
			bar := plotter.XYs{{X: band[0].X, Y: band[0].High}, {X: band[0].X, Y: band[0].Low}}
			stroke(area, p, draw.LineStyle{Color: l.Style.ink(), Width: 1}, bar)
		} else if slices.ContainsFunc(band, Point.bounded) {
			shade(area, p, l.Style.ink(), band)
		}
		band = nil
	}
}

func (l Line) draw(area draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&area)
	values, points := make(plotter.XYs, len(l.Points)), make([]vg.Point, len(l.Points))
	for i, point := range l.Points {
		values[i] = plotter.XY{X: point.X, Y: point.Y}
		points[i] = vg.Point{X: toX(point.X), Y: toY(point.Y)}
	}
	stroke(area, p, l.Style.line(), values)
	// gonum's scatter plot would give each marker an element of its own in a page.
	switch {
	case l.Bare && len(points) > 1:
	case len(points) <= sparse:
		l.Style.mark(area, 1, points...)
	case len(points) <= dense:
		l.Style.mark(area, 0.65, points...)
	}
}

// legend lays the labels out in as many equal columns as fit.
func legend(lines []Line) []block {
	const key, gap = keyWidth, 12
	lines = slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Label == "" })
	widest := vg.Length(0)
	for _, line := range lines {
		widest = max(widest, key+labelText.Width(shorten(labelText, line.Label, room-key))+gap)
	}
	var blocks []block
	for row := range slices.Chunk(lines, max(1, int((room+gap)/max(widest, 1)))) {
		labels := make([][]string, len(row))
		for i, line := range row {
			labels[i] = wrap(labelText, line.Label, room-key, maxLabelLines)
		}
		// A label that takes several lines has its row to itself.
		blocks = append(blocks, block{heightOf(labels[0]), func(area draw.Canvas) {
			for i, line := range row {
				x, y := area.Min.X+vg.Length(i)*widest, area.Max.Y-lineHeight/2
				area.StrokeLine2(line.Style.line(), x, y, x+key-6, y)
				if !line.Bare {
					line.Style.mark(area, 1, vg.Point{X: x + (key-6)/2, Y: y})
				}
				writeLines(area, labelText, x+key, area.Max.Y, labels[i])
			}
		}})
	}
	return blocks
}

func leftOut(count int) []block {
	if count == 0 {
		return nil
	}
	return paragraph(softText, fmt.Sprintf("%d more are not drawn.", count), 1)
}
