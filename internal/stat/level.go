package stat

import (
	"cmp"
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"
)

// Scale is the axis on which values are compared. Distances along it are shares:
// logarithms, or for values that may be near zero, multiples of a given size.
type Scale struct {
	// Size is 0 for logarithms.
	Size float64
}

// ScaleOf returns logarithms if all values have one.
func ScaleOf(values ...[]float64) Scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, some := range values {
		low, high = min(low, slices.Min(some)), max(high, slices.Max(some))
	}
	if low > 0 {
		return Scale{}
	}
	return Scale{max(-low, high, math.SmallestNonzeroFloat32)}
}

// ScaleFor returns the scale for one quantity's values in several runs. baseTime is as for Yardstick.
func ScaleFor(values []float64, baseTime float64) Scale {
	if baseTime == 0 {
		return ScaleOf(values)
	}
	size, _ := Yardstick(Median(values), baseTime, 0)
	return Scale{size}
}

// At returns a value's place on the scale.
func (s Scale) At(value float64) float64 {
	if s.Size == 0 {
		return math.Log(value)
	}
	return value / s.Size
}

// Value undoes At.
func (s Scale) Value(place float64) float64 {
	if s.Size == 0 {
		return math.Exp(place)
	}
	return place * s.Size
}

// All returns the place of each value.
func (s Scale) All(values []float64) []float64 {
	places := make([]float64, len(values))
	for i, v := range values {
		places[i] = s.At(v)
	}
	return places
}

// Yardstick returns what the threshold of a value is a share of, and the least
// change that means anything. baseTime is set for a difference from a case that
// takes so long. A difference may be near 0, so its own size is no measure; between
// runs it moves about a seventh as far as its case, and most of the floor cancels in it.
func Yardstick(value, baseTime, harnessFloor float64) (size, floor float64) {
	const baseShare = 0.15
	if baseTime == 0 {
		return math.Abs(value), harnessFloor
	}
	return max(math.Abs(value), baseShare*math.Abs(baseTime)), harnessFloor / 2
}

// What is assumed of the noise among runs, which no single run shows.
const (
	// Runs differ by minRunNoise, or by runShare of what their processes do if that is more.
	minRunNoise, runShare = 0.01, 1.0 / 3
	// hostNoise is for a quantity that may follow the pace fully. The pace shows only part
	// of a host's state: on an H100, calls returned 9% sooner in one run at much the same pace.
	hostNoise = 0.04
	// loneRunNoise is for a run of one process.
	loneRunNoise = 0.03
	// fleetNoise is for a fleet's runs. Two sittings on one H100 differed by 4%, and two such cards by 5%.
	fleetNoise = 0.02
	// assumedRuns is how many measured runs the assumption weighs as much as.
	assumedRuns = 10
)

// Level is where one or more runs lie on a scale, and how far to trust that.
type Level struct {
	Place float64
	// Runs and Processes count the evidence.
	Runs, Processes int
	// within is the standard error of one run's place, and among is the assumed deviation from run to run.
	within, among float64
	// freedom is that of the estimate of the processes' spread.
	freedom float64
}

// Centre is the mean of values without about a fifth at each end, and without at least one from three on.
func Centre(values []float64) float64 {
	xs, cut := Sorted(values), (len(values)+2)/5
	return gonumstat.Mean(xs[cut:len(xs)-cut], nil)
}

// Spread is the standard deviation of a run's processes, or 0 for one. It pulls in
// only a tenth of them at each end, so that a few in another mode count as noise.
func Spread(values []float64) float64 {
	n := len(values)
	if n == 1 {
		return 0
	}
	xs, cut := Sorted(values), n/10
	for i := range cut {
		xs[i], xs[n-1-i] = xs[cut], xs[n-1-cut]
	}
	return gonumstat.StdDev(xs, nil) * float64(n) / float64(n-2*cut)
}

// LevelOf summarises one run from the place of each process.
func LevelOf(places []float64) Level { return level(Centre(places), Spread(places), len(places)) }

// Level is that of a run which was reduced to its centre and Spread, in the quantity's unit.
func (s Scale) Level(centre, spread float64, processes int) Level {
	return level(s.At(centre), spread/cmp.Or(s.Size, centre), processes)
}

func level(place, spread float64, n int) Level {
	if n == 1 {
		return Level{Place: place, Runs: 1, Processes: 1, among: loneRunNoise, freedom: math.Inf(1)}
	}
	return Level{Place: place, Runs: 1, Processes: n,
		within: spread / math.Sqrt(float64(n)), among: max(minRunNoise, runShare*spread), freedom: float64(n - 2*(n/10) - 1)}
}

// InFleet returns the level of a run that is set against other machines, or across their upkeep, with no pace to correct it by.
func (l Level) InFleet() Level {
	l.among = max(l.among, fleetNoise)
	return l
}

// Summary is the level of a run that is known only by its centre and the
// standard error of that, which comes from enough samples to be believed.
func Summary(place, standardError float64) Level {
	return Level{Place: place, Runs: 1, Processes: MinForInterval, within: standardError, among: loneRunNoise, freedom: math.Inf(1)}
}

// Pool joins the levels of several runs.
func Pool(runs []Level) Level {
	var pooled Level
	places, within, among := make([]float64, len(runs)), make([]float64, len(runs)), make([]float64, len(runs))
	for i, run := range runs {
		places[i], within[i], among[i] = run.Place, run.within, run.among
		pooled.Runs += run.Runs
		pooled.Processes += run.Processes
		pooled.freedom += run.freedom
	}
	pooled.Place, pooled.within, pooled.among = Centre(places), Median(within), Median(among)
	return pooled
}

// variance is the square of the standard error of a place, in its two parts.
type variance struct {
	// within falls with more processes, and among only with more runs.
	within, among float64
	// unsure is the sum that Welch's degrees of freedom divide by.
	unsure float64
}

// variance believes measured noise at once where it is more than the assumed, and
// as the runs grow in number where it is less.
func (l Level) variance(noise Noise) variance {
	within, among := l.within*l.within, l.among*l.among
	estimated, freedom := within, l.freedom
	if l.among > minRunNoise {
		estimated += among
	}
	if noise.Runs > 0 {
		measured, runs := max(noise.Deviation*noise.Deviation-within, 0), float64(noise.Runs)
		among = max(measured, (assumedRuns*among+runs*measured)/(assumedRuns+runs))
		estimated, freedom = within+among, 2*assumedRuns+runs/2
	}
	share := 1 / float64(l.Runs)
	if l.Runs > 2 {
		share *= 1.3 // the price of leaving some out
	}
	estimated *= share
	return variance{share * within, share * among, estimated * estimated / freedom}
}
