package trace

// Zero is a legal default, and so is an initialiser. A read of bytes that nothing
// wrote is a finding only with a second sign that the program meant to write them.

import (
	"fmt"
	"path/filepath"
	"slices"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

func (j *judge) checkUnset() {
	twins := map[string][]*instance{}
	for in := range j.allInstances() {
		twins[in.name] = append(twins[in.name], in)
	}
	for in := range j.allInstances() {
		others := slices.DeleteFunc(slices.Clone(twins[in.name]), func(twin *instance) bool { return twin == in || twin.bytes != in.bytes })
		switch {
		case len(in.module.launches) == 0 && in.firstRead.at == 0:
		case in.variable.Managed:
			j.skip("%s is __managed__. The host reads and writes it with no call, so it was not checked.", in.name)
		case j.checkContexts(in, others):
		case len(in.set) > 0:
			j.checkShortCopy(in)
		case j.checkTwins(in, others):
		case j.checkShadow(in):
		default:
			j.checkFailedWrite(in)
			j.noteKernelsWrites(in, others)
		}
	}
}

// firstReader returns the first kernel or copy that got an instance's initial value, among the launches that count.
func (j *judge) firstReader(in *instance, counts func(run) bool) (party, bool) {
	readers := slices.DeleteFunc(j.launchesWith(in, isRead), func(r run) bool { return !counts(r) })
	if len(readers) == 0 {
		return party{}, false
	}
	return readers[0].party(), j.keptInitialValue(in)
}

func everyLaunch(run) bool { return true }

// keptInitialValue reports whether no kernel can have written an instance.
func (j *judge) keptInitialValue(in *instance) bool {
	if len(in.module.launches) == 0 || j.onlyHostWrites(in) {
		return true
	}
	j.skip("Kernels may write %s, so it was not checked for being read before it is set.", in.name)
	return false
}

func (in *instance) firstCopy() party { return party{instance: in, site: in.firstWrite.site} }

func (in *instance) firstReadBack() party { return party{instance: in, site: in.firstRead.site} }

func (in *instance) initialValue() string {
	if in.variable.Initialised {
		return "the initial value"
	}
	return "zero"
}

// checkContexts looks for the same variable, set in another context.
func (j *judge) checkContexts(in *instance, twins []*instance) (found bool) {
	own := in.module.context
	twins = slices.DeleteFunc(slices.Clone(twins), func(twin *instance) bool {
		// A write that came after this context had ended was never meant for it.
		return twin.module.context == own || len(twin.set) == 0 || own.ended != 0 && own.ended < twin.firstWrite.at || !twin.module.sameSource(in.module)
	})
	lost := slices.IndexFunc(twins, func(twin *instance) bool {
		old := twin.module.context
		return old.reset && old.ended <= own.began && old.device == own.device
	})
	if lost >= 0 {
		return j.checkReset(in, twins[lost])
	}
	if len(twins) == 0 || len(in.set) > 0 {
		return false
	}
	reader, found := j.firstReader(in, everyLaunch)
	if found {
		j.accuse(finding.UnsetInContext, in.name, reader, twins[0].firstCopy(), fmt.Sprintf(
			"%s reads %s in a context where it was never set, and gets %s. %s set it in another, but each GPU and context has its own %[2]s. "+
				"Repeat the copy after each cudaSetDevice, or in each context.", j.words(reader), in.name, in.initialValue(), j.words(twins[0].firstCopy())))
	}
	return found
}

// sameSource reports whether two modules may be one file's code, which differs between architectures.
func (m *module) sameSource(other *module) bool {
	return m.code == nil || other.code == nil || m.code == other.code || len(m.code.kernels) > 0 && slices.Equal(m.code.kernels, other.code.kernels)
}

func (j *judge) checkReset(in, old *instance) (found bool) {
	early := func(at int64) bool { return at != 0 && (len(in.set) == 0 || at < in.firstWrite.at) }
	// A read before the first write is a warm-up, unless the program only does so after the reset.
	warmedUp := func(at int64) bool { return len(in.set) > 0 && at != 0 && at < old.firstWrite.at }
	reader, found := j.firstReader(in, func(r run) bool {
		before := old.module.launches[r.kernel]
		return early(r.at) && (before == nil || !warmedUp(before.first.at))
	})
	if !found && early(in.firstRead.at) && !warmedUp(old.firstRead.at) {
		reader, found = in.firstReadBack(), j.keptInitialValue(in)
	}
	if found {
		j.accuse(finding.LostInReset, in.name, reader, old.firstCopy(), fmt.Sprintf(
			"%s reads %s after cudaDeviceReset, and gets %s. %s set it only before the reset. Set it again afterwards, or remove the reset.",
			j.words(reader), in.name, in.initialValue(), j.words(old.firstCopy())))
	}
	return found
}

const oneDefinition = "Define it in one file, declare it extern in the others and build with -rdc=true, or else set it in every file that uses it."

// checkTwins looks for a write that went to another file's or library's variable of the same name.
func (j *judge) checkTwins(in *instance, twins []*instance) (found bool) {
	for _, twin := range twins {
		if twin.module.context != in.module.context || twin.module.ended != 0 && twin.module.ended <= in.module.began {
			continue
		}
		if writer, reader, found := j.misled(in, twin); found {
			j.accuse(finding.DuplicateSymbol, in.name, writer, reader, fmt.Sprintf(
				"%s writes one variable called %s, and %s uses another of that name, which is never set. Without -rdc=true each source file has its own %[2]s, and so has each library. %[4]s",
				j.words(writer), in.name, j.words(reader), oneDefinition))
			return true
		}
	}
	return false
}

func anyUse(sass.Use) bool { return true }

// misled returns a write to a twin, and a use of an instance that was meant to get it.
func (j *judge) misled(in, twin *instance) (writer, reader party, found bool) {
	if len(twin.set) > 0 && len(in.module.launches) > 0 {
		users := j.launchesWith(in, anyUse)
		if len(users) == 0 {
			return writer, reader, false
		}
		// An initialiser or a kernel's own writes may be all that this one needs, unless the twin's write is of no use to any kernel.
		found = !in.variable.Initialised && j.keptInitialValue(in) || !j.anyKernel(twin, anyUse)
		if !found && in.variable.Initialised {
			j.skip("Several modules define %s with an initialiser, and not all were set. They were assumed to be separate variables.", in.name)
		}
		return twin.firstCopy(), users[0].party(), found
	}
	if in.firstRead.at == 0 || twin.firstRead.at != 0 || in.exposed || j.anyKernel(in, anyUse) {
		return writer, reader, false
	}
	if len(twin.set) > 0 {
		return twin.firstCopy(), in.firstReadBack(), true
	}
	if writers := j.launchesWith(twin, isWrite); len(writers) > 0 {
		return writers[0].party(), in.firstReadBack(), true
	}
	return writer, reader, false
}

// checkShadow looks for a variable of the host's that has the same name, and that the host has changed.
func (j *judge) checkShadow(in *instance) (found bool) {
	if in.firstRead.at != 0 { // a copy back may have gone to the shadow
		return false
	}
	changed, all := j.shadowsOf(in)
	if changed == 0 {
		return false
	}
	reader, found := j.firstReader(in, everyLaunch)
	if found && changed < all {
		j.skip("The host changed one of several variables called %s, which was assumed not to be the shadow of the one that %s reads.", in.name, reader.kernel.name)
		return false
	}
	if found {
		j.accuse(finding.HostShadow, in.name, reader, party{}, fmt.Sprintf(
			"Somewhere, host code assigned to %s. That changes only its placeholder in host memory, so %s gets %s. Set it with cudaMemcpyToSymbol. "+
				"Or declare it __managed__ in place of __constant__ or __device__, which can make kernels slower.",
			in.name, j.words(reader), in.initialValue()))
	}
	return found
}

// shadowsOf counts the host's variables that could be an instance's shadow, in the files that launched its module's kernels.
func (j *judge) shadowsOf(in *instance) (changed, all int) {
	var paths []string
	for _, k := range in.module.launched() {
		if _, callers := j.callers(in.module.launches[k].first.site.call); len(callers) > 0 {
			paths = addOnce(paths, callers[0].file)
		}
	}
	for _, path := range paths {
		variables := j.files.variables(path)
		for _, v := range variables {
			if v.Name == in.name && v.Bytes == in.bytes {
				all++
				if j.shadows[address{path, v.Address}] {
					changed++
				}
			}
		}
		if len(variables) == 0 && !in.variable.Initialised && in.bytes > 1 {
			j.skip("%s is stripped, so host code that assigns to a device variable was not looked for there.", filepath.Base(path))
		}
	}
	if all > 0 && !j.exited {
		j.skip("The program did not exit normally, so host code that assigns to a device variable was not looked for.")
	}
	return changed, all
}

func (j *judge) checkFailedWrite(in *instance) {
	failed, found := j.failedWrites[in.name]
	if !found || in.variable.Initialised {
		return
	}
	if reader, found := j.firstReader(in, everyLaunch); found {
		j.accuse(finding.NeverWritten, in.name, party{site: failed}, reader, fmt.Sprintf(
			"%s reads %s and gets zero, since the copy to it failed. Fix that copy, and check what it returns.", j.words(reader), in.name))
	}
}

// noteKernelsWrites covers a table that a kernel fills, which cannot be told from a flag that it may raise.
func (j *judge) noteKernelsWrites(in *instance, twins []*instance) {
	written := func(in *instance) bool { return len(j.launchesWith(in, isWrite)) > 0 }
	if in.bytes > 1 && slices.ContainsFunc(twins, written) && !written(in) && len(j.launchesWith(in, isRead)) > 0 {
		j.skip("A kernel reads %s where nothing set it, and only kernels write to it in another context or module. It was assumed to need no value.", in.name)
	}
}

// checkShortCopy looks for bytes that a kernel always reads, in a variable of which only other bytes were set.
func (j *judge) checkShortCopy(in *instance) {
	if in.set.bytes() >= in.bytes || in.variable.Initialised {
		return
	}
	var missed span
	unset := func(u sass.Use) bool {
		part, known := partOf(u)
		missed = in.set.firstGap(part)
		return isRead(u) && (!known || missed.bytes() > 0)
	}
	maybe := j.launchesWith(in, unset)
	if len(maybe) == 0 || !j.keptInitialValue(in) {
		return
	}
	set := fmt.Sprintf("%d of the %s of %s", in.set.bytes(), units.Count(int(in.bytes), "byte"), in.name)
	for _, r := range maybe {
		if slices.ContainsFunc(j.uses(r.kernel.linkerName, in), func(u sass.Use) bool { return u.Always && unset(u) }) {
			j.accuse(finding.NeverWritten, in.name, in.firstCopy(), r.party(), fmt.Sprintf(
				"Only %s were ever set, first by %s. %s also reads bytes %d to %d, and gets zeros. "+
					"A copy's size is in bytes, and not in elements: copy all that the kernel reads.",
				set, j.words(in.firstCopy()), j.words(r.party()), missed.from, missed.to-1))
			return
		}
	}
	j.skip("Only %s were set, first by %s, and the machine code does not show whether %s reads the others. "+
		"Check that the copy's size is in bytes, and not in elements.", set, j.words(in.firstCopy()), maybe[0].kernel.name)
}
