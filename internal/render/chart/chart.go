// Package chart draws plots with gonum/plot, as SVG for a page and as PNG. Any
// data and any text are safe to give it: a value that is NaN or infinite is
// left out, and a chart with nothing left says so.
package chart

import (
	"fmt"
	"html"
	"html/template"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"gpubench/internal/text/safe"
)

// A chart is as wide as a small phone, so that a page never has to shrink its text.
const (
	width      vg.Length = 360
	margin     vg.Length = 10
	room                 = width - 2*margin
	lineHeight vg.Length = 16
	textSize   vg.Length = 12
)

// Chart is one picture.
type Chart struct {
	Title string
	// Source says where the numbers come from: the device and the back end.
	Source string
	// Badge, if set, stands out before Source: "emulated".
	Badge string
	// Note, if set, is small print under the plot.
	Note string
	// Body is Lines or Rows.
	Body Body
}

// Body is what a chart plots.
type Body interface {
	// layout returns no blocks if there is nothing to draw.
	layout() []block
}

// block is a strip of a chart, as wide as the chart within its margins.
type block struct {
	height vg.Length
	draw   func(draw.Canvas)
}

// SVG returns the chart for a page that holds CSS.
func (c Chart) SVG() template.HTML {
	blocks, height := c.layout()
	canvas := &svgCanvas{height: height}
	paint(canvas, blocks, height)
	canvas.closePath()
	label := safe.Clip(c.Title, maxText) + ". " + safe.Clip(c.Badge+" "+c.Source, maxText)
	return template.HTML(fmt.Sprintf(`<svg class="chart" viewBox="0 0 %s %s" font-size="%s" role="img" aria-label="%s">%s</svg>`+"\n",
		number(width), number(height), number(textSize), html.EscapeString(label), canvas.out.String()))
}

func (c Chart) layout() (blocks []block, height vg.Length) {
	blocks = append(append(paragraph(titleText, c.Title, 10), space(2)), c.source()...)
	blocks = append(blocks, space(8))
	if body := c.Body.layout(); len(body) > 0 {
		blocks = append(append(blocks, body...), paragraph(softText, c.Note, 6)...)
	} else {
		blocks = append(blocks, paragraph(labelText, "Nothing to draw: there is no measured value.", 1)...)
	}
	height = 2 * margin
	for _, b := range blocks {
		height += b.height
	}
	return blocks, height
}

func (c Chart) source() []block {
	if c.Badge == "" {
		return paragraph(softText, c.Source, 3)
	}
	badge := shorten(badgeText, c.Badge, room/2)
	indent := badgeText.Width(badge) + 12
	lines := wrap(softText, c.Source, room-indent-6, 3)
	return []block{{heightOf(lines) + 2, func(area draw.Canvas) {
		top := area.Max.Y - 1
		fillBox(area, alertInk.wash(), area.Min.X, top-lineHeight, area.Min.X+indent, top)
		write(area, badgeText, area.Min.X+6, top-lineHeight, badge)
		writeLines(area, softText, area.Min.X+indent+6, top, lines)
	}}}
}

func paint(canvas vg.Canvas, blocks []block, height vg.Length) {
	top := height - margin
	for _, b := range blocks {
		b.draw(draw.Canvas{Canvas: canvas, Rectangle: vg.Rectangle{
			Min: vg.Point{X: margin, Y: top - b.height}, Max: vg.Point{X: width - margin, Y: top}}})
		top -= b.height
	}
}

func space(height vg.Length) block { return block{height, func(draw.Canvas) {}} }

func paragraph(style text.Style, s string, limit int) []block {
	var blocks []block
	for _, line := range wrap(style, s, room, limit) {
		blocks = append(blocks, block{style.Font.Size + 4, func(area draw.Canvas) {
			write(area, style, area.Min.X, area.Min.Y, line)
		}})
	}
	return blocks
}

// centred labels a horizontal axis. gonum would narrow the plot to fit a long label.
func centred(s string) block {
	lines := wrap(softText, s, room, maxLabelLines)
	return block{heightOf(lines) + 2, func(area draw.Canvas) {
		for i, line := range lines {
			write(area, softText, (width-softText.Width(line))/2, area.Max.Y-2-heightOf(lines[:i+1]), line)
		}
	}}
}

// maxLabelLines is the most lines that the label of an axis, a curve or a row takes.
const maxLabelLines = 3

// heightOf keeps the room of one line where there is none.
func heightOf(lines []string) vg.Length { return lineHeight * vg.Length(max(len(lines), 1)) }

// writeLines puts lines under one another, from the upper left corner x, top.
func writeLines(area draw.Canvas, style text.Style, x, top vg.Length, lines []string) {
	for i, line := range lines {
		write(area, style, x, top-heightOf(lines[:i+1]), line)
	}
}

// write puts s on the line of text whose lower left corner is x, y.
func write(area draw.Canvas, style text.Style, x, y vg.Length, s string) {
	area.FillText(style, vg.Point{X: x, Y: y + 2}, s)
}

func fillBox(area draw.Canvas, colour ink, x0, y0, x1, y1 vg.Length) {
	area.FillPolygon(colour, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}

// newPlot returns a plot in the theme, with a grid line at each tick of y, and if vertical of x.
func newPlot(x, y scale, vertical bool) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	x.apply(&p.X)
	y.apply(&p.Y)
	p.Y.Width, p.Y.Tick.Width, p.Y.Tick.Length = 0, 0, 0
	line := draw.LineStyle{Color: gridInk, Width: 0.8}
	grid := &plotter.Grid{Horizontal: line}
	if vertical {
		grid.Vertical = line
	}
	p.Add(grid)
	return p
}

// plotFunc makes a function a plot.Plotter. One of gonum's that is given as its
// Plot method cannot widen the axes, which are already fitted.
type plotFunc func(draw.Canvas, *plot.Plot)

func (f plotFunc) Plot(area draw.Canvas, p *plot.Plot) { f(area, p) }
