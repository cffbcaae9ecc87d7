package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

// Several copies of a variable are harmless where each file sets its own, or where none is
// ever set. They are a fault where the code shows that one file counts on another's copy.

// maxScalarBytes bounds a pointer or a number, as against an array.
const maxScalarBytes = 8

// checkDuplicates looks at the files of one program.
func (in *inspection) checkDuplicates(ctx context.Context, program []*input) error {
	var unsure []string
	for _, copies := range twins(program) {
		if !worthReading(copies) {
			continue
		}
		if err := in.findUses(ctx, copies); err != nil {
			return err
		}
		if !in.reportDuplicate(copies) && inDoubt(copies) {
			unsure = append(unsure, sass.SourceName(copies[0].Name))
		}
	}
	if len(unsure) > 0 {
		in.skip("The program of %s has several copies of %s, and its code does not show whether each one that is read is also set. "+
			"It never does if it is stripped, built with -G or for another host than x86-64. `gpubench trace` sees it in a run.",
			program[0].path, listed(unsure, "other"))
	}
	return nil
}

// worthReading spares the disassembly of modules that share only tables, or the empty objects of a C++ library.
func worthReading(copies []*variableCopy) bool {
	if slices.ContainsFunc(copies, (*variableCopy).named) {
		return true
	}
	return copies[0].Bytes > 1 && slices.ContainsFunc(copies, func(c *variableCopy) bool {
		return !c.Initialised || !c.Constant && c.unnamed() && !c.shadow.readOnly
	})
}

// reportDuplicate reports whether the copies are shown to be a fault.
func (in *inspection) reportDuplicate(copies []*variableCopy) bool {
	for _, stranded := range copies {
		for _, other := range copies {
			kernel, fault := faultOf(stranded, other)
			if other == stranded || fault == "" {
				continue
			}
			// A library that is named beside its program is checked twice.
			if key := (definition{stranded.file, stranded.module, stranded.Name}); !in.blamed[key] {
				in.blamed[key] = true
				in.warnDuplicate(copies, sass.SourceName(kernel), fault)
			}
			return true
		}
	}
	return false
}

// definition identifies a variableCopy.
type definition struct {
	file   *input
	module int
	name   string
}

// faultOf says how a copy that the host cannot reach misses what happens to another, and
// which kernel suffers. The fault is empty if the code shows none.
func faultOf(c, other *variableCopy) (kernel, fault string) {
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
	case other.writer != "":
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

// inDoubt reports whether some copy may be read and never set, while another may be set.
func inDoubt(copies []*variableCopy) bool {
	return slices.ContainsFunc(copies, func(c *variableCopy) bool {
		maybeStranded := (c.reader != "" || c.opaque) && c.writer == "" && !c.named()
		return maybeStranded && slices.ContainsFunc(copies, func(other *variableCopy) bool {
			maybeSet := !other.unnamed() || other.Initialised || other.mayWrite
			return other != c && (other.named() || maybeSet && !c.Initialised)
		})
	})
}

func (in *inspection) warnDuplicate(copies []*variableCopy, kernel, fault string) {
	name := sass.SourceName(copies[0].Name)
	fix := "Keep one definition, not static, declare it extern in the other files, and build them all with -rdc=true."
	if slices.ContainsFunc(copies, func(c *variableCopy) bool { return c.file != copies[0].file && !c.file.host.object }) {
		fix = "Device symbols never link across shared libraries, even with -rdc=true. Keep one definition and pass its address " +
			"from cudaGetSymbolAddress, or have each library set its own, or link them statically with -rdc=true."
	}
	read := Read{Symbol: name, Kernel: kernel}
	if i := slices.IndexFunc(in.Reads, func(r Read) bool { return r.Symbol == name && r.Kernel == kernel }); i >= 0 {
		read = in.Reads[i]
	}
	in.warn(finding.DuplicateSymbol, read, "%s is %d separate variables, one for each file that defines it. %s %s", name, len(copies), fault, fix)
}

// where names the file that defines the copy.
func (c *variableCopy) where() string {
	file := c.file.fileOf(c.image())
	switch {
	case c.file.host.object:
		return file
	case c.shadow != nil && c.shadow.unit != nil:
		return c.shadow.unit.source + " of " + file
	}
	return "a file of " + file
}

// listed joins the first few of some items, and counts the rest with a noun.
func listed(items []string, noun string) string {
	const maxShown = 5
	if len(items) > maxShown {
		items = append(items[:maxShown:maxShown], units.Count(len(items)-maxShown, noun))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
