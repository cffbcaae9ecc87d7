package chart

import (
	"fmt"
	"html"
	"image/color"
	"math"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// svgCanvas draws SVG for a page. It takes the place of gonum's vgsvg, which
// fixes every colour and so cannot follow a dark scheme. Charts hold no
// transform and no image, so those methods are left to the nil vg.Canvas.
type svgCanvas struct {
	vg.Canvas
	out    strings.Builder
	height vg.Length
	pen    pen
	saved  []pen
}

type pen struct {
	ink    ink
	width  vg.Length
	dashes []vg.Length
}

func (c *svgCanvas) SetLineWidth(width vg.Length)                { c.pen.width = width }
func (c *svgCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) { c.pen.dashes = dashes }
func (c *svgCanvas) SetColor(colour color.Color)                 { c.pen.ink, _ = colour.(ink) }
func (c *svgCanvas) Push()                                       { c.saved = append(c.saved, c.pen) }
func (c *svgCanvas) Pop()                                        { c.pen, c.saved = c.saved[len(c.saved)-1], c.saved[:len(c.saved)-1] }

func (c *svgCanvas) Stroke(path vg.Path) {
	if c.pen.width <= 0 {
		return
	}
	fmt.Fprintf(&c.out, `<path class="line %s" stroke-width="%s"`, c.pen.ink.class, number(c.pen.width))
	if d := c.pen.dashes; len(d) == 2 {
		fmt.Fprintf(&c.out, ` stroke-dasharray="%s %s"`, number(d[0]), number(d[1]))
	}
	c.finish(path)
}

func (c *svgCanvas) Fill(path vg.Path) {
	fmt.Fprintf(&c.out, `<path class="fill %s"`, c.pen.ink.class)
	c.finish(path)
}

func (c *svgCanvas) finish(path vg.Path) {
	if c.pen.ink.faint {
		fmt.Fprintf(&c.out, ` opacity="%v"`, faintOpacity)
	}
	c.out.WriteString(` d="`)
	for _, step := range path {
		x, y := number(step.Pos.X), number(c.height-step.Pos.Y)
		switch step.Type {
		case vg.MoveComp:
			c.out.WriteString("M" + x + " " + y)
		case vg.LineComp:
			c.out.WriteString("L" + x + " " + y)
		case vg.ArcComp: // only markers have arcs, and those are whole circles from their right edge
			fmt.Fprintf(&c.out, "a%[1]s %[1]s 0 1 0 -%[2]s 0a%[1]s %[1]s 0 1 0 %[2]s 0", number(step.Radius), number(2*step.Radius))
		case vg.CloseComp:
			c.out.WriteString("Z")
		}
	}
	c.out.WriteString(`"/>`)
}

// FillString fixes the text's width, so that the layout holds in a browser that lacks the font.
func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	fmt.Fprintf(&c.out, `<text class="%s" x="%s" y="%s" font-size="%s" textLength="%s" lengthAdjust="spacingAndGlyphs"`,
		c.pen.ink.class, number(at.X), number(c.height-at.Y), number(face.Font.Size), number(face.Width(text)))
	if face.Font.Weight == xfont.WeightBold {
		c.out.WriteString(` font-weight="bold"`)
	}
	c.out.WriteString(">" + html.EscapeString(text) + "</text>")
}

func number(length vg.Length) string {
	return strconv.FormatFloat(math.Round(float64(length)*10)/10, 'f', -1, 64)
}
