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
		return "most of it"
	}
	return "nearly all of it"
}

func adviseOnCopy(a *Answer, c contrast, lookUp string) {
	const (
		idle    = "No kernel that reads the constant may be running while it is written."
		address = "An address from cudaGetSymbolAddress holds for one device and context, until that is reset. " + idle
	)
	a.Reply = c.reply() + "."
	finding := fmt.Sprintf("Once warm, %s takes %s for %s, and %s %s.", c.base.Label, units.Time(timeOf(c.base).Value), units.Size(c.base.X.Value),
		c.subject.Label, differenceWords(c.verdict, c.difference, "that", timeOf(c.base).Value))
	if c.verdict == stat.Slower {
		finding = sentences(fmt.Sprintf("Whether that matters depends on how often you copy: 1,000 calls lose %s.", units.Time(1000*c.difference.Value)), finding)
	}
	switch {
	case c.verdict == stat.Inconclusive:
		a.say("", finding, remedy(c.difference))
	case lookUp != "":
		a.Reply = c.reply() + ", " + lookUp + " the handling of the symbol, such as looking up its name."
		a.say("For frequent updates, look the symbol's address up once, and copy to that address.", finding, address)
	case c.verdict == stat.Slower:
		a.say("Gather frequent small updates into one copy.", finding, idle)
	default:
		a.say("Choose the memory by how your kernel reads it.", finding, idle)
	}
}

// copyContrasts are the pairs of arms that differ in one thing only.
var copyContrasts = []struct{ topic, series, subject, base string }{
	{"The symbol call", catalog.SeriesUpload, catalog.ArmToConstant, catalog.ArmToAddress},
	{"Asking for the address each time", catalog.SeriesUpload, catalog.ArmToLookup, catalog.ArmToAddress},
	{"The destination", catalog.SeriesUpload, catalog.ArmToAddress, catalog.ArmToMalloc},
	{"The kind of symbol", catalog.SeriesUpload, catalog.ArmToConstant, catalog.ArmToDevice},
	{"Reading back", catalog.SeriesDownload, catalog.ArmFromConstant, catalog.ArmFromLookup},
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
			return []string{"Kernels were over by the time their launch returned, so no copy had one to wait for."}
		}
		outcome := "does not wait for it, and returns in"
		if took >= left/2 {
			outcome = "blocks for"
		}
		details = append(details, fmt.Sprintf("Behind a kernel with %s left to run (%s, %s): %s %s %s.",
			units.Time(left), c.base.Panel, units.Size(c.base.X.Value), c.subject.Label, outcome, units.Time(took)))
	}
	return details
}
