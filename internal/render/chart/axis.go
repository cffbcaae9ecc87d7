package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"gpubench/internal/text/units"
)

// Axis says how to scale and word one direction.
type Axis struct {
	Label string
	// Format words a value: units.Time, Bytes. The default is units.Number.
	Format func(float64) string
	Scale  Scale
	// Whole keeps ticks on whole numbers.
	Whole bool
	// Holds lists values that the axis spans, whatever the data.
	Holds []float64
}

// Scale is how values are spread along an axis. A logarithmic scale turns
// linear where a value is not positive.
type Scale int

// The scales.
const (
	// Linear fits the data.
	Linear Scale = iota
	// FromZero is linear and includes 0.
	FromZero
	// Log has ticks at powers of ten.
	Log
	// Log2 has ticks at powers of two.
	Log2
	// Auto is Log where the values span more than a factor of 8, and otherwise FromZero.
	Auto
)

// Bytes is the Format of an axis of sizes.
func Bytes(v float64) string { return units.Size(int(math.Round(v))) }

func (a Axis) format(v float64) string {
	if a.Format == nil {
		return units.Number(v)
	}
	return a.Format(v)
}

// Values past these bounds are not measurements, and would overflow the layout.
const (
	largest  = 1e18
	smallest = 1e-9
)

func drawable(v float64) bool { return math.Abs(v) <= largest }

// withIntervals returns what an axis must hold of values and their intervals'
// ends. One wild interval must not flatten the rest, so it may run off the plot.
func withIntervals(values, ends []float64) []float64 {
	low, high := slices.Min(values), slices.Max(values)
	least := slices.Min(append(ends, low))
	from, to := low/2, high*2
	if least <= 0 && len(ends) > 0 {
		// Around zero the values give no scale, so the typical end does.
		sizes := make([]float64, len(ends))
		for i, end := range ends {
			sizes[i] = math.Abs(end)
		}
		slices.Sort(sizes)
		to = 3 * max(-low, high, sizes[len(sizes)/2])
		from = -to
	}
	for _, end := range ends {
		values = append(values, min(max(end, from), to))
	}
	return values
}

// scale is an axis fitted to its data.
type scale struct {
	min, max float64
	log      bool
	ticks    []plot.Tick
}

// fit returns a scale that holds values, of which there is at least one, with
// at most limit ticks.
func (a Axis) fit(values []float64, limit int) scale {
	values = slices.DeleteFunc(slices.Concat(values, a.Holds), func(v float64) bool { return !drawable(v) })
	low, high := slices.Min(values), slices.Max(values)
	kind := a.Scale
	if kind == Auto && low >= smallest && high > 8*low {
		kind = Log
	}
	var s scale
	var ticks []float64
	if (kind == Log || kind == Log2) && low >= smallest {
		pad := max(math.Pow(high/low, 0.04), 1.02)
		if high < 1.01*low {
			pad = 2.1
		}
		s = scale{min: low / pad, max: high * pad, log: true}
		ticks = s.logTicks(kind, limit)
	} else {
		s = linear(low, high, kind == FromZero || kind == Auto, a.Whole)
	}
	if len(ticks) < 2 {
		ticks = s.evenTicks(limit, a.Whole || kind == Log2)
	}
	for _, v := range ticks {
		label := shorten(softText, a.format(v), room/4)
		if v == 0 {
			label = "0"
		}
		if n := len(s.ticks); (n == 0 || s.ticks[n-1].Label != label) && (!a.Whole || v == math.Trunc(v)) {
			s.ticks = append(s.ticks, plot.Tick{Value: v, Label: label})
		}
	}
	return s
}

func linear(low, high float64, withZero, whole bool) scale {
	if withZero {
		low, high = min(low, 0), max(high, 0)
	}
	pad := 0.05 * (high - low)
	// Labels have three digits, so a narrower range would have one label.
	if size := max(math.Abs(low), math.Abs(high)); size < smallest {
		pad = 1
	} else if high-low < 0.02*size {
		pad = 0.02 * size
	}
	if whole && low == high {
		pad = max(pad, 0.5)
	}
	s := scale{min: low - pad, max: high + pad}
	if withZero && low == 0 {
		s.min = 0
	}
	return s
}

// evenTicks returns the multiples of the finest round step that gives at most limit.
func (s scale) evenTicks(limit int, whole bool) []float64 {
	least := (s.max - s.min) / float64(limit)
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= least {
			step *= factor
			break
		}
	}
	if whole {
		step = max(step, 1)
	}
	var ticks []float64
	for i := range limit + 1 {
		if v := (math.Ceil(s.min/step) + float64(i)) * step; v <= s.max {
			ticks = append(ticks, v)
		}
	}
	return ticks
}

// logTicks returns the densest round values that number at most limit, or
// none where the range is too narrow to hold several.
func (s scale) logTicks(kind Scale, limit int) []float64 {
	powers := func(base float64, factors ...float64) (ticks []float64) {
		for n := math.Floor(math.Log(s.min) / math.Log(base)); math.Pow(base, n) <= s.max; n++ {
			for _, factor := range factors {
				if v := factor * math.Pow(base, n); v >= s.min && v <= s.max {
					ticks = append(ticks, v)
				}
			}
		}
		return ticks
	}
	base := 2.0
	if kind == Log {
		if len(powers(10, 1, 2, 3, 5)) < 4 {
			return nil
		}
		for _, factors := range [][]float64{{1, 2, 3, 5}, {1, 2, 5}, {1, 3}} {
			if ticks := powers(10, factors...); len(ticks) <= limit {
				return ticks
			}
		}
		base = 10
	}
	for stride := 1.0; ; stride *= 2 {
		if ticks := powers(math.Pow(base, stride), 1); len(ticks) <= limit {
			return ticks
		}
	}
}

// fitAcross is fit for a horizontal axis of the given length, with as many
// ticks as leave their labels apart.
func (a Axis) fitAcross(values []float64, length vg.Length) scale {
	for limit := 9; ; limit-- {
		if s := a.fit(values, limit); limit == 2 || !s.crowded(length) {
			// gonum makes room for the last label, but not for the first.
			s.ticks = slices.DeleteFunc(s.ticks, func(tick plot.Tick) bool {
				return softText.Width(tick.Label)/2 > margin+0.8*length*vg.Length(s.share(tick.Value))
			})
			return s
		}
	}
}

func (s scale) crowded(length vg.Length) bool {
	for i := 1; i < len(s.ticks); i++ {
		a, b := s.ticks[i-1], s.ticks[i]
		if length*vg.Length(s.share(b.Value)-s.share(a.Value)) < (softText.Width(a.Label)+softText.Width(b.Label))/2+8 {
			return true
		}
	}
	return false
}

// share returns how far along the scale v lies, from 0 to 1.
func (s scale) share(v float64) float64 { return s.Normalize(s.min, s.max, v) }

// Normalize implements plot.Normalizer. A value off the scale is put at its end.
func (s scale) Normalize(low, high, v float64) float64 {
	v = min(max(v, low), high)
	if s.log {
		return plot.LogScale{}.Normalize(low, high, v)
	}
	return plot.LinearScale{}.Normalize(low, high, v)
}

// caption returns the axis's label, saying so if the scale is logarithmic.
func (s scale) caption(a Axis) string {
	if s.log && a.Label != "" {
		return a.Label + " (log scale)"
	}
	return a.Label
}

func (s scale) apply(axis *plot.Axis) {
	axis.Min, axis.Max, axis.Scale, axis.Padding = s.min, s.max, s, 0
	axis.Tick.Marker = plot.ConstantTicks(s.ticks)
	axis.Color, axis.Width = softInk, 0.8
	axis.Tick.Color, axis.Tick.Width, axis.Tick.Length = softInk, 0.8, 4
	axis.Tick.Label.Color, axis.Tick.Label.Font = softInk, softText.Font
}
