package tune

import (
	"fmt"
	"slices"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/stat"
)

// reason explains a move's effect from the machine code. It gives inspect's
// reason only where inspect's estimate agrees with the measurement.
func (c *candidate) reason(moved *build) string {
	reads := slices.DeleteFunc(slices.Clone(c.reads), func(r inspect.Read) bool { return r.Symbol == "" })
	switch {
	case len(reads) > 0:
	case len(c.reads) > 0:
		return "The machine code does not show whether it is this symbol or another that " + c.reads[0].Kernel + " reads."
	case moved.code == nil && c.Space == inspect.Global:
		return ""
	default:
		return "The machine code shows no constant read of it: it is unused, or read through its address."
	}
	readBy := func(kernel string) int {
		return slices.IndexFunc(reads, func(r inspect.Read) bool { return r.Kernel == kernel })
	}
	readers := slices.DeleteFunc(slices.Clone(moved.kernels), func(k KernelEffect) bool { return readBy(k.Kernel) < 0 })
	most, changed := mostChanged(readers)
	read := reads[max(readBy(most.Kernel), 0)]
	how := fmt.Sprintf("When it is in constant memory, %s reads it %s.", read.Kernel, read.Kind.Words())
	switch {
	case !changed || read.Advice == readcost.Unknown:
		return how
	case read.Advice == c.fasterMemory(most.Verdict):
		return how + " " + read.Reason
	}
	return how + " The estimate from its machine code does not foresee this change."
}

// fasterMemory turns the verdict on a kernel that changed into the memory that it favours.
func (c *candidate) fasterMemory(verdict stat.Verdict) readcost.Advice {
	if (verdict == stat.Faster) == (c.Space == inspect.Constant) {
		return readcost.Global
	}
	return readcost.Constant
}
