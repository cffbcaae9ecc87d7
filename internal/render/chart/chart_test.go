package chart

import (
	"bytes"
	"encoding/xml"
	"flag"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"gpubench/internal/text/units"
)

type label struct {
	Text   string  `xml:",chardata"`
	X      float64 `xml:"x,attr"`
	Y      float64 `xml:"y,attr"`
	Length float64 `xml:"textLength,attr"`
}

// labels parses a chart's SVG, and checks that all of it is finite and its text inside the picture.
func labels(t require.TestingT, c Chart) []label {
	svg := string(c.SVG())
	require.NotRegexp(t, "NaN|Inf", svg)
	var parsed struct {
		Labels []label `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(svg), &parsed))
	_, height := c.layout()
	for _, l := range parsed.Labels {
		require.True(t, l.X >= 0 && l.X+l.Length <= float64(width) && l.Y > 0 && l.Y <= float64(height), "%+v is outside", l)
	}
	return parsed.Labels
}

func texts(t *testing.T, c Chart) (all []string) {
	for _, l := range labels(t, c) {
		all = append(all, l.Text)
	}
	return all
}

func curve(ys ...float64) Line {
	line := Line{Label: "curve"}
	for i, y := range ys {
		line.Points = append(line.Points, Point{X: math.Pow(4, float64(i+4)), Y: y})
	}
	return line
}

func bySize(lines ...Line) Lines {
	return Lines{X: Axis{Format: Bytes, Scale: Log2}, Y: Axis{Label: "time", Format: units.Time, Scale: Auto}, Lines: lines}
}

func TestAxesAreInHumanUnits(t *testing.T) {
	c := Chart{Title: "Copies", Source: "a device", Badge: "emulated", Body: bySize(curve(900, 2500, 4e4, 3e6))}
	assert.Subset(t, texts(t, c), []string{"Copies", "a device", "emulated", "4 KiB", "10 µs", "1 ms", "time (log scale)", "curve"})
}

func TestDegenerateDataHasAxes(t *testing.T) {
	for name, want := range map[string]struct {
		line  Line
		ticks []string
	}{
		"zeros":     {curve(0, 0, 0), []string{"0", "1 ns", "time"}},
		"flat":      {curve(50, 50), []string{"0", "50 ns"}},
		"one point": {curve(2500), []string{"256 B", "2.5 µs"}},
		"one zero":  {curve(0, 1, 1e6), []string{"0", "time"}},
	} {
		assert.Subset(t, texts(t, Chart{Body: bySize(want.line)}), want.ticks, name)
	}
}

func TestNothingToDrawSaysSo(t *testing.T) {
	for _, body := range []Body{Lines{}, Rows{}, bySize(curve(math.NaN(), math.Inf(1)))} {
		assert.Equal(t, []string{"Nothing to draw: there is no measured value."}, texts(t, Chart{Body: body}))
	}
}

func TestTooManyLinesAreCounted(t *testing.T) {
	lines := bySize()
	for range maxLines + 5 {
		lines.Lines = append(lines.Lines, curve(1, 2))
	}
	assert.Contains(t, texts(t, Chart{Body: lines}), "5 more are not drawn.")
}

func TestMarksThatCoincideTakeARowEach(t *testing.T) {
	lines := bySize(curve(1, 2, 3))
	lines.Marks = []Mark{{1024, "mark a"}, {1024, "mark b"}, {1 << 30, "mark off the axis"}}
	rows := map[float64]bool{}
	for _, l := range labels(t, Chart{Body: lines}) {
		if strings.HasPrefix(l.Text, "mark") {
			rows[l.Y] = true
		}
	}
	assert.Len(t, rows, 2)
}

func TestALongNameIsWhole(t *testing.T) {
	for _, name := range []string{"Copy/call=cudaMemcpyToSymbolAsync/from=pageable/to=constant/mode=async/until=return/size=64KiB", strings.Repeat("W", 150)} {
		assert.Contains(t, strings.Join(texts(t, Chart{Title: name, Body: bySize(curve(1, 2))}), ""), name)
	}
}

func TestBarsAreToScale(t *testing.T) {
	data, err := Chart{Body: Rows{Axis: Axis{Scale: FromZero}, Rows: []Row{{Style: 0, Value: 10}, {Style: 1, Value: 40}}}}.PNG()
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	area := map[color.Color]float64{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			area[color.RGBAModel.Convert(picture.At(x, y))]++
		}
	}
	assert.InDelta(t, 4, area[color.RGBAModel.Convert(palette[1])]/area[color.RGBAModel.Convert(palette[0])], 0.1)
	assert.Equal(t, color.RGBAModel.Convert(color.White), color.RGBAModel.Convert(picture.At(0, 0)))
}

func TestBarsTooShortToSeeGetALogScale(t *testing.T) {
	bars := func(values ...float64) []string {
		rows := Rows{Axis: Axis{Label: "time", Scale: FromZero}}
		for _, v := range values {
			rows.Rows = append(rows.Rows, Row{Value: v})
		}
		return texts(t, Chart{Body: rows})
	}
	assert.Contains(t, bars(8e7, 6e4, 5e4), "time (log scale)")
	assert.Contains(t, bars(8e7, 6e7, 5e4), "time")
	assert.Contains(t, bars(8e7, 6e4, 0), "0", "a zero needs the linear scale")
}

func TestAFarTailDoesNotSqueezeAHistogram(t *testing.T) {
	widest := func(slow int) float64 {
		samples := slices.Repeat([]float64{1e6}, 100)
		for i := range 100 - slow {
			samples[i] = float64(1000 + i)
		}
		return bulk(samples)[1]
	}
	assert.InDelta(t, 1098, widest(0), 1)
	assert.Less(t, widest(5), 1500.0)
	assert.InDelta(t, 1e6, widest(20), 1, "a second mode stays on the axis")
}

func TestOneWildIntervalDoesNotFlattenDifferences(t *testing.T) {
	held := withIntervals([]float64{10, 45, -1}, []float64{-20, 11, 10, 62_000, -10, 1})
	assert.InDelta(t, -20, slices.Min(held), 0)
	assert.Less(t, slices.Max(held), 200.0)
	assert.Subset(t, withIntervals([]float64{0}, []float64{-50, 70}), []float64{-50, 70})
}

func TestAnyDataDraws(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 100),
		rapid.SampledFrom([]float64{0, 1, -1, 1e-9, 1e-30, 1e18, -1e18, 1e30, math.NaN(), math.Inf(1), math.Inf(-1)}))
	words := rapid.SampledFrom([]string{"", "a", "</text><script>&\x00\uffff\n", strings.Repeat("W", 500), strings.Repeat("long ", 90)})
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{Label: words.Draw(t, "label"), Scale: Scale(rapid.IntRange(0, int(Auto)).Draw(t, "scale")), Whole: rapid.Bool().Draw(t, "whole"),
			Format: rapid.SampledFrom([]func(float64) string{nil, units.Time, Bytes}).Draw(t, "format")}
	})
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{value.Draw(t, "x"), value.Draw(t, "y"), value.Draw(t, "low"), value.Draw(t, "high")}
	})
	rapid.Check(t, func(t *rapid.T) {
		points, text, level := rapid.SliceOfN(point, 0, 4).Draw(t, "points"), words.Draw(t, "text"), point.Draw(t, "level")
		lines := Lines{X: axis.Draw(t, "x axis"), Y: axis.Draw(t, "y axis"), Lines: []Line{{Label: text, Style: 9, Points: points}},
			Marks: []Mark{{level.X, text}}, Reference: &Reference{level.Y, []Point{level}, text}}
		rows := Rows{Axis: lines.X}
		for _, p := range points {
			rows.Rows = append(rows.Rows, Row{text, 3, p.Y, p.Low, p.High, rapid.SliceOfN(value, 0, 3).Draw(t, "samples")})
		}
		for _, body := range []Body{lines, rows} {
			labels(t, Chart{Title: text, Source: text, Badge: text, Note: text, Body: body})
		}
	})
}
