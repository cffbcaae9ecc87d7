package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

func copyAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerSymbolVsMemcpy,
		Question: "Is a copy into constant memory slower than one into allocated memory?",
		Unit:     "ns",
		Series:   catalog.SeriesUpload,
	}
	c, ok := typicalContrast(run, timed(run, a.Series), catalog.ArmToConstant, catalog.ArmToMalloc)
	if !ok {
		return unanswered(run, a, catalog.ArmToConstant, catalog.ArmToMalloc)
	}
	a.Question = fmt.Sprintf("Is %s slower than %s?", c.subject.Label, c.base.Label)
	a.setDifference(c)
	a.Pair.Kin = kinOf(run, c, catalog.SeriesUpload, catalog.SeriesUploadReturn, catalog.SeriesUploadPinned, catalog.SeriesUploadOffset, catalog.SeriesOnDevice)
	adviseOnCopy(&a, c, lookUpShare(run, c))
	both := slices.DeleteFunc(timed(run, a.Series), func(k *result.Case) bool { return k.Arm != c.subject.Arm && k.Arm != c.base.Arm })
	a.Details = append(copyDetails(run), fitSentences(both)...)
	return []Answer{a}
}

// lookUpShare words how much of what the symbol call loses is its work on the symbol,
// which a copy to the saved address does without. It is empty unless that is at least half.
func lookUpShare(run *result.Run, loss contrast) string {
	address := caseAt(readCurve(run, catalog.SeriesUpload, catalog.ArmToAddress), loss.base.X.Value)
	gain, ok := contrastOf(run, loss.subject, address)
	switch share := gain.difference.Value / loss.difference.Value; {
	case !ok || loss.verdict != stat.Slower || gain.verdict != stat.Slower || share < 0.5:
		return ""
	case share < 0.85:
		return "Most"
	}
	return "Nearly all"
}

func adviseOnCopy(a *Answer, c contrast, lookUp string) {
	const (
		idle    = "Do not write the constant while a kernel that reads it is running."
		address = "An address from cudaGetSymbolAddress is valid for one device and context, until the device is reset. " + idle
	)
	a.Reply = c.reply() + "."
	finding := fmt.Sprintf("This was measured on copies of %s after a warm-up, for which %s takes %s.", units.Size(c.base.X.Value), c.base.Label, units.Time(timeOf(c.base).Value))
	switch c.verdict {
	case stat.Slower:
		finding += fmt.Sprintf(" Whether the difference matters depends on how often you copy: 1,000 calls lose %s.", units.Time(1000*c.difference.Value))
	case stat.Faster: // the reply gives the difference
	default:
		finding += " " + c.String() + "."
	}
	switch {
	case c.verdict == stat.Inconclusive:
		a.say("", finding, remedy(c.difference))
	case lookUp != "":
		a.Reply = sentences(a.Reply, lookUp+" of that goes to handling the symbol.")
		a.say("If you copy often, call cudaGetSymbolAddress once, and use cudaMemcpy with that address.", finding, address)
	case c.verdict == stat.Slower:
		a.say("If you copy often, gather small updates into one copy.", finding, idle)
	default:
		a.say("Choose the memory by how your kernel reads it.", finding, idle)
	}
}

// copyContrasts are the pairs of arms that differ in one thing only.
var copyContrasts = []struct{ topic, series, subject, base string }{
	{"The cost of passing a symbol", catalog.SeriesUpload, catalog.ArmToConstant, catalog.ArmToAddress},
	{"The cost of looking up the address for every copy", catalog.SeriesUpload, catalog.ArmToLookup, catalog.ArmToAddress},
	{"The cost of constant memory as the destination", catalog.SeriesUpload, catalog.ArmToAddress, catalog.ArmToMalloc},
	{"The effect of the kind of symbol", catalog.SeriesUpload, catalog.ArmToConstant, catalog.ArmToDevice},
	{"Copying back, by symbol or with a look-up for every copy", catalog.SeriesDownload, catalog.ArmFromConstant, catalog.ArmFromLookup},
}

func copyDetails(run *result.Run) []string {
	var details []string
	for _, pair := range copyContrasts {
		if c, ok := typicalContrast(run, timed(run, pair.series), pair.subject, pair.base); ok {
			details = append(details, fmt.Sprintf("%s, at %s: %s.", pair.topic, units.Size(c.base.X.Value), c))
		}
	}
	return append(details, busyDetails(run)...)
}

// minBusyKernel is the least, in ns, that must be left of a kernel for a
// wait behind it to stand out from a copy's own time.
const minBusyKernel = 20e3

// busyDetails says, for each style of copy, whether the call waited for a
// running kernel. It did if it took at least half as long as the kernel.
func busyDetails(run *result.Run) []string {
	var details []string
	busy := timed(run, catalog.SeriesUploadBusy)
	for _, panel := range groupCases(busy, func(c *result.Case) string { return c.Panel }) {
		c, ok := typicalContrast(run, panel, catalog.ArmToConstant, catalog.ArmKernel)
		if !ok {
			continue
		}
		took, left := timeOf(c.subject).Value, timeOf(c.base).Value
		if left < minBusyKernel {
			return []string{"Kernels had finished by the time their launch returned, so no copy had to wait for one."}
		}
		outcome := "does not wait for the kernel, and returns in"
		if took >= left/2 {
			outcome = "blocks the host for"
		}
		details = append(details, fmt.Sprintf("While a kernel has %s left to run (%s, %s), %s %s %s.",
			units.Time(left), c.base.Panel, units.Size(c.base.X.Value), c.subject.Label, outcome, units.Time(took)))
	}
	return details
}
