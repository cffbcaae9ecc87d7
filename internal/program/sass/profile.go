package sass

import (
	"maps"
	"slices"

	"gpubench/internal/answer/readcost"
)

// sampledWarps are walked, each in another block, to find what the warps of one multiprocessor read between them.
const sampledWarps = rowThreads / warpThreads

// Spot is an instruction of a function.
type Spot struct {
	Function string
	Address  int
}

// Profile is what a kernel does with constant memory when it runs.
type Profile struct {
	// Warps holds the grid's first warp, and others if they read other addresses.
	// Their loads number the Tables. It is empty if the kernel was too long to walk.
	Warps []readcost.Warp
	// Tables has every table that the kernel could read, and Reads those that it does.
	Tables []Table
	Reads  []Reading
	Copies []LocalCopy
}

// Reading is how a kernel reads one table.
type Reading struct {
	Table int
	// Access is the costliest way, and Spot is one read in that way.
	Access Access
	Spot   Spot
	// Walked says that the Warps have its loads.
	Walked bool
	// Open says that a loop with no known bound indexes it. Covered is the span in
	// bytes that such loops move through, which is 0 where data give the index.
	Open    bool
	Covered int
}

// Code is what a module's machine code shows.
type Code struct {
	// Uses and Profiles are by kernel.
	Uses     map[string][]Use
	Profiles map[string]Profile
	// Uncalled lists the functions that read constant memory in code which no kernel is seen to reach.
	Uncalled []string
	Writes   Writes
}

// Study reads the functions of c.
func (c *Cubin) Study(functions []Kernel) Code {
	m := c.scanAll(functions)
	code := Code{Uses: m.kernelUses(), Profiles: map[string]Profile{}, Writes: m.writes(functions)}
	called := map[string]bool{}
	for _, kernel := range c.Kernels {
		for _, name := range m.reachedFrom(kernel) {
			called[name] = true
		}
		if m.scans[kernel] != nil {
			code.Profiles[kernel] = m.program(kernel).profile(kernel)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.scans)) {
		for i, s := range m.scans[name].steps {
			if s.reads(userBank) && (!called[name] || !m.scans[name].reached[i]) {
				code.Uncalled = append(code.Uncalled, name)
				break
			}
		}
	}
	return code
}

func (s step) reads(bank int) bool {
	return slices.ContainsFunc(s.sources, func(o operand) bool { return o.bank == bank })
}

func (p *program) walk(kernel string, at place) *walker {
	w := &walker{program: p, place: at, touched: map[int]bool{}, rows: map[row]rowVisit{}}
	w.run(p.functions[kernel], 0, 0)
	return w
}

func (w *walker) warp() readcost.Warp {
	warp := readcost.Warp{Work: w.work, Spills: w.spills()}
	for _, r := range w.reads {
		warp.Loads = append(warp.Loads, r.Load)
	}
	return warp
}

func (p *program) profile(kernel string) Profile {
	readings := p.readingsInCode(kernel)
	first := p.walk(kernel, place{})
	profile := Profile{Tables: p.tables, Copies: first.localCopies()}
	if first.executed < maxSteps {
		profile.Warps = append(profile.Warps, first.warp())
		first.correct(readings)
	}
	placed := slices.ContainsFunc(first.reads, func(r tableRead) bool { return r.origin != known })
	for n, steps := uint32(1), first.executed; placed && n < sampledWarps && steps < maxSteps; n++ {
		w := p.walk(kernel, place{block: n, warp: n})
		profile.Warps, steps = append(profile.Warps, w.warp()), steps+w.executed
	}
	for _, table := range slices.Sorted(maps.Keys(readings)) {
		profile.Reads = append(profile.Reads, readings[table])
	}
	return profile
}

// readingsInCode returns the costliest read of each table that the code could make.
func (p *program) readingsInCode(kernel string) map[int]Reading {
	readings := map[int]Reading{}
	note := func(table int, access Access, spot Spot) {
		if before, known := readings[table]; !known || access > before.Access {
			readings[table] = Reading{Table: table, Access: access, Spot: spot}
		}
	}
	for _, name := range p.reachedFrom(kernel) {
		f := p.functions[name]
		for _, u := range f.uses {
			if u.Access == Fixed {
				note(p.tableOf(u.Variables), Fixed, Spot{Function: name})
			}
		}
		for _, r := range slices.Concat(f.indexed, f.indexedParams) {
			if index := f.indexes[r.step]; index != nil {
				note(index.table, r.Access, Spot{name, f.steps[r.step].Address})
			}
		}
	}
	return readings
}

// correct replaces what the code could do by what the warp did.
func (w *walker) correct(readings map[int]Reading) {
	byTable := map[int][]tableRead{}
	for _, r := range w.reads {
		byTable[r.Table] = append(byTable[r.Table], r)
	}
	for table, reads := range byTable {
		readings[table] = readingOf(reads)
	}
}

// readingOf sums up a warp's reads of one table.
func readingOf(reads []tableRead) Reading {
	var loads, turns float64
	var looped []int
	open, byData := false, false
	for _, r := range reads {
		loads, turns = loads+r.Times, turns+r.Times*float64(len(r.Addresses))
		if r.indexed() && r.function.looped[r.step] {
			looped = append(looped, r.Addresses[0], r.Addresses[0]+r.Bytes)
			byData = byData || r.origin == random && len(r.Addresses) > 1
		}
		open = open || r.open && r.indexed()
	}
	reading, example := Reading{Table: reads[0].Table, Walked: true, Open: open}, 0
	if open && !byData {
		reading.Covered = slices.Max(looped) - slices.Min(looped)
	}
	if readcost.Diverges(loads, turns) {
		reading.Access, example = PerThread, slices.IndexFunc(reads, func(r tableRead) bool { return len(r.Addresses) > 1 })
	} else if i := slices.IndexFunc(reads, tableRead.indexed); i >= 0 {
		reading.Access, example = Uniform, i
	}
	reading.Spot = reads[example].function.spot(reads[example].step)
	return reading
}

func (r tableRead) indexed() bool { return r.function.indexes[r.step] != nil }

func (f *function) spot(step int) Spot { return Spot{f.name, f.steps[step].Address} }
