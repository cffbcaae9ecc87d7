package readcost

import (
	"fmt"
	"math"

	"gpubench/internal/text/units"
)

// reason words why a table gets its advice. s is its costliest stream.
func (p placement) reason(table int, s stream, advice Advice) string {
	own := footprintOf(p.warps, p.Cache, func(l Load) bool { return l.Table == table })
	count := 0.0
	for _, s := range p.streams(table) {
		count += s.loads
	}
	loads := "A warp makes " + units.Count(int(math.Round(count)), "load")
	from := loads + " from " + units.Count(own.own, "cache line")
	if own.lines > own.own {
		from += fmt.Sprintf(", or %d with those of the warps that run beside it", own.lines)
	}
	missing := p.misses(s) > 0
	switch {
	case advice == Either:
		return loads + ", which is little compared with its other work."
	case advice == Constant && missing:
		return from + ". Some miss the cache, but global memory would be no faster."
	case advice == Constant && s.diverges():
		return fmt.Sprintf("%s, at up to %d addresses each. Constant memory serves those one at a time, but global memory would be no faster.", loads, s.maxAddresses)
	case advice == Constant:
		return from + ". Nothing misses the constant cache, and global memory would be no faster."
	case p.warps[0].Spills[table] > 0:
		return loads + ", and the compiler keeps some of those values in local memory."
	case s.diverges():
		return fmt.Sprintf("%s, at up to %d addresses each, which constant memory serves one at a time.", loads, s.maxAddresses)
	case missing:
		return from + p.whyMissing(own)
	case s.instruction == Indexed:
		return from + ". They hit the cache, but the compiler chose the instruction for per-thread addresses (LDC), which is slower than a global load."
	}
	return from + ". They hit the cache, but push other tables out of it."
}

func (p placement) whyMissing(own footprint) string {
	switch {
	case !p.all.overflows(p.Cache):
		return fmt.Sprintf(". The whole warp reads one computed address, and the cache for such loads holds only %s (%s).",
			units.Count(p.UniformCache.Lines(), "line"), units.Size(p.UniformCache.Bytes))
	case !own.overflows(p.Cache):
		return fmt.Sprintf(". With the kernel's other tables that makes %d lines, which do not fit the constant cache.", p.all.lines)
	case own.sets < p.Cache.Sets():
		return fmt.Sprintf(", which fall in %d of the %d sets of the constant cache. A set holds %d lines, so they evict each other.", own.sets, p.Cache.Sets(), p.Cache.Ways)
	case own.lines <= p.Cache.Lines():
		return fmt.Sprintf(", and %d of those fall in one set of the constant cache, which holds %d.", own.fullest, p.Cache.Ways)
	}
	return fmt.Sprintf(", and the constant cache holds %d (%s).", p.Cache.Lines(), units.Size(p.Cache.Bytes))
}
