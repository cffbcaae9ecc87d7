package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
)

// checkSuspicions asks the kernels' code about each suspicion, from the earliest.
func (j *judge) checkSuspicions() {
	earlier := func(a, b suspicion) int { return cmp.Compare(j.suspicions[a], j.suspicions[b]) }
	for _, s := range slices.SortedFunc(maps.Keys(j.suspicions), earlier) {
		in := cmp.Or(s.first.instance, s.second.instance)
		switch {
		case in == nil:
			for _, in := range s.module.instances {
				j.checkRace(s, in)
			}
		case s.id == finding.StreamRace:
			j.checkRace(s, in)
		case s.id == finding.Overwritten:
			j.checkOverwritten(s, in)
		case s.id == finding.StaleGraph:
			j.checkStaleGraph(s, in)
		}
	}
}

// accesses returns what a party does with an instance, as a kernel's code would show it.
func (j *judge) accesses(p party, in *instance) []sass.Use {
	if p.kernel != nil {
		return j.uses(p.kernel.linkerName, in)
	}
	use := sass.Use{Access: sass.Load, Offset: int(p.span.from), Bytes: int(p.span.bytes())}
	if p.writes {
		use.Access = sass.Store
	}
	return []sass.Use{use}
}

// meet reports whether two uses surely reach some of the same bytes. An index may be any,
// but threads or streams that each have a slot in one table pass its index to the kernel.
func (j *judge) meet(in *instance, a, b sass.Use, byCopy bool) bool {
	partA, knownA := partOf(a)
	partB, knownB := partOf(b)
	if knownA && knownB {
		return partA.overlaps(partB)
	}
	if max(partA.bytes(), partB.bytes()) >= in.bytes || byCopy && !in.slotted {
		return true
	}
	j.skip("Different streams or threads use parts of %s at an index that the machine code does not show. They were assumed to use different parts.", in.name)
	return false
}

// conflict returns the uses by which two parties clash on an instance.
func (j *judge) conflict(s suspicion, in *instance) (first, second sass.Use, found bool) {
	kernels := s.first.kernel != nil && s.second.kernel != nil
	for _, a := range j.accesses(s.first, in) {
		for _, b := range j.accesses(s.second, in) {
			alike := kernels && a.Access == b.Access
			switch {
			case !isWrite(a) && !isWrite(b), alike && a.Access == sass.Atomic, !j.meet(in, a, b, s.first.writes):
			case alike:
				j.skip("Kernels in different streams store to %s with nothing to order them. They were assumed to store the same value, as in raising a flag.", in.name)
			default:
				return a, b, true
			}
		}
	}
	return first, second, false
}

func (j *judge) checkRace(s suspicion, in *instance) {
	a, b, found := j.conflict(s, in)
	if !found {
		return
	}
	if s.repeat && in.refuted == 0 && (in.variable.Constant || len(j.launchesWith(in, isWrite)) == 0) {
		j.skip("A copy to %s ran beside another use of it, and wrote the value that was there. That is harmless, but would be a race with another value.", in.name)
		return
	}
	if effects := j.effects[in.module]; in.polled || effects != nil && slices.Contains(effects.Polled, in.linkerName) {
		j.skip("%s is polled while kernels run, so it was assumed to be a signal, and not checked for races.", in.name)
		return
	}
	writer, other := s.first, s.second
	if !isWrite(a) {
		writer, other, b = other, writer, a
	}
	if j.mayAvoid(in, writer, other, b) {
		j.skip("%s reads %s only under a condition, and was assumed not to do so while another stream writes it.", other.kernel.name, in.name)
		return
	}
	verb := "reads"
	if isWrite(b) {
		verb = "writes"
	}
	text := fmt.Sprintf("%s writes %s, and %s %s it in another stream, with nothing to order the two. ", j.words(writer), in.name, j.words(other), verb)
	if call, _ := j.callers(writer.site.call); writer.kernel == nil && writer.site.launch == 0 && !strings.Contains(call, "Async") {
		text += call + " does not synchronise with non-blocking streams, and may return before its data has arrived. "
	}
	fix := "Order the streams with cudaStreamWaitEvent, or wait for the first of the two."
	if writer.kernel == nil && other.kernel != nil && !isWrite(b) {
		fix = "Pass the value as a kernel argument, give each stream its own slot, or order the streams with cudaStreamWaitEvent."
	}
	j.accuse(finding.StreamRace, in.name, writer, other, text+fmt.Sprintf("All streams share one %s, so the result depends on which comes first. %s", in.name, fix))
}

// mayAvoid reports whether a kernel's conditional read is likely to keep clear of a write. Two kernels
// may hold a lock, and a kernel that may read either of two like tables may be told which is ready.
func (j *judge) mayAvoid(in *instance, writer, reader party, use sass.Use) bool {
	conditional := func(in *instance) bool {
		uses := j.uses(reader.kernel.linkerName, in)
		return len(uses) > 0 && !slices.ContainsFunc(uses, func(u sass.Use) bool { return u.Always })
	}
	if reader.kernel == nil || !isRead(use) || !conditional(in) {
		return false
	}
	return writer.kernel != nil || slices.ContainsFunc(in.module.instances, func(other *instance) bool {
		return other != in && other.bytes == in.bytes && len(other.set) > 0 && conditional(other)
	})
}

// checkOverwritten also needs the other thread to set the symbol for a launch of its own. It may else be the one that sets it for all.
func (j *judge) checkOverwritten(s suspicion, in *instance) {
	if !in.owners.served[service{s.second.kernel, s.first.site}] {
		return
	}
	if _, use, found := j.conflict(s, in); !found || !isRead(use) {
		return
	}
	reads := func(kernel string) bool { return slices.ContainsFunc(j.uses(kernel, in), isRead) }
	sameCode := j.locate(s.first.site.call, nil) == j.locate(s.third.call, nil)
	if s.joined || !sameCode || slices.ContainsFunc(strings.Fields(s.turns), reads) {
		j.skip("One thread set %s, and its kernel %s got another thread's value. That was assumed to be intended, "+
			"since other code set it, a kernel had used the first value, or the other thread had ended.", in.name, s.second.kernel.name)
		return
	}
	j.accuse(finding.Overwritten, in.name, s.first, s.second, fmt.Sprintf(
		"One thread set %s%s and then launched %s, but in between another thread set it with %s. All threads share one %[1]s, so the kernel got the other thread's value. "+
			"Pass the value as a kernel argument, or hold one lock from the copy to the launch, with both in one stream.",
		in.name, j.where(s.third, nil), j.words(s.second), j.words(s.first)))
}

// checkStaleGraph tells a lost upload from a program that sets a symbol for each replay. The upload is
// lost if the function that was captured makes it when it runs outside the graph.
func (j *judge) checkStaleGraph(s suspicion, in *instance) {
	if _, use, found := j.conflict(s, in); !found || !isRead(use) {
		return
	}
	_, captured := j.stack(s.second.site.call, s.second.kernel)
	_, eager := j.stack(s.third.call, s.second.kernel)
	_, upload := j.stack(s.first.site.call, nil)
	shared := 0
	for shared < min(len(captured), len(eager)) && captured[shared] == eager[shared] {
		shared++
	}
	if shared == 0 || shared == len(eager) || slices.Index(upload, eager[shared]) < 1 {
		j.skip("A graph's kernel %s read a value of %s that a launch outside the graph had used. "+
			"That was assumed to be intended, since the function that was captured is not seen to set it. An optimised build shows that only with -g.", s.second.kernel.name, in.name)
		return
	}
	j.accuse(finding.StaleGraph, in.name, s.second, s.first, fmt.Sprintf(
		"%s reads %s, and the graph has no copy to it. The same code sets it outside the graph, with %s, so a replay got the value of that other launch. "+
			"Make the copy during the capture too, even if the value has not changed, or pass the value as a kernel argument.",
		j.words(s.second), in.name, j.words(s.first)))
}
