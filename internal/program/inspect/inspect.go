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

	"gpubench/internal/answer/readcost"
	"gpubench/internal/cubin"
	"gpubench/internal/parallel"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
)

// Options say how to inspect. The zero value reads each module's newest machine code.
type Options struct {
	// Arch is the compute capability, as 90 for sm_90, whose code is read and
	// must be there. The code of OtherArchs must only be there.
	Arch       int
	OtherArchs []int
	// Cuobjdump is the tool's path, or is empty for the one that is installed.
	Cuobjdump string
	// Model gives the estimates. Without one, they come from the measurements that gpubench ships.
	Model *readcost.Model
	// FindWrites also sees which variables are written.
	FindWrites bool
}

// Files inspects executables, libraries, objects, fatbins and cubins. If only some
// have device code, as among a build's objects, it returns their report with the error.
func Files(ctx context.Context, paths []string, options Options) (*Report, error) {
	in := &inspection{Options: options, tool: sass.Cuobjdump(options.Cuobjdump),
		Report: &Report{Modules: []Module{}, Symbols: []Symbol{}, Reads: []Read{}, Findings: []finding.Finding{}, Unchecked: []string{}}}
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
		in.addCode(im, code[i])
		in.Writes.Add(code[i].writes)
	}
	return err
}

// moduleCode is what the instructions of one image show.
type moduleCode struct {
	sass.Code
	lines  sass.Lines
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

// read disassembles an image, unless it has nothing to show.
func (in *inspection) read(ctx context.Context, im image) (code moduleCode, err error) {
	var functions []sass.Kernel
	if !im.ptx && (im.MayHaveTables() || in.FindWrites && len(im.Variables) > 0) {
		functions, err = in.tool.Disassemble(ctx, im.Cubin)
		if err != nil {
			return code, err
		}
		code.lines, err = in.tool.Lines(ctx, im.Cubin)
		if err != nil {
			return code, err
		}
		code.Code = im.Study(functions)
	}
	if in.FindWrites {
		code.writes = writesOf(im, code.Writes, functions != nil)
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
	if im.Debug {
		in.skip("%s has a module built with -G, which does not show how a symbol is read. Build it without.", path)
	}
	if im.ptx {
		in.skip("%s has a module with only PTX, which does not show how a symbol is read. Build it with -arch=sm_%d.", path, cmp.Or(in.Arch, im.capability))
	}
	if len(m.Constants) > 0 {
		in.Modules = append(in.Modules, m)
		in.checkLimit(m)
	}
}

// skip notes something that was not checked.
func (in *inspection) skip(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(in.Unchecked, text) {
		in.Unchecked = append(in.Unchecked, text)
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
		return cmp.Or(pair(a, b), slices.Index(kinds, b.Kind)-slices.Index(kinds, a.Kind), cmp.Compare(a.Ratio, b.Ratio))
	})
	in.Reads = slices.CompactFunc(in.Reads, func(a, b Read) bool { return pair(a, b) == 0 })

	slices.SortFunc(in.Findings, func(a, b finding.Finding) int {
		return cmp.Or(slices.Index(ranks, a.ID)-slices.Index(ranks, b.ID), cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Text, b.Text))
	})
	in.Findings = slices.Compact(in.Findings)
}
