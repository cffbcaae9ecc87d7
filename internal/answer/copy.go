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
	finding := fmt.Sprintf("Once warm, at %s, %s: %s against %s.", units.Size(c.base.X.Value), c,
		units.Time(timeOf(c.subject).Value), units.Time(timeOf(c.base).Value))
	adviseOnCopy(&a, c, finding, savedAddress(run, c))
	both := slices.DeleteFunc(timed(run, a.Series), func(k *result.Case) bool { return k.Arm != c.subject.Arm && k.Arm != c.base.Arm })
	a.Details = append(copyDetails(run), fitSentences(both)...)
	return []Answer{a}
}

// savedAddress words what a copy to the symbol's saved address gains, if that is
// at least half of what the symbol call loses.
func savedAddress(run *result.Run, loss contrast) string {
	address := caseAt(readCurve(run, catalog.SeriesUpload, catalog.ArmToAddress), loss.base.X.Value)
	gain, ok := contrastOf(run, loss.subject, address)
	if !ok || loss.difference.Low <= 0 || gain.difference.Low <= 0 || gain.difference.Value < loss.difference.Value/2 {
		return ""
	}
	if gain.difference.Value >= loss.difference.Value {
		return "The saved address removes all of that."
	}
	return fmt.Sprintf("The saved address removes %.0f%% of that: %s.", 100*gain.difference.Value/loss.difference.Value, figure(gain.difference, units.Time))
}

func adviseOnCopy(a *Answer, c contrast, finding, saved string) {
	const (
		byReads = "Choose the memory by how your kernel reads it."
		keep    = "look the symbol's address up once, and copy to that address."
		idle    = "No kernel that reads the constant may be running while it is written."
		address = "An address from cudaGetSymbolAddress holds for one device and context, until that is reset. " + idle
	)
	switch {
	case c.verdict == stat.Inconclusive:
		a.say("", finding, remedy(c.difference))
	case saved != "" && c.verdict == stat.Slower:
		a.say("For frequent updates, "+keep, sentences(finding, saved), address)
	case saved != "":
		a.say(byReads+" Where every call counts, "+keep, sentences(finding, saved), address)
	case c.verdict == stat.Slower:
		a.say("Gather small updates into one copy.", finding+" That is paid on every call.", idle)
	default:
		a.say(byReads, finding, idle)
	}
}

// copyContrasts are the pairs of arms that differ in one thing only.
var copyContrasts = []struct{ topic, series, subject, base string }{
	{"The symbol call", catalog.SeriesUpload, catalog.ArmToConstant, catalog.ArmToAddress},
	{"The look-up", catalog.SeriesUpload, catalog.ArmToLookup, catalog.ArmToAddress},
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
