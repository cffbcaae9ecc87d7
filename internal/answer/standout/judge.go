package standout

import (
	"slices"
	"unique"

	"gpubench/internal/stat"
)

// Group is the GPUs of one model and back end.
type Group struct {
	Hardware
	GPUs []*Profile
	// Spreads has each measure that some GPU has, in the order met.
	Spreads []Spread
	// Compared counts, for each GPU, its measurements that enough others have too, the controls aside.
	Compared map[*Profile]int
	Findings []Finding
}

// Spread is how a measure varies over a group.
type Spread struct {
	Measure
	GPUs                      int
	Min, P5, Median, P95, Max float64
}

// Finding is a GPU that stands out.
type Finding struct {
	GPU *Profile
	// Gaps is never empty, and begins with the most significant.
	Gaps []Gap
	// Differences sets its traits against the usual ones of the GPUs that do not stand out.
	Differences []Difference
}

// Finding returns what stands out about a GPU, or nil.
func (g *Group) Finding(gpu *Profile) *Finding {
	if i := slices.IndexFunc(g.Findings, func(f Finding) bool { return f.GPU == gpu }); i >= 0 {
		return &g.Findings[i]
	}
	return nil
}

// Judge groups GPUs by their hardware, and compares each with the others of its model.
func Judge(gpus []*Profile) []*Group {
	groups, tests := groupByHardware(gpus), 0
	for _, p := range gpus {
		tests += len(p.measurements)
	}
	for _, g := range groups {
		g.judge(tests)
	}
	return groups
}

func groupByHardware(gpus []*Profile) []*Group {
	var groups []*Group
	for _, p := range gpus {
		i := slices.IndexFunc(groups, func(g *Group) bool { return g.Hardware == p.Hardware })
		if i < 0 {
			i, groups = len(groups), append(groups, &Group{Hardware: p.Hardware, Compared: map[*Profile]int{}})
		}
		groups[i].GPUs = append(groups[i].GPUs, p)
	}
	return groups
}

// place locates a measurement among profiles. It is small, since there are millions.
type place struct{ gpu, measurement int32 }

// columns lists, for each measure in the order met, where its measurements are.
func columns(gpus []*Profile) [][]place {
	var all [][]place
	index := map[unique.Handle[Measure]]int{}
	for g, p := range gpus {
		for i, f := range p.measurements {
			column, seen := index[f.measure]
			if !seen {
				column, index[f.measure], all = len(all), len(all), append(all, nil)
			}
			all[column] = append(all[column], place{int32(g), int32(i)})
		}
	}
	return all
}

// findGaps sets each GPU's measurement of one measure against the typical one. That is
// the median, or of two the better, so that an even split names the slow half.
func (g *Group) findGaps(column []place, tests int, gaps map[*Profile][]Gap) {
	measurements, values := make([]measurement, len(column)), make([]float64, len(column))
	for i, at := range column {
		measurements[i] = g.GPUs[at.gpu].measurements[at.measurement]
		values[i] = measurements[i].value
	}
	measure := measurements[0].measure.Value()
	g.Spreads = append(g.Spreads, spreadOf(measure, values))
	if len(column) < MinAlike {
		return
	}
	slices.Sort(values)
	typical := values[(len(values)-1)/2]
	if measure.HigherIsBetter {
		typical = values[len(values)/2]
	}
	scale := scaleOf(measurements)
	levels, places := levelsOf(measurements, scale)
	all, noise := stat.Pool(levels), stat.NoiseAmong(places)
	all.Place = scale.At(typical)
	for i, at := range column {
		p := g.GPUs[at.gpu]
		if !measure.Control {
			g.Compared[p]++
		}
		if stat.Between(scale, all, levels[i], noise).Proves(p.rule(measurements[i], typical, MinGap, tests)) {
			gaps[p] = append(gaps[p], Gap{measure, measurements[i].value, typical})
		}
	}
}

func (g *Group) judge(tests int) {
	gaps := map[*Profile][]Gap{}
	for _, column := range columns(g.GPUs) {
		g.findGaps(column, tests, gaps)
	}
	var ordinary []*Profile
	for _, p := range g.GPUs {
		if found := significantGaps(gaps[p], g.Compared[p]); len(found) > 0 {
			g.Findings = append(g.Findings, Finding{GPU: p, Gaps: found})
		} else {
			ordinary = append(ordinary, p)
		}
	}
	if len(ordinary) == 0 {
		ordinary = g.GPUs
	}
	usual := usualSetup(ordinary)
	for i, f := range g.Findings {
		g.Findings[i].Differences = differences(f.GPU.Setup, usual)
	}
}

func spreadOf(m Measure, values []float64) Spread {
	sorted := slices.Sorted(slices.Values(values))
	return Spread{Measure: m, GPUs: len(sorted), Min: sorted[0], Max: sorted[len(sorted)-1],
		P5: stat.Percentile(sorted, 5), Median: stat.Median(sorted), P95: stat.Percentile(sorted, 95)}
}
