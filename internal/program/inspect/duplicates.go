package inspect

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/prose"
)

// Several copies of a variable are harmless where each file sets its own, or where none is
// ever set. They are a fault where the code shows that one file counts on another's copy.

// maxScalarBytes bounds a pointer or a number, as against an array.
const maxScalarBytes = 8

// checkDuplicates looks at the files of one program.
func (in *inspection) checkDuplicates(ctx context.Context, program []*input) error {
	host := sync.OnceValue(func() *launches { return readLaunches(program) })
	unsure := map[string][]string{}
	for _, copies := range twins(program) {
		if !worthReading(copies) {
			continue
		}
		if err := in.findUses(ctx, copies, host); err != nil {
			return err
		}
		f, doubt := judge(copies)
		if f.copy != nil {
			if err := in.warnDuplicate(ctx, copies, f); err != nil {
				return err
			}
		} else if doubt != "" {
			unsure[doubt] = append(unsure[doubt], sass.SourceName(copies[0].Name))
		}
	}
	for _, doubt := range slices.Sorted(maps.Keys(unsure)) {
		in.skip("The program of %s has several copies of %s, and it is not known whether each one that is read is also set, because %s. "+
			"`gpubench trace` sees it in a run.", program[0].path, prose.Some(unsure[doubt], maxListed), doubt)
	}
	return nil
}

// worthReading spares the disassembly of modules that share only tables, or the empty objects of a C++ library.
func worthReading(copies []*variableCopy) bool {
	if slices.ContainsFunc(copies, (*variableCopy).named) {
		return true
	}
	return (copies[0].Bytes > 1 || copies[0].Constant) && slices.ContainsFunc(copies, func(c *variableCopy) bool {
		return !c.Initialised || c.shadow == nil || !c.Constant && !c.shadow.readOnly
	})
}

// fault is a kernel that uses a copy which misses what happens to another.
type fault struct {
	copy         *variableCopy
	kernel, text string
}

// judge returns the fault that the copies are shown to be, or else why they may be one, or else neither.
func judge(copies []*variableCopy) (_ fault, doubt string) {
	for _, c := range copies {
		for _, other := range copies {
			if other == c {
				continue
			}
			switch kernel, text := faultOf(c, other); {
			case text == "":
				doubt = cmp.Or(doubt, doubtOf(c, other))
			case slices.Contains(c.launched, kernel):
				return fault{c, kernel, text}, ""
			default:
				doubt = "no host code is seen to launch a kernel that would get the wrong one"
			}
		}
	}
	return fault{}, doubt
}

// definition identifies a variableCopy.
type definition struct {
	file   *input
	module int
	name   string
}

// faultOf says how a copy that the host cannot reach misses what happens to another, and
// which kernel suffers. The text is empty if the code shows none.
func faultOf(c, other *variableCopy) (kernel, text string) {
	if !c.unnamed() || c.shadow.readOnly {
		return "", ""
	}
	if c.writer != "" && other.named() && !other.mayRead && !other.mayWrite {
		return c.writer, fmt.Sprintf("%s writes the one in %s, which no host code names. The host uses the one in %s, which no kernel does.",
			sass.SourceName(c.writer), c.where(), other.where())
	}
	if c.reader == "" || c.mayWrite {
		return "", ""
	}
	var cause string
	switch {
	case slices.Contains(other.launched, other.writer):
		cause = sass.SourceName(other.writer) + " writes"
	case c.Initialised:
		return "", "" // the host may only read the other, or take its address
	case other.named():
		cause = "The host uses"
	case other.Initialised && c.Bytes > maxScalarBytes: // a scalar may well be meant to start as zero
		cause = "The initialiser is on"
	default:
		return "", ""
	}
	return c.reader, fmt.Sprintf("%s reads the one in %s, which nothing sets. %s the one in %s.", sass.SourceName(c.reader), c.where(), cause, other.where())
}

// doubtOf says why a copy may be read and never set while another is set, or is empty if it cannot.
func doubtOf(c, other *variableCopy) string {
	maybeSet := !other.unnamed() || (other.Initialised || other.mayWrite) && !c.Initialised
	switch {
	case c.reader == "" && !c.opaque || c.writer != "" || !maybeSet:
		return ""
	case c.named():
		// Each has the code that sets it, but the program may call only one.
		if c.file != other.file && !c.file.host.object && other.named() && c.source() == other.source() {
			return "the same source file is linked into both " + c.file.path + " and " + other.file.path
		}
		return ""
	}
	return cmp.Or(c.obstacle(), other.obstacle(), "the code does not show whether the kernel that reads one counts on what happens to another")
}

// obstacle says what hides the uses of a copy, or is empty.
func (c *variableCopy) obstacle() string {
	switch path, host := c.file.path, c.file.host; {
	case c.opaque:
		return path + " has " + c.image().hiddenBy()
	case c.shadow != nil:
		return ""
	case host.machine != elf.EM_X86_64:
		return path + " has no x86-64 host code"
	case !host.hasSymbols:
		return path + " is stripped"
	}
	return "the host code of " + c.file.path + " does not show which copy it uses"
}

func (in *inspection) warnDuplicate(ctx context.Context, copies []*variableCopy, f fault) error {
	// A library that is named beside its program is checked twice.
	key := definition{f.copy.file, f.copy.module, f.copy.Name}
	if in.blamed[key] {
		return nil
	}
	in.blamed[key] = true
	name := sass.SourceName(copies[0].Name)
	fix := "Keep one definition, not static, declare it extern in the other files, and build them all with -rdc=true."
	if slices.ContainsFunc(copies, func(c *variableCopy) bool { return c.file != copies[0].file && !c.file.host.object }) {
		fix = "Device symbols never link across shared libraries, even with -rdc=true. Keep one definition and pass its address " +
			"from cudaGetSymbolAddress, or have each library set its own, or link them statically with -rdc=true."
	}
	lines, err := in.tool.Lines(ctx, f.copy.image().Cubin)
	if err != nil {
		return err
	}
	// The place is that of the read where it is known, and else the start of the kernel.
	k := kernelCode{sass.SourceName(f.kernel), f.copy.file.code[f.copy.module].Profiles[f.kernel], lines}
	read := Read{Symbol: name, Kernel: k.name, Place: lines[sass.Spot{Function: f.kernel}]}
	for _, reading := range k.Reads {
		if r := k.read(reading.Table, reading.Spot); r.Symbol == name && r.File != "" {
			read = r
		}
	}
	in.warn(finding.DuplicateSymbol, read, "%s is %d separate variables, one for each file that defines it. %s %s", name, len(copies), f.text, fix)
	return nil
}

// source names the source file that has the copy to itself, or is empty.
func (c *variableCopy) source() string { return cmp.Or(c.unit(), &hostUnit{}).source }

// where names the file that defines the copy.
func (c *variableCopy) where() string {
	file := c.file.fileOf(c.image())
	switch {
	case c.file.host.object:
		return file
	case c.source() != "":
		return c.source() + " of " + file
	}
	return "a file of " + file
}
