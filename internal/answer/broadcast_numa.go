package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// growth is what each further device adds to a broadcast. A device on another
// NUMA node than the first is reached across the sockets' link, so one line
// would fit neither kind.
type growth struct {
	// near is for devices on the first one's node, and for all where no node is known.
	near, far stat.Estimate
}

// growthOf fits each kind of device over the longest stretch of sweep that adds
// only that kind. N is 0 for a kind that has none.
func growthOf(run *result.Run, sweep []*result.Case) growth {
	devices := run.Environment.Devices
	isFar := func(d result.Device) bool {
		first := devices[0].NUMANode
		return d.NUMANode != nil && first != nil && *d.NUMANode != *first
	}
	if !slices.ContainsFunc(devices, isFar) {
		return growth{near: perDevice(sweep)}
	}
	fit := func(far bool) stat.Estimate {
		var longest []*result.Case
		start := 0
		for i := 1; i < len(sweep); i++ {
			from, to := sweep[i-1].X.Value, sweep[i].X.Value
			if from < 0 || to < from || to > len(devices) || slices.ContainsFunc(devices[from:to], func(d result.Device) bool { return isFar(d) != far }) {
				start = i
			} else if i+1-start > len(longest) {
				longest = sweep[start : i+1]
			}
		}
		return perDevice(longest)
	}
	return growth{near: fit(false), far: fit(true)}
}

// main returns the figure to lead with.
func (g growth) main() stat.Estimate {
	if g.near.N == 0 {
		return g.far
	}
	return g.near
}

// sentence words the growth of a serial broadcast of this size.
func (g growth) sentence(size string) string {
	const adds = "Each further device%s adds %s to a serial loop that copies %s"
	switch each := figure(g.main(), units.Time); {
	case g.far.N == 0:
		return fmt.Sprintf(adds+".", "", each, size)
	case g.near.N == 0:
		return fmt.Sprintf(adds+".", " on another NUMA node than the first", each, size)
	default:
		return fmt.Sprintf(adds+", and each on another node %s.", " on the first one's NUMA node", each, size, figure(g.far, units.Time))
	}
}

// clause continues a sentence about one way of broadcasting.
func (g growth) clause() string {
	var text string
	switch {
	case grows(g.near):
		text = ", and " + figure(g.near, units.Time) + " for each further one"
	case g.near.N > 0:
		text = ", with no clear growth from fewer"
	}
	switch {
	case grows(g.far):
		text += "; each on another NUMA node adds " + figure(g.far, units.Time)
	case g.far.N > 0:
		text += "; no clear growth with those on another NUMA node"
	}
	return text
}
