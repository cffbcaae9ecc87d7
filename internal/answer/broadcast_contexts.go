package answer

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// contextAnswers is the broadcast to contexts on one device. They take turns on
// it, so nothing here may pass for the cost of further devices.
func contextAnswers(run *result.Run) []Answer {
	const caveat = "Contexts share one device and take turns on it, so this is not the cost of further GPUs."
	a := Answer{
		ID:       catalog.AnswerBroadcastContexts,
		Question: "What does it cost to set constant memory in several contexts on one device?",
		Unit:     "ns",
		Series:   catalog.SeriesBroadcastContexts,
	}
	cases := typicalBroadcast(run, a.Series)
	if !slices.ContainsFunc(run.Cases, func(c result.Case) bool { return c.Series == a.Series && c.X.Value > 2 }) && len(run.Environment.Devices) == 1 {
		return nil // the answer for one device tells of two contexts
	}
	if len(cases) == 0 {
		return unanswered(run, a, catalog.ArmSerial)
	}
	serial := serialSweep(cases)
	// One context never waits for its turn, so it is off the line: the second adds two turns.
	sliced := slices.DeleteFunc(slices.Clone(serial), func(c *result.Case) bool { return c.X.Value == 1 })
	each := perDevice(sliced)
	a.Details = slices.Concat(widestDetails(cases), peerDetails(cases), switchDetails(run, catalog.SeriesSetContext))
	if each.N == 0 {
		widest := serial[len(serial)-1]
		a.Verdict = stat.Inconclusive
		a.Finding = fmt.Sprintf("A serial loop that copies %s to %s takes %s. %s To see what each further context adds, run again with --only Broadcast --contexts 4.",
			widest.Panel, reached(widest), figure(timeOf(widest), units.Time), caveat)
		return []Answer{a}
	}
	a.Verdict = Measured
	a.setFigure(each)
	way, cheapest := a.chooseBroadcast(run, cases)
	finding := sentences(fmt.Sprintf("Each further context adds %s to a serial loop that copies %s.", figure(each, units.Time), serial[0].Panel), caveat, cheapest)
	if each.Bounded() && grows(each) {
		a.say("Let all threads share the primary context, and set the symbol once.", finding, amongContexts(way))
	} else {
		a.Verdict = stat.Inconclusive
		a.say("", sentences(finding, remedy(each)), "")
	}
	return []Answer{a}
}

// amongContexts rewords the advice for a way, if there is any, for those who keep their contexts.
func amongContexts(advice string) string {
	if advice == "" {
		return ""
	}
	reword := strings.NewReplacer("on every device", "in every context", "its peers'", "the others'", "on each peer", "in each of the others", "device", "context")
	return "If you need the contexts, " + strings.ToLower(advice[:1]) + reword.Replace(advice[1:])
}

func widestDetails(cases []*result.Case) []string {
	var details []string
	for _, sweep := range groupCases(cases, func(c *result.Case) string { return c.Arm }) {
		details = append(details, widestWords(sweep)+".")
	}
	return details
}

// peerDetails answers what CUDA's guides leave open.
func peerDetails(cases []*result.Case) []string {
	if armOf(cases, catalog.ArmPeer) == nil {
		return nil
	}
	return []string{"A peer copy may target a constant's address in another context: a kernel there read what it delivered."}
}
