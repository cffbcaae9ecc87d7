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
	// open is the start of the last path, while more of the same look can join it.
	open string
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

// Stroke joins lines of one look in one element: a history's page holds hundreds of charts.
func (c *svgCanvas) Stroke(path vg.Path) {
	if c.pen.width <= 0 {
		return
	}
	start := fmt.Sprintf(`<path class="line %s" stroke-width="%s"`, c.pen.ink.class, number(c.pen.width))
	if d := c.pen.dashes; len(d) == 2 {
		start += fmt.Sprintf(` stroke-dasharray="%s %s"`, number(d[0]), number(d[1]))
	}
	c.trace(start, path)
}

func (c *svgCanvas) Fill(path vg.Path) {
	c.trace(fmt.Sprintf(`<path class="fill %s"`, c.pen.ink.class), path)
}

func (c *svgCanvas) trace(start string, path vg.Path) {
	if c.pen.ink.faint {
		start += fmt.Sprintf(` opacity="%v"`, faintOpacity)
	}
	// Areas that overlap could cancel each other within one path, but markers all turn the same way.
	if area := strings.Contains(start, "fill") && (len(path) < 2 || path[1].Type != vg.ArcComp); area || start != c.open {
		c.closePath()
		c.open = start
		c.out.WriteString(start + ` d="`)
	}
	// Lines are steps from the last point, which are shorter to write, and rounded first so that no error adds up.
	var last vg.Point
	for i, step := range path {
		at := vg.Point{X: rounded(step.Pos.X), Y: rounded(c.height - step.Pos.Y)}
		switch step.Type {
		case vg.MoveComp:
			c.out.WriteString("M" + number(at.X) + apart(at.Y))
		case vg.LineComp:
			if i > 0 && path[i-1].Type == vg.LineComp {
				c.out.WriteString(apart(at.X-last.X) + apart(at.Y-last.Y))
			} else {
				c.out.WriteString("l" + number(at.X-last.X) + apart(at.Y-last.Y))
			}
		case vg.ArcComp: // only markers have arcs, and those are whole circles from their right edge
			fmt.Fprintf(&c.out, "a%[1]s %[1]s 0 1 0 -%[2]s 0a%[1]s %[1]s 0 1 0 %[2]s 0", number(step.Radius), number(2*step.Radius))
		case vg.CloseComp:
			c.out.WriteString("Z")
		}
		last = at
	}
}

func (c *svgCanvas) closePath() {
	if c.open != "" {
		c.out.WriteString(`"/>`)
	}
	c.open = ""
}

// FillString fixes the text's width, so that the layout holds in a browser that lacks the font.
func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.closePath()
	fmt.Fprintf(&c.out, `<text class="%s" x="%s" y="%s" textLength="%s" lengthAdjust="spacingAndGlyphs"`,
		c.pen.ink.class, number(at.X), number(c.height-at.Y), number(face.Width(text)))
	if face.Font.Size != textSize {
		fmt.Fprintf(&c.out, ` font-size="%s"`, number(face.Font.Size))
	}
	if face.Font.Weight == xfont.WeightBold {
		c.out.WriteString(` font-weight="bold"`)
	}
	c.out.WriteString(">" + html.EscapeString(text) + "</text>")
}

func rounded(length vg.Length) vg.Length { return vg.Length(math.Round(float64(length)*10) / 10) }

func number(length vg.Length) string {
	return strconv.FormatFloat(float64(rounded(length)), 'f', -1, 64)
}

// apart writes a number that follows another. A minus sign parts them by itself.
func apart(length vg.Length) string {
	if text := number(length); text[0] != '-' {
		return " " + text
	}
	return number(length)
}
