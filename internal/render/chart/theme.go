package chart

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"gpubench/internal/text/safe"
)

// ink is a colour by its role. A PNG takes the light value; an SVG takes the
// class, and leaves the choice to the page.
type ink struct {
	class       string
	light, dark uint32
	// faint makes the ink a translucent wash.
	faint bool
}

const faintOpacity = 0.18

// RGBA implements color.Color.
func (i ink) RGBA() (r, g, b, a uint32) {
	c := color.NRGBA{R: uint8(i.light >> 16), G: uint8(i.light >> 8), B: uint8(i.light), A: 255}
	if i.faint {
		c.A = uint8(faintOpacity * 250)
	}
	return c.RGBA()
}

func (i ink) wash() ink {
	i.faint = true
	return i
}

var (
	textInk  = ink{class: "t", light: 0x1b1f24, dark: 0xe6e9ed}
	softInk  = ink{class: "s", light: 0x57606a, dark: 0xa0a9b4}
	gridInk  = ink{class: "g", light: 0xe4e7eb, dark: 0x2b313a}
	alertInk = ink{class: "w", light: 0x9a4a00, dark: 0xf0c05a}
)

// Colours is how many styles differ in colour.
const Colours = 8

// palette follows Okabe and Ito's colours for colour-blind readers, with an
// indigo for their yellow, which is lost on white.
var palette = [Colours]ink{
	{class: "c0", light: 0xd55e00, dark: 0xf2803a},
	{class: "c1", light: 0x0072b2, dark: 0x3f9be0},
	{class: "c2", light: 0x009e73, dark: 0x25c093},
	{class: "c3", light: 0xcc79a7, dark: 0xe394c0},
	{class: "c4", light: 0xe69f00, dark: 0xf0d042},
	{class: "c5", light: 0x56b4e9, dark: 0xa5dcfa},
	{class: "c6", light: 0x777777, dark: 0x999999},
	{class: "c7", light: 0x332288, dark: 0x9a8cf0},
}

// Style numbers the look of a line or a row, from 0. Each has its own marker as
// well as its colour, for paper; after Colours, the colours repeat with dashes.
type Style uint

func (s Style) ink() ink { return palette[s%Colours] }

func (s Style) line() draw.LineStyle {
	dashes := [][]vg.Length{nil, {6, 3}, {2, 2}}
	return draw.LineStyle{Color: s.ink(), Width: 1.6, Dashes: dashes[s/Colours%3]}
}

// markers holds each style's outline after the first, which is a dot. They are
// open and larger than the dot, so that lines that coincide can all be seen.
var markers = [][]vg.Point{
	{{X: -3.8, Y: -3.8}, {X: 3.8, Y: -3.8}, {X: 3.8, Y: 3.8}, {X: -3.8, Y: 3.8}},
	{{X: -4.6, Y: -3}, {X: 4.6, Y: -3}, {Y: 5}},
	{{X: -5}, {Y: -5}, {X: 5}, {Y: 5}},
	{{X: -4.6, Y: 3}, {X: 4.6, Y: 3}, {Y: -5}},
	{{X: -4, Y: -4}, {X: 4, Y: 4}, {}, {X: -4, Y: 4}, {X: 4, Y: -4}, {}},
	{{X: -5.5}, {X: 5.5}, {}, {Y: -5.5}, {Y: 5.5}, {}},
}

// mark draws the style's marker, scaled, at each point.
func (s Style) mark(area draw.Canvas, scale vg.Length, points ...vg.Point) {
	shape := int(s) % (len(markers) + 1)
	if shape == 0 {
		for _, at := range points {
			area.DrawGlyphNoClip(draw.GlyphStyle{Color: s.ink(), Radius: 2.5 * scale, Shape: draw.CircleGlyph{}}, at)
		}
		return
	}
	var path vg.Path
	for _, at := range points {
		outline := markers[shape-1]
		path.Move(at.Add(outline[0].Scale(scale)))
		for _, corner := range outline[1:] {
			path.Line(at.Add(corner.Scale(scale)))
		}
		path.Close()
	}
	area.SetLineStyle(draw.LineStyle{Color: s.ink(), Width: 1.1})
	area.Stroke(path)
}

// CSS returns the rules that colour inline charts, in light and in dark.
func CSS() string {
	var light, dark strings.Builder
	for _, i := range append([]ink{textInk, softInk, gridInk, alertInk}, palette[:]...) {
		fmt.Fprintf(&light, ".chart .%s{color:#%06x}", i.class, i.light)
		fmt.Fprintf(&dark, ".chart .%s{color:#%06x}", i.class, i.dark)
	}
	return `.chart{font-family:"Liberation Sans",Arial,Helvetica,sans-serif;stroke-linejoin:round}` +
		".chart text,.chart .fill{fill:currentColor}.chart .line{fill:none;stroke:currentColor}\n" +
		light.String() + "\n@media screen and (prefers-color-scheme:dark){" + dark.String() + "}\n"
}

func lettering(size vg.Length, colour ink) text.Style {
	return text.Style{
		Color:   colour,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

func bold(style text.Style) text.Style {
	style.Font.Weight = xfont.WeightBold
	return style
}

var (
	titleText = bold(lettering(14, textInk))
	badgeText = bold(lettering(textSize, alertInk))
	labelText = lettering(textSize, textInk)
	softText  = lettering(textSize, softInk)
)

// maxText is more characters than fit any chart.
const maxText = 320

// shorten returns s as one safe line no wider than room.
func shorten(style text.Style, s string, room vg.Length) string {
	s = safe.Clip(s, maxText)
	for n := len([]rune(s)); n > 1 && style.Width(s) > room; {
		n = min(n-1, int(vg.Length(n)*room/style.Width(s))+1)
		s = safe.Clip(s, max(n, 1))
	}
	return s
}

// wrap breaks s into at most limit lines no wider than room, at spaces and after
// slashes, and elsewhere only where a piece is wider than a line.
func wrap(style text.Style, s string, room vg.Length, limit int) []string {
	var lines []string
	add := func(gap, piece string) {
		if n := len(lines); n > 0 && (n == limit || style.Width(lines[n-1]+gap+piece) <= room) {
			lines[n-1] += gap + piece
		} else {
			lines = append(lines, piece)
		}
	}
	for word := range strings.FieldsSeq(safe.Clip(s, maxText)) {
		gap := " "
		for _, piece := range pieces(style, word, room) {
			add(gap, piece)
			gap = ""
		}
	}
	for i, line := range lines {
		lines[i] = shorten(style, line, room)
	}
	return lines
}

// pieces cuts a long word where a line may end.
func pieces(style text.Style, word string, room vg.Length) []string {
	const longWord, chunk = 24, 8
	if len(word) <= longWord {
		return []string{word}
	}
	var all []string
	for part := range strings.SplitAfterSeq(word, "/") {
		if style.Width(part) <= room {
			all = append(all, part)
			continue
		}
		for letters := range slices.Chunk([]rune(part), chunk) {
			all = append(all, string(letters))
		}
	}
	return all
}
