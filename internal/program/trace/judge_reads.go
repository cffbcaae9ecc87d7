package trace

import (
	"fmt"
	"slices"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/cubin"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/inspect"
	"gpubench/internal/text/units"
)

// findSlowReads weighs inspect's estimates by the kernels' times. An estimate holds for a
// launch that fills the GPU with whole warps, so only the time of such launches counts.
func (j *judge) findSlowReads() {
	asked := map[*deviceCode]bool{}
	for _, m := range j.all {
		if m.code == nil || asked[m.code] || !slices.ContainsFunc(m.code.variables, func(v cubin.Variable) bool { return v.Constant }) {
			continue
		}
		var names []string
		times := map[string]tally{}
		for _, k := range m.launched() {
			if !j.isTrifle(k.fullNS) {
				names, times[k.name] = append(names, k.linkerName), times[k.name].plus(tally{ns: k.fullNS})
			} else if !j.isTrifle(k.timed.ns) && j.readsConstant(m, k) {
				j.skip("%s runs with too few threads, or blocks too narrow, for an estimate of its reads of constant memory. `gpubench tune` measures them.", k.name)
			}
		}
		if len(names) == 0 {
			continue
		}
		asked[m.code] = true
		reads, err := j.files.estimates(m.code.file, j.devices[0].capability, names)
		if err != nil {
			j.skip("Reads of constant memory were not estimated, since the kernels could not be read: %v.", err)
		}
		for _, read := range reads {
			j.weigh(read, times[read.Kernel].ns)
		}
	}
}

func (j *judge) readsConstant(m *module, k *kernel) bool {
	return slices.ContainsFunc(m.instances, func(in *instance) bool { return in.variable.Constant && len(j.uses(k.linkerName, in)) > 0 })
}

func (j *judge) weigh(read inspect.Read, ns int64) {
	if read.Advice == readcost.Unknown {
		j.skip("The reads of %s have no estimate. `gpubench inspect` says why, and `gpubench tune` measures them.", read.Kernel)
	}
	if !read.WorthMoving() {
		return
	}
	gain := int64(float64(ns) * (1 - read.Ratio))
	f := finding.New(finding.SlowRead, read.Symbol, read.Kernel, fmt.Sprintf(
		"%s ran for %s, and is estimated to be %s with %s in global memory, which would save %s. %s %s, and measure that with `gpubench tune`.",
		read.Kernel, units.Time(float64(ns)), units.Speed(read.Ratio), read.Which(), j.took(gain), read.Reason, read.Fix()))
	f.Place = read.Place
	f.File, f.Function = fromHere(f.File), read.Kernel
	j.addWaste(f, gain)
}
