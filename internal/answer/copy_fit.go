package answer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	regression "gonum.org/v1/gonum/stat"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

const (
	// minSizesForFit is the fewest sizes at which a line can fail to fit.
	minSizesForFit = 3
	// misfit is the share of a size's time by which the line may miss it.
	misfit = 0.15
	// vaguestRate is the most that the ends of a bandwidth's interval may differ by, as a ratio.
	vaguestRate = 2
)

// fitted lists the series whose time is a copy's alone.
var fitted = []string{
	catalog.SeriesUpload, catalog.SeriesUploadReturn, catalog.SeriesUploadPinned, catalog.SeriesUploadAsync,
	catalog.SeriesUploadDevice, catalog.SeriesUploadOffset, catalog.SeriesDownload, catalog.SeriesOnDevice,
}

// Fits words each arm in one panel of a Copy series as a fixed cost plus bytes
// over a bandwidth, for the sizes that all arms have. It returns nothing for other
// series, for fewer than three sizes, and for an arm that no line fits.
func Fits(run *result.Run, series, panel string) []string {
	if !slices.Contains(fitted, series) {
		return nil
	}
	return fitSentences(slices.DeleteFunc(timed(run, series), func(c *result.Case) bool { return c.Panel != panel }))
}

func fitSentences(cases []*result.Case) []string {
	sweeps := groupCases(cases, func(c *result.Case) string { return c.Arm })
	sweeps = slices.DeleteFunc(sweeps, func(sweep []*result.Case) bool { return len(sweep) < minSizesForFit })
	// A bandwidth depends on the sizes that it was fitted over, so all arms get the same.
	unshared := func(c *result.Case) bool {
		return slices.ContainsFunc(sweeps, func(sweep []*result.Case) bool { return caseAt(sweep, c.X.Value) == nil })
	}
	var fits []string
	for _, sweep := range sweeps {
		sweep = slices.DeleteFunc(slices.Clone(sweep), unshared)
		if len(sweep) < minSizesForFit {
			continue
		}
		// Relative errors, or the largest size alone would decide the line.
		line := fitLine(sweep, func(ns float64) float64 { return 1 / max(ns*ns, 1) })
		if line.slope.N > 0 && !slices.ContainsFunc(sweep, line.misses) {
			largest := slices.MaxFunc(sweep, func(a, b *result.Case) int { return cmp.Compare(a.X.Value, b.X.Value) })
			fits = append(fits, fmt.Sprintf("Up to %s, %s takes %s.", units.Size(largest.X.Value), sweep[0].Label, costWords(line)))
		}
	}
	return fits
}

// straightLine is time = intercept + slope × X.
type straightLine struct{ intercept, slope stat.Estimate }

// fitLine fits a line by least squares within each process that measured the
// whole sweep. weight says how much a point that takes ns counts.
func fitLine(sweep []*result.Case, weight func(ns float64) float64) straightLine {
	var xs, weights []float64
	times := map[int][]float64{}
	for _, c := range sweep {
		xs = append(xs, float64(c.X.Value))
		weights = append(weights, weight(timeOf(c).Value))
		for process, ns := range summary.Main(c) {
			times[process] = append(times[process], ns)
		}
	}
	// gonum takes weights for counts and divides by their sum less one, so
	// none may be below one.
	least := slices.Min(weights)
	for i := range weights {
		weights[i] /= least
	}
	intercepts, slopes := summary.PerProcess{}, summary.PerProcess{}
	for process, ys := range times {
		if len(ys) < len(xs) {
			continue
		}
		intercept, slope := regression.LinearRegression(xs, ys, weights, false)
		if !math.IsNaN(intercept+slope) && !math.IsInf(intercept+slope, 0) {
			intercepts[process], slopes[process] = intercept, slope
		}
	}
	return straightLine{intercepts.Estimate(), slopes.Estimate()}
}

// grows reports whether a slope is positive, as far as its interval shows.
func grows(slope stat.Estimate) bool { return slope.Value > 0 && (!slope.Bounded() || slope.Low > 0) }

func costWords(line straightLine) string {
	fixed, perByte := figure(line.intercept, units.Time), line.slope
	if !grows(perByte) {
		return fixed + " per call, with no clear growth over these sizes"
	}
	if perByte.Bounded() && perByte.High > vaguestRate*perByte.Low {
		return fixed + " per call, plus a time for the data that these sizes are too small to measure well"
	}
	rate := perByte
	rate.Value = 1e9 / perByte.Value
	if perByte.Bounded() {
		rate.Low, rate.High = 1e9/perByte.High, 1e9/perByte.Low
	}
	return fixed + " per call, plus the time to move the data at " + figure(rate, units.Rate)
}

// misses reports whether the line is far from the case's time.
func (l straightLine) misses(c *result.Case) bool {
	measured := timeOf(c).Value
	return math.Abs(l.intercept.Value+l.slope.Value*float64(c.X.Value)-measured) > misfit*max(measured, 1)
}
