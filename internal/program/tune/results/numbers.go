package results

import (
	"math"
	"slices"
	"strconv"
)

// agreement is how a variant's data stand to the original's. The values go from the best.
type agreement int

const (
	identical agreement = iota
	// similar data differ by rounding, or as the original's own runs do.
	similar
	// biased data are each within rounding, but lean one way. They may be integers, or pairs of halves.
	biased
	// noisy data differ so much between the original's runs that they show nothing.
	noisy
	// strayed is a number that varies in the original, and has gone far outside its range.
	strayed
	// changed is a number that the original always has the same.
	changed
	// reshaped data have another size, or other words.
	reshaped
)

// difference is an agreement with its worst example, which quotes the user's data.
type difference struct {
	agreement
	example string
}

func worse(a, b difference) difference {
	if b.agreement > a.agreement {
		return b
	}
	return a
}

const (
	// Summing in another order, or fusing a multiplication, stays within these shares of a value.
	singlePrecision = 3e-5
	doublePrecision = 1e-10
	// A number may leave the range of the original's runs by spreadsAllowed times its width.
	spreadsAllowed = 5
	// One whose range is wider than maxSpread of its size cannot show that a variant is right.
	maxSpread = 0.05
)

// number is one value in a file or a download.
type number struct {
	value float64
	// exact is set for an integer, which is never rounded. Zero is not exact, since it may be either.
	exact bool
	// step is the unit of a printed number's last digit.
	step float64
	// notFinite is set for a NaN or an infinity, whose value is its bits.
	notFinite bool
}

func (n number) String() string {
	if n.notFinite {
		return "NaN or infinity"
	}
	return strconv.FormatFloat(n.value, 'g', 10, 64)
}

// compareNumbers holds each of variant to the same place in each of originals.
// It returns the worst agreement, and where that first occurs.
func compareNumbers(originals [][]number, variant []number, precision float64) (worst agreement, at int) {
	// A sum that cancels keeps the rounding of its terms, so a value near zero is held to its neighbours' size.
	floor := smallMagnitude(originals[0])
	ranges := make([]valueRange, len(variant))
	var spreads []float64
	for i := range ranges {
		ranges[i] = rangeAt(originals, i, floor)
		if r := ranges[i]; r.varies(precision) {
			spreads = append(spreads, (r.high-r.low)/r.scale)
		}
	}
	// Among millions of numbers, a few have a narrow range by chance.
	typical := quantile(spreads, 0.5)

	worst = similar
	for i, v := range variant {
		if a := ranges[i].admits(v, precision, typical); a > worst {
			worst, at = a, i
		}
	}
	return worst, at
}

// valueRange is one number over the original's runs.
type valueRange struct {
	low, high, scale, step float64
	exact                  bool
}

func rangeAt(originals [][]number, i int, floor float64) valueRange {
	r := valueRange{low: math.Inf(1), high: math.Inf(-1)}
	for _, run := range originals {
		r.low, r.high = min(r.low, run[i].value), max(r.high, run[i].value)
		r.step = max(r.step, run[i].step)
		r.exact = r.exact || run[i].exact
	}
	r.scale = max(-r.low, r.high)
	if !r.exact {
		r.scale = max(r.scale, floor)
	}
	return r
}

func (r valueRange) varies(precision float64) bool {
	if r.exact {
		return r.high > r.low
	}
	return r.high-r.low > precision*r.scale
}

func (r valueRange) admits(v number, precision, typicalSpread float64) agreement {
	varies, spread := r.varies(precision), r.high-r.low
	if varies {
		spread = max(spread, typicalSpread*r.scale)
	}
	allowed := spreadsAllowed * spread
	// A printed float may come out with no fraction, as %g has it.
	if printed := r.step > 0 || v.step > 0; printed || !r.exact && !v.exact {
		allowed += precision*r.scale + min(r.step, v.step)
	}
	outside := v.value < r.low-allowed || v.value > r.high+allowed
	switch {
	case outside && varies:
		return strayed
	case outside:
		return changed
	case spread > maxSpread*r.scale:
		return noisy
	}
	return similar
}

// smallMagnitude is the size that a tenth of the floats stay below, zeros apart.
func smallMagnitude(numbers []number) float64 {
	var sizes []float64
	for _, n := range numbers {
		if !n.exact && n.value != 0 {
			sizes = append(sizes, math.Abs(n.value))
		}
	}
	return quantile(sizes, 0.1)
}

// quantile estimates from a sample of values, and is 0 for none. Of two it takes the lower.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	const sampleSize = 500
	// An odd stride visits each member of a structure in turn.
	var sample []float64
	for i := 0; i < len(values); i += len(values)/sampleSize | 1 {
		sample = append(sample, values[i])
	}
	slices.Sort(sample)
	return sample[int(share*float64(len(sample)-1))]
}
