package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"gpubench/internal/cubin"
	"gpubench/internal/parallel"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

// Options say how to inspect. The zero value reads each module's newest machine code.
type Options struct {
	// Arch is the compute capability, as 90 for sm_90, whose code is read and
	// must be there. The code of OtherArchs must only be there.
	Arch       int
	OtherArchs []int
	// Cuobjdump is the tool's path, or is empty for the one that is installed.
	Cuobjdump string
	// FindWrites also reads the modules that have only __device__ variables, to see which are written.
	FindWrites bool
}

// Files inspects executables, libraries, objects, fatbins and cubins. If only some
// have device code, as among a build's objects, it returns their report with the error.
func Files(ctx context.Context, paths []string, options Options) (*Report, error) {
	in := &inspection{Options: options, tool: sass.Cuobjdump(options.Cuobjdump),
		Report: &Report{Modules: []Module{}, Symbols: []Symbol{}, Reads: []Read{}, Findings: []finding.Finding{}}}
	if in.tool == "" {
		var err error
		if in.tool, err = sass.FindCuobjdump(); err != nil {
			return nil, err
		}
	}
	var without []string
	for _, path := range paths {
		if err := in.file(ctx, path); errors.Is(err, errNoDeviceCode) {
			without = append(without, path)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	in.finish()
	if len(without) == 0 {
		return in.Report, nil
	}
	err := fmt.Errorf("%s: %w", strings.Join(without, ", "), errNoDeviceCode)
	if len(without) == len(paths) {
		return nil, err
	}
	return in.Report, err
}

type inspection struct {
	Options
	*Report
	tool  sass.Cuobjdump
	archs []arch
}

func (in *inspection) file(ctx context.Context, path string) error {
	dir, err := os.MkdirTemp("", "gpubench-inspect-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is temporary
	images, err := extract(ctx, in.tool, path, dir)
	if err != nil {
		return err
	}
	all := modules(images)
	if len(all) == 0 {
		return noDeviceCode(path)
	}
	chosen := make([]image, len(all))
	for i, m := range all {
		chosen[i] = m.choose(in.Arch)
		for _, im := range m {
			in.archs = append(in.archs, im.arch)
		}
	}
	for _, capability := range append([]int{in.Arch}, in.OtherArchs...) {
		in.checkImages(path, all, capability)
	}
	code, err := in.disassemble(ctx, chosen)
	for i, im := range chosen {
		in.addModule(path, im)
		in.addReads(im, code[i].uses)
		in.Writes.Add(code[i].writes)
	}
	return err
}

// moduleCode is what the instructions of one image show.
type moduleCode struct {
	uses   map[string][]sass.Use
	writes Writes
}

// disassemble reads the images on every core.
func (in *inspection) disassemble(ctx context.Context, images []image) ([]moduleCode, error) {
	code := make([]moduleCode, len(images))
	err := parallel.Loop{Goroutines: runtime.GOMAXPROCS(0)}.Run(len(images), func(i int) (err error) {
		code[i], err = in.read(ctx, images[i])
		return err
	})
	return code, err
}

// read disassembles an image only if it has variables of the kinds that were asked about.
func (in *inspection) read(ctx context.Context, im image) (code moduleCode, err error) {
	var functions []sass.Kernel
	if !im.ptx && len(im.Kernels) > 0 && (im.HasConstants() || in.FindWrites && len(im.Variables) > 0) {
		if functions, err = in.tool.Disassemble(ctx, im.Cubin); err != nil {
			return code, err
		}
		code.uses = im.Uses(functions)
	}
	if in.FindWrites {
		code.writes = writesOf(im, functions)
	}
	return code, nil
}

func (in *inspection) addModule(path string, im image) {
	m := Module{File: path, Architecture: im.String(), ConstantBytes: im.ConstantBytes}
	for _, v := range slices.SortedStableFunc(slices.Values(im.Variables), func(a, b cubin.Variable) int { return b.Bytes - a.Bytes }) {
		s := Symbol{Name: sass.SourceName(v.Name), Space: Global, Bytes: v.Bytes}
		if v.Constant {
			s.Space, m.Constants = Constant, append(m.Constants, s.Name)
		}
		in.Symbols = append(in.Symbols, s)
	}
	if len(m.Constants) == 0 {
		return
	}
	in.Modules = append(in.Modules, m)
	in.checkLimit(m)
	if im.Debug {
		in.note(path + " has a module built with -G, which does not show how a symbol is read. Build it without.")
	}
	if im.ptx {
		in.note(fmt.Sprintf("%s has a module with only PTX, which does not show how a symbol is read. Build it with -arch=sm_%d.", path, cmp.Or(in.Arch, im.capability)))
	}
}

var kinds = []Kind{sass.Fixed: Fixed, sass.Uniform: Uniform, sass.PerThread: PerThread}

func (in *inspection) addReads(im image, uses map[string][]sass.Use) {
	for _, kernel := range im.Kernels {
		for _, u := range uses[kernel] {
			read := Read{Kernel: sass.SourceName(kernel)}
			var v cubin.Variable
			if len(u.Variables) == 1 {
				read.Symbol = sass.SourceName(u.Variables[0])
				if i := slices.IndexFunc(im.Variables, func(v cubin.Variable) bool { return v.Name == u.Variables[0] }); i >= 0 {
					v = im.Variables[i]
				}
			} else {
				for _, name := range u.Variables {
					read.Candidates = append(read.Candidates, sass.SourceName(name))
				}
			}
			if int(u.Access) < len(kinds) {
				read.Kind = kinds[u.Access]
				in.Reads = append(in.Reads, read)
				in.checkRead(read, u, v.Bytes)
			} else if v.Constant {
				in.note(fmt.Sprintf("%s takes the address of %s, and what it reads through that is a global load.", read.Kernel, read.Symbol))
			}
		}
	}
}

func (in *inspection) note(text string) {
	if !slices.Contains(in.Notes, text) {
		in.Notes = append(in.Notes, text)
	}
}

// finish sorts the report, and drops what it has twice.
func (in *inspection) finish() {
	slices.SortFunc(in.archs, arch.compare)
	for _, a := range slices.Compact(in.archs) {
		in.Architectures = append(in.Architectures, a.String())
	}
	slices.SortStableFunc(in.Modules, func(a, b Module) int { return b.ConstantBytes - a.ConstantBytes })
	slices.SortFunc(in.Symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Space, b.Space), b.Bytes-a.Bytes, cmp.Compare(a.Name, b.Name))
	})
	in.Symbols = slices.Compact(in.Symbols)

	pair := func(a, b Read) int {
		return cmp.Or(cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Symbol, b.Symbol), slices.Compare(a.Candidates, b.Candidates))
	}
	slices.SortFunc(in.Reads, func(a, b Read) int {
		return cmp.Or(pair(a, b), slices.Index(kinds, b.Kind)-slices.Index(kinds, a.Kind))
	})
	in.Reads = slices.CompactFunc(in.Reads, func(a, b Read) bool { return pair(a, b) == 0 })

	slices.SortFunc(in.Findings, func(a, b finding.Finding) int {
		return cmp.Or(slices.Index(ranks, a.ID)-slices.Index(ranks, b.ID), cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Text, b.Text))
	})
	in.Findings = slices.Compact(in.Findings)
}

// which words the symbol of a read.
func (r Read) which() string {
	const maxShown = 3
	switch {
	case r.Symbol != "":
		return r.Symbol
	case len(r.Candidates) == 0:
		return "a symbol that the code does not show"
	case len(r.Candidates) > maxShown:
		return "one of " + strings.Join(r.Candidates[:maxShown], ", ") + " and " + units.Count(len(r.Candidates)-maxShown, "other")
	}
	return "one of " + strings.Join(r.Candidates, ", ")
}
