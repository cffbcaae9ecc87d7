package trace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
)

// judge turns what one process did into findings, with the help of its machine code. Where
// the code cannot answer, it takes the answer that leads to no finding, and says so.
type judge struct {
	*process
	*analysis
	effects map[*module]*sass.Effects
	// failedWrites has a failed copy to each symbol that had one.
	failedWrites map[string]site
}

// maxUnlaunched is the size of the largest module whose kernels are all read, launched or not.
const maxUnlaunched = 256

func (j *judge) run() {
	j.complete()
	j.noteLimits()
	j.checkFailures()
	j.checkSuspicions()
	if !j.incomplete && len(j.unfollowed) == 0 { // or a write may have been missed
		j.checkUnset()
	}
	j.findSlowReads()
}

func (j *judge) noteLimits() {
	for _, what := range j.unfollowed {
		j.skip("The program used %s, whose effect is not known. Races after it, unset symbols and unchanged copies were not checked.", what)
	}
	if len(j.assumed) > 0 && len(j.copies) > 0 {
		j.skip("A program can order its work through %s in ways that no call shows. That was assumed to be a wait, which may hide a race.", strings.Join(j.assumed, " or "))
	}
	for _, cause := range j.unreadable {
		j.skip("A module could not be read, so its kernels were not checked: %s.", cause)
	}
	for _, sentence := range j.limits {
		j.skip("%s", sentence)
	}
}

// accuse adds a finding of wrong results. The culprit is the call to change, and the other is the one that suffers from it.
func (j *judge) accuse(id finding.ID, symbol string, culprit, other party, text string) {
	var kernelName string
	if k := cmp.Or(other.kernel, culprit.kernel); k != nil {
		kernelName = k.name
	}
	f := finding.New(id, symbol, kernelName, text)
	f.Site = j.locate(culprit.site.call, culprit.kernel)
	if other.site.call != 0 {
		f.Other = j.locate(other.site.call, other.kernel)
	}
	j.addFault(f)
}

// launched lists a module's kernels in the order of their first launches.
func (m *module) launched() []*kernel {
	return slices.SortedFunc(maps.Keys(m.launches), func(a, b *kernel) int { return cmp.Compare(m.launches[a].first.at, m.launches[b].first.at) })
}

// effectsOf returns nil if a module's code cannot be read.
func (j *judge) effectsOf(m *module) *sass.Effects {
	if effects, asked := j.effects[m]; asked {
		return effects
	}
	j.effects[m] = nil
	if m.code == nil {
		j.skip("The machine code of a module with variables could not be told from another's, so its kernels were not checked. CUDA_MODULE_LOADING=LAZY avoids that.")
		return nil
	}
	kernels := m.code.kernels
	if len(kernels) > maxUnlaunched {
		kernels = nil
		for _, k := range m.launched() {
			kernels = append(kernels, k.linkerName)
		}
	}
	var effects sass.Effects
	if len(kernels) > 0 {
		var err error
		if effects, err = j.files.effects(m.code.file, kernels); err != nil {
			j.skip("Races, unset symbols and unchanged __device__ variables may have been missed, since the kernels could not be read: %v.", err)
			return nil
		}
	}
	j.effects[m] = &effects
	return &effects
}

// uses returns the ways in which a kernel surely reaches an instance.
func (j *judge) uses(kernel string, in *instance) (found []sass.Use) {
	effects := j.effectsOf(in.module)
	if effects == nil {
		return nil
	}
	if slices.Contains(effects.Unfollowed, kernel) {
		j.skip("%s makes an indirect call or launches a kernel, and what is done there was not checked.", sass.SourceName(kernel))
	}
	for _, u := range effects.Uses[kernel] {
		switch {
		case !slices.Contains(u.Variables, in.linkerName):
		case len(u.Variables) > 1 || u.Access == sass.Escape:
			j.skip("%s may use %s in a way that its machine code does not show, and that use was not checked.", sass.SourceName(kernel), in.name)
		default:
			found = append(found, u)
		}
	}
	return found
}

func isRead(u sass.Use) bool { return u.Access <= sass.Load }

func isWrite(u sass.Use) bool { return u.Access == sass.Atomic || u.Access == sass.Store }

// partOf returns the bytes that a use reaches, if the code shows them.
func partOf(u sass.Use) (span, bool) {
	return span{uint64(u.Offset), uint64(u.Offset + u.Bytes)}, u.Bytes > 0
}

// launchesWith returns the first launch of each kernel that has a kind of use of an instance.
func (j *judge) launchesWith(in *instance, kind func(sass.Use) bool) (runs []run) {
	for _, k := range in.module.launched() {
		if slices.ContainsFunc(j.uses(k.linkerName, in), kind) {
			runs = append(runs, run{k, in.module.launches[k].first})
		}
	}
	return runs
}

// anyKernel reports whether some kernel of the module, launched or not, may have a kind of use of an instance.
func (j *judge) anyKernel(in *instance, kind func(sass.Use) bool) bool {
	effects := j.effectsOf(in.module)
	if effects == nil || slices.Contains(effects.Hidden, in.linkerName) {
		return true
	}
	for _, uses := range effects.Uses {
		if slices.ContainsFunc(uses, func(u sass.Use) bool { return kind(u) && slices.Contains(u.Variables, in.linkerName) }) {
			return true
		}
	}
	return false
}

// onlyHostWrites reports whether no kernel can change an instance, with this input or any other.
func (j *judge) onlyHostWrites(in *instance) bool {
	if in.variable.Constant {
		return true
	}
	return !in.exposed && !in.variable.Managed && !j.anyKernel(in, func(u sass.Use) bool { return u.Access >= sass.Atomic })
}
