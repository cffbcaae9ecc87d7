package inspect

import (
	"cmp"
	"context"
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
	"gpubench/internal/text/prose"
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
	// FindWrites also sees which variables are written, and what uses each.
	FindWrites bool
	// SkipCode disassembles nothing, and so gives only the modules and the symbols.
	SkipCode bool
	// Libraries also compares a program's variables with those of the shared libraries that it links.
	Libraries bool
	// Kernels has the linker's names of the only kernels to read, or is empty for all. With
	// any, what takes a whole program is left out: duplicates, the limit, and unread code.
	Kernels []string
}

// Files inspects executables, libraries, objects, fatbins, cubins and PTX. An object with no device
// code is passed over among files that have some. For any other such file it returns their report with the error.
func Files(ctx context.Context, paths []string, options Options) (*Report, error) {
	in := &inspection{Options: options, tool: sass.Cuobjdump(options.Cuobjdump), blamed: map[definition]bool{},
		Report: &Report{Modules: []Module{}, Symbols: []Symbol{}, Reads: []Read{}, Findings: []finding.Finding{}, Unchecked: []string{},
			Variables: map[string]Variable{}}}
	var err error
	if in.tool == "" {
		if in.tool, err = sass.FindCuobjdump(); err != nil {
			return nil, err
		}
	}
	if in.scratch, err = os.MkdirTemp("", "gpubench-inspect-"); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(in.scratch) }() // it is temporary
	for _, path := range paths {
		if _, err := in.open(ctx, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	named := slices.Clone(in.opened)
	without, err := in.check(ctx, named)
	if err != nil {
		return nil, err
	}
	in.finish()
	if len(in.reported) == 0 && len(named) > 0 {
		return nil, nothingIn(named)
	}
	return in.Report, nothingIn(without)
}

// nothingIn returns the error for some files in which no device code was found, or nil for none.
func nothingIn(files []*input) error {
	var paths []string
	for _, file := range files {
		if len(file.missing) > 0 {
			return fmt.Errorf("%s has no device code of its own, and what it links was not found and so was not checked: "+
				"name %s too, or add the folder to LD_LIBRARY_PATH", file.path, prose.Some(file.missing, maxListed))
		}
		paths = append(paths, file.path)
	}
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", strings.Join(paths, ", "), errNoDeviceCode)
}

type inspection struct {
	Options
	*Report
	tool  sass.Cuobjdump
	archs []arch
	// scratch is a folder for the images of the files that are opened.
	scratch string
	opened  []*input
	// reported lists the files whose modules are in the report.
	reported []*input
	// blamed has the copies of variables that have a finding.
	blamed map[definition]bool
}

// check reports on the files that were named, and returns those that should have device code and have none.
func (in *inspection) check(ctx context.Context, named []*input) (without []*input, err error) {
	// The objects are taken to be one program's. Any other file is a program, with its libraries.
	programs := [][]*input{nil}
	for _, file := range named {
		var libraries []*input
		if in.Libraries && len(in.Kernels) == 0 {
			if libraries, err = in.libraries(ctx, file, named); err != nil {
				return nil, err
			}
		}
		shown := []*input{file}
		if len(file.modules) == 0 {
			shown = libraries
		}
		if len(shown) == 0 && !file.addsNothing() {
			without = append(without, file)
		}
		if file.addsNothing() && slices.ContainsFunc(file.images, func(im image) bool { return len(im.Functions) > 0 }) {
			in.skip("%s has only __device__ functions, whose reads show once they are linked to a kernel. Inspect the linked program.", file.path)
		}
		if err := in.report(ctx, shown); err != nil {
			return nil, err
		}
		if file.host.object {
			programs[0] = append(programs[0], file)
		} else {
			programs = append(programs, append([]*input{file}, libraries...))
		}
	}
	if len(in.Kernels) > 0 || in.SkipCode {
		return without, nil
	}
	in.checkLinkedLimit(named)
	for _, program := range programs {
		if err := in.checkDuplicates(ctx, program); err != nil {
			return nil, fmt.Errorf("%s: %w", program[0].path, err)
		}
	}
	return without, nil
}

// report adds the modules of some files, and what their kernels read.
func (in *inspection) report(ctx context.Context, files []*input) error {
	for _, file := range files {
		if slices.Contains(in.reported, file) {
			continue
		}
		in.reported = append(in.reported, file)
		for _, im := range slices.Concat(file.modules...) {
			in.archs = append(in.archs, im.arch)
		}
		for _, capability := range append([]int{in.Arch}, in.OtherArchs...) {
			in.checkImages(file.path, file.modules, capability)
		}
		if err := in.disassemble(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
		for i, im := range file.chosen {
			in.addModule(file.path, im)
			in.addCode(in.narrow(im), file.code[i])
			in.Writes.Add(file.code[i].writes)
		}
		if in.FindWrites {
			in.addVariables(file)
		}
	}
	return nil
}

// moduleCode is what the instructions of one image show.
type moduleCode struct {
	sass.Code
	// studied says that it was disassembled.
	studied bool
	// effects is nil until a check needs it.
	effects *sass.Effects
	lines   sass.Lines
	writes  Writes
}

// disassemble reads a file's images on every core.
func (in *inspection) disassemble(ctx context.Context, file *input) error {
	return parallel.Loop{Goroutines: runtime.GOMAXPROCS(0)}.Run(len(file.chosen), func(i int) (err error) {
		file.code[i], err = in.read(ctx, in.narrow(file.chosen[i]))
		return err
	})
}

// read disassembles an image, unless it has nothing to show.
func (in *inspection) read(ctx context.Context, im image) (code moduleCode, err error) {
	var functions []sass.Kernel
	wanted := !in.SkipCode && (len(in.Kernels) == 0 || len(im.Kernels) > 0)
	if wanted && !im.ptx && (im.MayHaveTables() || in.FindWrites && len(im.Variables) > 0) {
		functions, err = in.functions(ctx, im)
		if err != nil {
			return code, err
		}
		code.lines, err = in.tool.Lines(ctx, im.Cubin)
		if err != nil {
			return code, err
		}
		code.Code, code.studied = im.Study(functions), true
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
	digest := ""
	if !im.ptx {
		digest = im.Digest()
	}
	in.Digests = append(in.Digests, digest)
	if im.Debug {
		in.skip("%s has a module built with -G, which does not show how a symbol is read. Build it without.", path)
	}
	if im.lto {
		in.skip("%s was built for link-time optimisation, and has no machine code until it is linked. Inspect the linked program.", path)
	} else if im.ptx {
		in.skip("%s has a module with only PTX, which does not show how a symbol is read. Build it with -arch=sm_%d.", path, cmp.Or(in.Arch, im.capability))
	}
	if len(m.Constants) > 0 {
		in.Modules = append(in.Modules, m)
	}
	if len(m.Constants) > 0 && len(in.Kernels) == 0 {
		in.checkLimit(m, im)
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
