package stat

import (
	"math"
	"slices"
)

const (
	// MinForNoise is the fewest runs from which their noise is measured.
	MinForNoise = 4
	// maxNoiseOfFew is the most that fewer than assumedRuns can show, since they cannot tell more from a change.
	maxNoiseOfFew = 0.05
)

// Noise is the measured standard deviation of runs' places. Its zero value is not known.
type Noise struct {
	Deviation float64
	Runs      int
}

// NoiseAmong measures the noise of runs that have no order. It looks at the
// closer half of them, so that the other half may have changed.
func NoiseAmong(places []float64) Noise {
	if len(places) < MinForNoise {
		return Noise{}
	}
	centre := LowMedian(places)
	distances := make([]float64, len(places))
	for i, place := range places {
		distances[i] = math.Abs(place - centre)
	}
	// Few runs lie closer to their own median than to the truth.
	n := len(places)
	deviation := normalMAD * LowMedian(distances) * float64(n) / float64(n-2+n%2)
	if n < assumedRuns {
		deviation = min(deviation, maxNoiseOfFew)
	}
	return Noise{deviation, n}
}

// NoiseAlong measures the noise of successive runs from their steps. A steady
// slope is no noise, nor are the three largest steps, which one lasting change and
// one outlier make. Flipping between two modes is.
func NoiseAlong(places []float64) Noise {
	if len(places) < MinForNoise {
		return Noise{}
	}
	steps := make([]float64, len(places)-1)
	for i := range steps {
		steps[i] = places[i+1] - places[i]
	}
	slope := Median(steps)
	for i, step := range steps {
		steps[i] = math.Abs(step - slope)
	}
	slices.Sort(steps)
	n := float64(len(steps))
	share := min(max((n-3.5)/(n-1), 0.5), 0.8)
	return Noise{steps[int(share*(n-1))] / (math.Sqrt2 * normalQuantile((1+share)/2)), len(places)}
}

// NoiseOfHistory measures the noise of successive runs that may hold changes of any
// shape. Creep swells NoiseAmong, and a few passing gains NoiseAlong, so it takes the smaller.
func NoiseOfHistory(places []float64) Noise {
	noise := NoiseAmong(places)
	noise.Deviation = min(noise.Deviation, NoiseAlong(places).Deviation)
	// Of normal noise, that shows a median of 73% in ten runs, and 89% in thirty.
	// Fewer measure it so loosely that making up for this would hide losses.
	if noise.Runs >= assumedRuns {
		noise.Deviation *= 1 + 3/float64(noise.Runs)
	}
	return noise
}

// RaisedToward returns a NoiseOfHistory that is nearer to the usual deviation of other
// series, since a few runs can agree by chance. It rises only as far as chance allows:
// about one time in a hundred, ten runs show a quarter of their noise, and thirty a half.
func (n Noise) RaisedToward(usual float64) Noise {
	maxDeviation := n.Deviation * (1 + 30/float64(n.Runs))
	n.Deviation = max(n.Deviation, min(usual, maxDeviation))
	return n
}
