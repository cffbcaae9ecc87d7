package inspect

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

var ranks = []finding.ID{finding.DuplicateSymbol, finding.NoImage, finding.OverLimit, finding.NearLimit, finding.LocalCopy, finding.PerThreadIndex, finding.LoopedUniform, finding.SlowRead}

func (in *inspection) warn(id finding.ID, read Read, format string, args ...any) {
	f := finding.New(id, read.Symbol, read.Kernel, fmt.Sprintf(format, args...))
	f.Place = read.Place
	in.Findings = append(in.Findings, f)
}

// checkImages warns of the modules that a GPU cannot load.
func (in *inspection) checkImages(path string, all []module, capability int) {
	// One module's builds can differ in what they define, so a module counts as missing only if all of that is.
	runnable := map[string]bool{}
	var builtFor []arch
	for _, m := range all {
		for _, im := range m {
			for _, name := range im.names() {
				runnable[name] = runnable[name] || im.runsOn(capability)
			}
		}
	}
	var lacking []module
	for _, m := range all {
		if !slices.ContainsFunc(m[0].names(), func(name string) bool { return runnable[name] }) {
			lacking = append(lacking, m)
			for _, im := range m {
				builtFor = append(builtFor, im.arch)
			}
		}
	}
	if capability == 0 || len(lacking) == 0 {
		return
	}
	slices.SortFunc(builtFor, arch.compare)
	var only []string
	for _, a := range slices.Compact(builtFor) {
		only = append(only, a.String())
	}
	what := path
	if len(lacking) < len(all) {
		what = fmt.Sprintf("The module of %s in %s", sass.SourceName(lacking[0][0].names()[0]), path)
		if len(lacking) > 1 {
			what += ", like " + units.Count(len(lacking)-1, "other") + ","
		}
	}
	in.warn(finding.NoImage, Read{}, "%s has no code for sm_%d, only for %s, so its symbol copies and launches fail on that GPU. "+
		"Build it with -gencode arch=compute_%[2]d,code=sm_%[2]d as well.", what, capability, strings.Join(only, ", "))
}
