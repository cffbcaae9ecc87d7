package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/stat"
)

const (
	// Up to maxAlone symbols get a build each. More start in at most maxGroups
	// groups, and a group is split into at most maxParts.
	maxAlone  = 6
	maxGroups = 8
	maxParts  = 4
)

// candidate is a variable of the built program.
type candidate struct {
	source.Symbol
	// compiled holds its names in the program: several for a template.
	compiled []string
	bytes    int
	// reads is how kernels read it while it is constant.
	reads []inspect.Read
	// asked says that the user named it.
	asked bool
	// skipped says why it is not tried. Otherwise tried is the smallest build that moves it.
	skipped string
	tried   *build
}

func (c *candidate) to() inspect.Space {
	if c.Space == inspect.Constant {
		return inspect.Global
	}
	return inspect.Constant
}

// label is its name as inspect and trace have it.
func (c *candidate) label() string {
	if len(c.compiled) == 1 {
		return c.compiled[0]
	}
	return c.Name
}

func (c *candidate) learnReads(code *inspect.Report) {
	c.reads = slices.DeleteFunc(slices.Clone(code.Reads), func(r inspect.Read) bool {
		return !slices.ContainsFunc(c.compiled, func(name string) bool { return r.Symbol == name || slices.Contains(r.Candidates, name) })
	})
}

// mayGain reports whether its reads suggest that global memory could be faster.
func (c *candidate) mayGain() bool {
	return slices.ContainsFunc(c.reads, func(r inspect.Read) bool { return r.Kind != inspect.Fixed || r.Advice == readcost.Global })
}

// names reports whether word is name, with or without its outer namespaces.
func names(word, name string) bool {
	return strings.HasSuffix("::"+source.Bare(name), "::"+source.Bare(strings.TrimSpace(word)))
}

func (t *tuner) checkSymbols() error {
	var known []string
	for _, s := range t.project.Symbols() {
		known = append(known, s.Name)
	}
	for _, word := range t.Symbols {
		if !slices.ContainsFunc(known, func(name string) bool { return names(word, name) || names(name, word) }) {
			return fmt.Errorf("--symbol %s: the source declares no such symbol; it has %s", word, cmp.Or(list(known, 30), "none"))
		}
	}
	return nil
}

// dropNamesakes forgets the files of other programs that declare symbols with the same names as the original's.
func (t *tuner) dropNamesakes(ctx context.Context) error {
	var shared []source.Symbol
	declared := t.project.Symbols()
	for _, compiled := range t.original.code.Symbols {
		if s, found := source.Match(declared, compiled); found && t.project.HasNamesakes(s) {
			shared = append(shared, s)
		}
	}
	if len(shared) == 0 {
		return nil
	}
	t.say("Building it again, to see which of the files that define %s are the program's", shared[0].Name)
	b := t.newBuild("a build that marks the files which define " + shared[0].Name)
	b.changes = t.project.Mark(shared)
	if err := t.makeAndInspect(ctx, b, false); err != nil {
		b.drop(err)
		return b.err()
	}
	t.project.KeepMarked(shared, b.code.Symbols)
	return nil
}

// chooseCandidates matches the original's variables to their declarations.
func (t *tuner) chooseCandidates() error {
	declared, code := t.project.Symbols(), t.original.code
	for _, compiled := range code.Symbols {
		asked := slices.ContainsFunc(t.Symbols, func(word string) bool { return names(word, compiled.Name) })
		s, found := source.Match(declared, compiled)
		if len(t.Symbols) > 0 && !asked || !found && (compiled.Space == inspect.Global || strings.HasPrefix(compiled.Name, "__")) {
			continue
		}
		c := &candidate{Symbol: s}
		if i := slices.IndexFunc(t.candidates, func(o *candidate) bool { return found && o.Symbol == s }); i >= 0 {
			c = t.candidates[i]
		} else {
			t.candidates = append(t.candidates, c)
		}
		if !slices.Contains(c.compiled, compiled.Name) {
			c.compiled, c.bytes = append(c.compiled, compiled.Name), c.bytes+compiled.Bytes
		}
		c.learnReads(code)
		c.asked = c.asked || asked
		switch {
		case !found:
			c.Name, c.Space = compiled.Name, compiled.Space
			c.skipped = "a macro or a library declares it, so it cannot be edited: try it with --variant"
		case c.Space == inspect.Global:
			c.skipped = t.unfit(c)
		}
	}
	slices.SortStableFunc(t.candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	return t.checkCandidates()
}

func (t *tuner) checkCandidates() error {
	const why = ": the compiler drops what is unused or folded in, and an #if may leave it out"
	for _, word := range t.Symbols {
		if !slices.ContainsFunc(t.original.code.Symbols, func(s inspect.Symbol) bool { return names(word, s.Name) }) {
			return fmt.Errorf("--symbol %s is not in the built program%s", word, why)
		}
	}
	if len(t.Variants) > 0 || slices.ContainsFunc(t.candidates, func(c *candidate) bool { return c.skipped == "" }) {
		return nil
	}
	if len(t.candidates) == 0 {
		return errors.New("the built program holds no __constant__ symbol or __device__ table of the source" + why)
	}
	var reasons []string
	for _, c := range t.candidates {
		reasons = append(reasons, c.label()+" ("+c.skipped+")")
	}
	return errors.New("no symbol can be moved: " + list(reasons, 5))
}

// firstGroups divides the symbols into the first builds. With many, those that
// go the same way and that the same kernels read at fixed offsets share one.
func firstGroups(all []*candidate) [][]*candidate {
	all = slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.skipped != "" })
	if len(all) <= maxAlone {
		return split(all, maxAlone)
	}
	var groups [][]*candidate
	for _, c := range all {
		i := slices.IndexFunc(groups, func(g []*candidate) bool {
			return !c.mayGain() && c.Space == g[0].Space &&
				slices.EqualFunc(c.reads, g[0].reads, func(a, b inspect.Read) bool { return a.Kernel == b.Kernel && a.Kind == b.Kind })
		})
		if i < 0 {
			groups = append(groups, []*candidate{c})
		} else {
			groups[i] = append(groups[i], c)
		}
	}
	var merged [][]*candidate
	for _, some := range split(groups, maxGroups) {
		merged = append(merged, slices.Concat(some...))
	}
	return merged
}

// split cuts items into at most n runs of about one length.
func split[T any](items []T, n int) [][]T {
	n = min(n, len(items))
	runs := make([][]T, n)
	for i := range runs {
		runs[i] = items[i*len(items)/n : (i+1)*len(items)/n]
	}
	return runs
}

// parts returns the groups to try after a group, or none if its verdict holds
// for each member. A read at a fixed offset costs no load, so moving it cannot
// hide a gain behind another's loss, as moving any other can.
func (b *build) parts() [][]*candidate {
	if len(b.moves) < 2 {
		return nil
	}
	some := func(v stat.Verdict) bool {
		return slices.ContainsFunc(b.kernels, func(k KernelEffect) bool { return k.Verdict == v })
	}
	mayHide := slices.ContainsFunc(b.moves, func(c *candidate) bool { return c.mayGain() || c.Space == inspect.Global })
	if b.timed() && !some(stat.Faster) && !gains(b.total, b.kernels) && (!mayHide || !some(stat.Slower)) {
		return nil
	}
	return split(b.moves, maxParts)
}

func (t *tuner) newMove(group []*candidate) *build {
	b := t.newBuild(moveName(group))
	b.moves = group
	for _, c := range group {
		c.tried = b
	}
	return b
}

// moveName is "a, b to global; c to constant".
func moveName(group []*candidate) string {
	var parts []string
	for _, to := range []inspect.Space{inspect.Global, inspect.Constant} {
		var labels []string
		for _, c := range group {
			if c.to() == to {
				labels = append(labels, c.label())
			}
		}
		if len(labels) > 0 {
			parts = append(parts, list(labels, 4)+" to "+string(to))
		}
	}
	return strings.Join(parts, "; ")
}

// list joins the first few of items, and counts the rest.
func list(items []string, maxShown int) string {
	if len(items) > maxShown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxShown-1], ", "), len(items)-maxShown+1)
	}
	return strings.Join(items, ", ")
}
