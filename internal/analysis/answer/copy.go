package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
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
	a.Text = fmt.Sprintf("Once warm, at %s, %s: %s against %s. %s", units.Size(c.base.X.Value), c,
		units.Time(timeOf(c.subject).Value), units.Time(timeOf(c.base).Value), copyAdvice(c))
	both := slices.DeleteFunc(timed(run, a.Series), func(k *result.Case) bool { return k.Arm != c.subject.Arm && k.Arm != c.base.Arm })
	a.Details = append(copyDetails(run), fitSentences(both)...)
	return []Answer{a}
}

func copyAdvice(c contrast) string {
	switch c.verdict {
	case stat.Same:
		return "Choose the memory by how your kernel reads it."
	case stat.Slower:
		return "That is paid on every call, so gather small updates into one copy."
	case stat.Faster:
		return "The copy is no reason to avoid constant memory."
	}
	return remedy(c.difference)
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

// shortestBusyKernel is the least, in ns, that must be left of a kernel for a
// wait behind it to stand out from a copy's own time.
const shortestBusyKernel = 20e3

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
		if left < shortestBusyKernel {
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
