package source

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/inspect"
)

// A folder may hold several programs, whose symbols have the same names. To
// learn which files one of them is made from, it is built with a mark in each.

// HasNamesakes reports whether several files define s.
func (p *Project) HasNamesakes(s Symbol) bool {
	var files []*File
	for _, d := range p.declarationsOf(s) {
		if !p.says(d, "extern") && !slices.Contains(files, d.file) {
			files = append(files, d.file)
		}
	}
	return len(files) > 1
}

func mark(declaration int) string { return fmt.Sprintf("gpubench_mark_%d_", declaration) }

// Mark puts a variable of its own after each declaration of some symbols.
type Mark []Symbol

func (m Mark) splices(p *Project) (splices []splice, _ error) {
	for _, d := range p.marked(m) {
		text := " static __device__ __attribute__((used)) int " + mark(slices.Index(p.declarations, d)) + ";"
		splices = append(splices, d.file.insert(d.end, text))
	}
	return splices, nil
}

func (p *Project) marked(symbols []Symbol) []*declaration {
	var marked []*declaration
	for _, s := range symbols {
		for _, d := range p.declarationsOf(s) {
			if !slices.Contains(marked, d) {
				marked = append(marked, d)
			}
		}
	}
	return marked
}

// KeepMarked forgets the files of which a build with a Mark holds no mark.
func (p *Project) KeepMarked(symbols []Symbol, built []inspect.Symbol) {
	used := map[*File]bool{}
	for _, d := range p.marked(symbols) {
		name := mark(slices.Index(p.declarations, d))
		used[d.file] = used[d.file] || slices.ContainsFunc(built, func(s inspect.Symbol) bool { return strings.Contains(s.Name, name) })
	}
	unused := func(f *File) bool {
		found, marked := used[f]
		return marked && !found
	}
	p.declarations = slices.DeleteFunc(p.declarations, func(d *declaration) bool { return unused(d.file) })
	p.files = slices.DeleteFunc(p.files, unused)
}
