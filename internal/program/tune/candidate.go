package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/prose"
)

// candidate is a variable of the built program, or a parameter that a kernel copies to local memory.
type candidate struct {
	source.Symbol
	inspect.Variable
	// compiled holds its names in the program: several for a template.
	compiled []string
	bytes    int
	// parameter counts from 1, and is 0 for a variable.
	parameter int
	// reads is how kernels read it while it is constant, and copied says that it leads one to use local memory.
	reads  []inspect.Read
	copied bool
	// bound says that the source may bind a reference to an entry.
	bound bool
	// addressDoubt says why no build can show that kernels only read a __device__ table, or is empty.
	addressDoubt string
	// asked says that the user named it.
	asked bool

	// untried is the advice if no edit of it is tried, and why gives the cause.
	untried Advice
	why     string
	// builds each try one edit of it, from the simplest.
	builds   []*build
	declined []declinedEdits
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

// buildOf returns the build that tries one of some edits, or nil.
func (c *candidate) buildOf(edits ...Edit) *build {
	if i := slices.IndexFunc(c.builds, func(b *build) bool { return slices.Contains(edits, b.trials[0].to) }); i >= 0 {
		return c.builds[i]
	}
	return nil
}

func (c *candidate) skip(advice Advice, why string) { c.untried, c.why = advice, why }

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
			return fmt.Errorf("--symbol %s: the source declares no such symbol; it has %s", word, cmp.Or(prose.Some(known, 30), "none"))
		}
	}
	return nil
}

// dropNamesakes forgets the files of other programs that declare symbols with the same names as the original's.
func (t *tuner) dropNamesakes(ctx context.Context) error {
	var shared source.Mark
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
	if err := t.edit(b, shared); err != nil {
		return err
	}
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
		c.Variable, c.asked = c.Join(code.Variables[compiled.Name]), c.asked || asked
		c.copied = c.copied || slices.ContainsFunc(code.Findings, func(f finding.Finding) bool { return f.ID == finding.LocalCopy && f.Symbol == compiled.Name })
		c.learnReads(code)
		if !found {
			c.Name, c.Space = compiled.Name, compiled.Space
			c.skip(Skipped, "a macro or a library declares it, so it cannot be edited: try it with --variant")
		}
	}
	slices.SortStableFunc(t.candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
	})
	t.addParameters()
	return t.checkCandidates()
}

// addParameters takes those of the program's own kernels.
func (t *tuner) addParameters() {
	for _, f := range t.original.code.Findings {
		number := inspect.ParameterNumber(f.Symbol)
		if f.ID != finding.LocalCopy || number == 0 || len(t.Symbols) > 0 {
			continue
		}
		s, found := t.project.Kernel(f.Kernel)
		s.Name = f.Symbol + " of " + s.Name
		if i := slices.IndexFunc(t.candidates, func(c *candidate) bool { return c.Symbol == s }); i >= 0 {
			t.candidates[i].Users = append(t.candidates[i].Users, f.Kernel)
		} else if found {
			t.candidates = append(t.candidates, &candidate{Symbol: s, Variable: inspect.Variable{Users: []string{f.Kernel}}, parameter: number, copied: true})
		}
	}
}

func (t *tuner) checkCandidates() error {
	const why = ": the compiler drops what is unused or folded in, and an #if may leave it out"
	for _, word := range t.Symbols {
		if !slices.ContainsFunc(t.original.code.Symbols, func(s inspect.Symbol) bool { return names(word, s.Name) }) {
			return fmt.Errorf("--symbol %s is not in the built program%s", word, why)
		}
	}
	var reasons []string
	for _, c := range t.candidates {
		if c.Space == inspect.Global {
			c.addressDoubt = t.addressDoubt(c)
		}
		if cause := t.unfit(c); c.untried == "" && cause != "" {
			c.skip(Skipped, cause)
		}
		if c.untried == Skipped {
			reasons = append(reasons, c.label()+" ("+c.why+")")
		}
	}
	switch {
	case len(t.Variants) > 0 || len(reasons) < len(t.candidates):
		return nil
	case len(t.candidates) == 0:
		return errors.New("the built program holds no __constant__ symbol or __device__ table of the source, and copies no parameter to local memory" + why)
	}
	return errors.New("no symbol can be moved: " + prose.Some(reasons, 5))
}
