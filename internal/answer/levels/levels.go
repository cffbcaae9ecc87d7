// Package levels finds the levels of a memory hierarchy in a curve of latency by
// working set. It knows no cache sizes: a level is a stretch where the curve is
// flat.
package levels

import (
	"cmp"
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/stat"

	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
)

const (
	// maxPlateauRise is the most that a plateau's highest latency may be, over its lowest.
	maxPlateauRise = 1.1
	// minPlateauWidth is the least that a plateau's largest size may be, over its smallest.
	minPlateauWidth = 1.25
	// minLevelRatio is the least ratio of latencies that makes two plateaus two levels.
	minLevelRatio = 1.25
	// maxStrayMisses is the share of loads that may miss in a set that still fits. A
	// constant cache may miss once in 32 loads before it is full, and one line too
	// many makes three or more of them miss.
	maxStrayMisses = 0.07
	// longRise is the ratio of sizes from which a rise between levels is soft.
	longRise = 3
	// maxSoftEdgeRise is the most that a soft edge's latency may be, over its level's. A
	// rise that goes higher may pass a level too narrow or too noisy to be flat.
	maxSoftEdgeRise = 3
)

// Point is the latency at one working set.
type Point struct {
	Bytes   int
	Latency float64
}

// Level is one cache, or the memory behind the caches.
type Level struct {
	// From and Bytes are the smallest and the largest working set that it serves.
	From, Bytes int
	Latency     float64
	// Edge says that the curve rises after Bytes, which is then the cache's size,
	// and Next is the smallest working set measured that does not fit.
	Edge bool
	Next int
	// A set fits while its latency is at most limit. That ends between inside and outside.
	limit, above    float64
	inside, outside int
}

// Of finds the levels in the main metric of one arm's cases.
func Of(cases []*result.Case) []Level {
	var curve []Point
	for _, c := range cases {
		curve = append(curve, Point{c.X.Value, stat.Median(summary.Main(c).Values())})
	}
	return Find(curve)
}

// Find returns the levels of a curve, fastest first. It ignores points whose size
// or latency is not a positive number.
func Find(curve []Point) []Level {
	curve = smooth(curve)
	if len(curve) == 0 {
		return nil
	}
	spans := merge(curve, plateaus(curve, span{0, len(curve)}))
	found := make([]Level, len(spans))
	for i, s := range spans {
		// The last level has only the curve's end to be compared with.
		limit, above := len(curve), curve[len(curve)-1].Latency
		if i+1 < len(spans) {
			limit, above = spans[i+1].from, latency(curve, spans[i+1])
		}
		found[i] = level(curve[s.from:min(limit+1, len(curve))], latency(curve, s), above)
	}
	return found
}

// level finds how far a latency holds in points, which run from the level's
// start to the next one's.
func level(points []Point, latency, above float64) Level {
	l := Level{From: points[0].Bytes, Bytes: points[len(points)-1].Bytes, Latency: latency}
	if above < minLevelRatio*latency {
		return l
	}
	misses := func(i int) float64 { return (points[i].Latency - latency) / (above - latency) }
	lastWithin := func(share float64) int {
		last := len(points) - 2
		for last > 0 && misses(last) > share {
			last--
		}
		return last
	}
	share, last := maxStrayMisses, lastWithin(maxStrayMisses)
	inside := last
	// A cache that ended here would miss at least the share that the next point
	// adds. A rise that is gentler than that, or very long, is the soft edge of a
	// cache indexed by physical address, and has the size nearest its middle.
	foot := float64(points[last].Bytes)
	if misses(last+1) < 1-foot/float64(points[last+1].Bytes) || float64(l.Bytes) >= longRise*foot {
		share = min(0.5, (maxSoftEdgeRise-1)*latency/(above-latency))
		inside = lastWithin(share)
		last = inside
		if last+2 < len(points) && misses(last+1)-share < share-misses(last) {
			last++
		}
	}
	l.Bytes, l.Edge, l.Next = points[last].Bytes, true, points[last+1].Bytes
	l.above, l.limit, l.inside, l.outside = above, latency+share*(above-latency), points[inside].Bytes, points[inside+1].Bytes
	return l
}

// Miss returns the latency beyond the edge, or 0 where there is none.
func (l Level) Miss() float64 { return l.above }

// Narrow returns the largest working set that fits the level, to within 2% or one
// line. It halves the gap between two points of the curve, and asks latency for
// multiples of line.
func (l Level) Narrow(line int, latency func(bytes int) (float64, error)) (int, error) {
	if !l.Edge {
		return l.Bytes, nil
	}
	inside, outside := l.inside, l.outside
	for outside-inside > max(inside/100, 2*line-1) {
		middle := (inside + outside) / 2 / line * line
		// A disturbance only adds, and one wrong turn is never undone.
		found := math.Inf(1)
		for try := 0; try < 2 && found > l.limit; try++ {
			var err error
			found, err = latency(middle)
			if err != nil {
				return 0, err
			}
		}
		if found <= l.limit {
			inside = middle
		} else {
			outside = middle
		}
	}
	if inside <= l.inside+l.inside/50 {
		return l.inside, nil // so few lines too many pass for stray misses
	}
	return inside, nil
}

// smooth returns the usable points in order, each as the median of three. That
// removes a lone spike and leaves a rising curve as it is.
func smooth(curve []Point) []Point {
	points := slices.DeleteFunc(slices.Clone(curve), func(p Point) bool {
		return p.Bytes <= 0 || !(p.Latency > 0) || math.IsInf(p.Latency, 0)
	})
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Bytes, b.Bytes) })
	points = slices.CompactFunc(points, func(a, b Point) bool { return a.Bytes == b.Bytes })
	smoothed := slices.Clone(points)
	for i := 1; i+1 < len(points); i++ {
		smoothed[i].Latency = stat.Median([]float64{points[i-1].Latency, points[i].Latency, points[i+1].Latency})
	}
	if len(points) > 2 {
		smoothed[0].Latency = min(smoothed[0].Latency, smoothed[1].Latency)
	}
	return smoothed
}

// span is the points curve[from:to].
type span struct{ from, to int }

func (s span) width(curve []Point) float64 {
	return float64(curve[s.to-1].Bytes) / float64(curve[s.from].Bytes)
}

// plateaus returns the flat stretches inside s, in order. The widest is taken
// first, so that the foot of a slope cannot split it. The curve's first stretch
// counts however narrow it is, since it may have begun earlier.
func plateaus(curve []Point, s span) []span {
	if s.from == s.to {
		return nil
	}
	best := flatFrom(curve, s)
	for from := s.from + 1; from < s.to; from++ {
		if run := flatFrom(curve, span{from, s.to}); run.width(curve) > best.width(curve) {
			best = run
		}
	}
	switch {
	case best.width(curve) >= minPlateauWidth:
		return slices.Concat(plateaus(curve, span{s.from, best.from}), []span{best}, plateaus(curve, span{best.to, s.to}))
	case s.from == 0:
		return []span{flatFrom(curve, s)}
	}
	return nil
}

// flatFrom returns the longest flat stretch at the start of s.
func flatFrom(curve []Point, s span) span {
	low, high := math.Inf(1), 0.0
	for i := s.from; i < s.to; i++ {
		low, high = min(low, curve[i].Latency), max(high, curve[i].Latency)
		if high > maxPlateauRise*low {
			return span{s.from, i}
		}
	}
	return s
}

// merge joins each plateau to the one before, unless it is clearly slower.
func merge(curve []Point, spans []span) []span {
	var merged []span
	for _, s := range spans {
		for len(merged) > 0 && latency(curve, s) < minLevelRatio*latency(curve, merged[len(merged)-1]) {
			s.from, merged = merged[len(merged)-1].from, merged[:len(merged)-1]
		}
		merged = append(merged, s)
	}
	return merged
}

// latency returns the median over s. Each point weighs as much as the part of a
// logarithmic axis that it covers, so that the grid does not matter.
func latency(curve []Point, s span) float64 {
	var values, weights []float64
	for i := s.from; i < s.to; i++ {
		values = append(values, curve[i].Latency)
		weights = append(weights, math.Log(span{max(i-1, s.from), min(i+2, s.to)}.width(curve)))
	}
	gonum.SortWeighted(values, weights)
	return gonum.Quantile(0.5, gonum.Empirical, values, weights)
}
