package sass

import (
	"context"
	"maps"
	"slices"
)

// Effects is what some kernels of a module do with its variables.
type Effects struct {
	// Uses is by kernel, and covers the functions that each calls. Parts of a
	// variable that touch and are used in the same way are one Use.
	Uses map[string][]Use `json:"uses"`
	// Unfollowed lists the kernels whose Uses may be incomplete. They make an indirect
	// call or a launch, were built with -G, or are not in the module.
	Unfollowed []string `json:"unfollowed,omitempty"`
	// Hidden lists the __device__ variables that the kernels may write in ways that Uses does not show.
	// It can also have one that is only read, if a call or a return finds its address left in a register.
	Hidden []string `json:"hidden,omitempty"`
	// Polled lists the variables that the kernels may wait on, with a volatile or atomic read.
	Polled []string `json:"polled,omitempty"`
}

// Effects disassembles only as much of a linked cubin as some of its kernels can run.
func (tool Cuobjdump) Effects(ctx context.Context, c *Cubin, kernels []string) (Effects, error) {
	functions, err := tool.DisassembleOnly(ctx, c, kernels)
	if err != nil {
		return Effects{}, err
	}
	m := c.scanAll(functions)
	effects := Effects{Uses: map[string][]Use{}}
	hidden := slices.Clone(c.PointedTo)
	var unfollowed []*proof
	for _, kernel := range kernels {
		p := m.prove(kernel)
		effects.Uses[kernel] = p.uses()
		for _, s := range p.entered {
			hidden = append(hidden, s.lostAddresses()...)
			effects.Polled = append(effects.Polled, s.polled...)
		}
		if p.unfollowed || c.Debug {
			effects.Unfollowed = append(effects.Unfollowed, kernel)
			unfollowed = append(unfollowed, p)
		}
	}
	if len(unfollowed) > 0 {
		functions, err = tool.DisassembleOnly(ctx, c, c.indirectTargets(kernels))
		if err != nil {
			return Effects{}, err
		}
		hidden = append(hidden, m.writtenIndirectly(functions, unfollowed)...)
	}
	for _, v := range c.Variables {
		if !v.Constant && slices.Contains(hidden, v.Name) {
			effects.Hidden = append(effects.Hidden, v.Name)
		}
	}
	slices.Sort(effects.Hidden)
	effects.Polled = slices.Compact(slices.Sorted(slices.Values(effects.Polled)))
	return effects, nil
}

// indirectTargets names what an indirect call or a launch by some kernels could run:
// any function that is no kernel, and any kernel whose address they could get.
func (c *Cubin) indirectTargets(kernels []string) []string {
	targets := slices.Clone(c.PointedTo)
	for name := range c.Functions {
		if _, isKernel := slices.BinarySearch(c.Kernels, name); !isKernel {
			targets = append(targets, name)
		}
	}
	relocations := slices.Collect(maps.Values(c.Addresses))
	for _, kernel := range kernels {
		relocations = slices.AppendSeq(relocations, maps.Values(c.Relocations(".text."+kernel)))
	}
	for _, r := range relocations {
		// An address inside a function is where a call returns to.
		if r.Addend == 0 {
			targets = append(targets, r.Symbol)
		}
	}
	return targets
}

// writtenIndirectly names the variables that the targets may write, unless the uses of every caller show that.
func (m *moduleScan) writtenIndirectly(targets []Kernel, callers []*proof) (written []string) {
	for _, function := range targets {
		if slices.ContainsFunc(callers, func(p *proof) bool { return p.entered[function.Name] == nil }) {
			s := m.scan(function)
			written = slices.Concat(written, s.variablesWith(Atomic, Store), s.lostAddresses())
		}
	}
	return written
}

// lostAddresses names the variables whose address a scan cannot follow to its end. Without
// -rdc, a kernel's section also holds the functions that it could call indirectly.
func (s *scan) lostAddresses() []string {
	lost := slices.Concat(s.variablesWith(Escape), s.dropped)
	function := Kernel{Name: s.name, Arch: s.arch}
	var starts []int
	for i, in := range s.steps {
		function.Code = append(function.Code, in.Instruction)
		if !s.reached[i] && !s.fallsThrough(i-1) && !in.is("NOP") && in.destination() != in.Address {
			starts = append(starts, i)
		}
	}
	if len(starts) == 0 {
		return lost
	}
	rest := s.scanFrom(function, starts)
	return slices.Concat(lost, rest.variablesWith(Atomic, Store, Escape), rest.dropped)
}

func (s *scan) variablesWith(accesses ...Access) (names []string) {
	for _, u := range s.uses {
		if slices.Contains(accesses, u.Access) {
			names = append(names, u.Variables...)
		}
	}
	return names
}
