package regress

import (
	"math"
	"slices"

	"gpubench/internal/gate/dataset"
)

// The counts that go test divides by the iterations, and cuts to whole numbers.
const (
	allocsUnit = "allocs/op"
	bytesUnit  = "B/op"
)

// markTruncated finds the counts whose step of one may be no change at all: a
// true 7.99 prints as 7 in one run and 8 in the next. The step is believed where
// neither run wavers, and it leaves or reaches 0 or the bytes moved with it.
func markTruncated(pairs []*pair) {
	bytes := map[dataset.Key]float64{}
	for _, p := range pairs {
		if p.Unit == bytesUnit {
			bytes[dataset.Key{Pkg: p.key.Pkg, Name: p.key.Name, Unit: allocsUnit}] = p.delta()
		}
	}
	for _, p := range pairs {
		if p.Unit != allocsUnit && p.Unit != bytesUnit || p.exact() || math.Abs(p.delta()) > 1 || !whole(p.OldSeries) || !whole(p.NewSeries) {
			continue
		}
		steady := slices.Min(p.OldSeries.Values) == slices.Max(p.OldSeries.Values) && slices.Min(p.NewSeries.Values) == slices.Max(p.NewSeries.Values)
		p.truncated = !steady || *p.Old != 0 && *p.New != 0 && math.Copysign(1, p.delta())*bytes[p.key] <= 1
	}
}

func whole(s *dataset.Series) bool {
	return !slices.ContainsFunc(s.Values, func(v float64) bool { return v != math.Trunc(v) })
}

func (p *pair) delta() float64 { return *p.New - *p.Old }
