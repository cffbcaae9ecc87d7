package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

func broadcastAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerBroadcast,
		Question: "What does it cost to set constant memory on every device, and which way is fastest?",
		Unit:     "ns",
		Series:   catalog.SeriesBroadcast,
	}
	cases := typicalBroadcast(run, a.Series)
	if len(cases) == 0 {
		return unanswered(run, a, catalog.ArmSerial)
	}
	serial := serialSweep(cases)
	if len(run.Environment.Devices) == 1 && len(serial) == 1 {
		return []Answer{singleDeviceAnswer(run, a, serial[0])}
	}
	growth := growthOf(run, serial)
	each := growth.main()
	if each.N == 0 {
		a.Verdict = stat.Inconclusive
		a.Finding = fmt.Sprintf("A serial loop that copies %s to %s takes %s. To see what each further device adds, "+
			"run again with --only Broadcast.", serial[0].Panel, reached(serial[0]), figure(timeOf(serial[0]), units.Time))
		a.Details = switchDetails(run, catalog.SeriesSetDevice)
		return []Answer{a}
	}
	a.Verdict = Measured
	a.setFigure(each)
	advice, cheapest := a.chooseBroadcast(run, cases)
	finding := sentences(growth.sentence(serial[0].Panel), cheapest)
	if !each.Bounded() || !grows(each) {
		a.Verdict, advice, finding = stat.Inconclusive, "", sentences(finding, remedy(each))
	}
	a.say(advice, finding, "")
	a.Details = slices.Concat(strategyDetails(run, cases), switchDetails(run, catalog.SeriesSetDevice), mixedDetails(run))
	return []Answer{a}
}

func serialSweep(cases []*result.Case) []*result.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c *result.Case) bool { return c.Arm != catalog.ArmSerial })
}

// chooseBroadcast sets Choices to the cheapest way to reach the most devices or
// contexts, and returns how to write it and what it takes.
func (a *Answer) chooseBroadcast(run *result.Run, cases []*result.Case) (advice, finding string) {
	groups := comparisons(cases)
	widest := groups[len(groups)-1]
	if len(widest) < 2 {
		return "", ""
	}
	r, serial := rank(run, widest), armOf(widest, catalog.ArmSerial)
	cheapest := Choice{From: r.best.X.Value, To: r.best.X.Value, Arm: r.best.Arm, Label: r.best.Label}
	for _, c := range r.ties {
		cheapest.Ties = append(cheapest.Ties, c.subject.Arm)
	}
	a.Choices = []Choice{cheapest}
	finding = fmt.Sprintf("The fastest way to reach %s is %s, at %s", reached(r.best), r.best.Label, units.Time(timeOf(r.best).Value))
	choice := r.best
	if slices.Contains(r.leaders(), serial) {
		choice = serial // nothing was shown to repay the trouble
	} else if serial != nil {
		finding += ", against " + units.Time(timeOf(serial).Value) + " for the serial loop"
	}
	return broadcastAdvice[choice.Arm], sentences(finding+".", r.tieWords()) + failedRivals(run, a.Series)
}

// typicalBroadcast returns the series' panel nearest typicalSize that has a serial arm.
func typicalBroadcast(run *result.Run, series string) []*result.Case {
	panels := groupCases(timed(run, series), func(c *result.Case) string { return c.Panel })
	panels = slices.DeleteFunc(panels, func(panel []*result.Case) bool { return armOf(panel, catalog.ArmSerial) == nil })
	if len(panels) == 0 {
		return nil
	}
	return Typical(panels, func(panel []*result.Case) int { return panel[0].Bytes / max(panel[0].X.Value, 1) })
}

// perDevice returns the slope of a strategy's time over the device count. N is
// 0 where there is one count only.
func perDevice(sweep []*result.Case) stat.Estimate {
	if len(sweep) < 2 {
		return stat.Estimate{}
	}
	return fitLine(sweep, func(float64) float64 { return 1 }).slope
}

// broadcastAdvice says how to write each way, in no one back end's words.
var broadcastAdvice = map[string]string{
	catalog.ArmSerial:     "Keep the plain loop that selects each device, copies and waits.",
	catalog.ArmDeferred:   "Copy to every device before you wait for any.",
	catalog.ArmFanOut:     "Start an asynchronous copy from pinned memory on every device, and then wait for them all.",
	catalog.ArmThreads:    "Give each device a host thread of its own.",
	catalog.ArmPeer:       "Upload once, and copy from that device's constant to its peers'.",
	catalog.ArmPeerStaged: "Upload once, copy to a buffer on each peer, and from there to its constant.",
}

func strategyDetails(run *result.Run, cases []*result.Case) []string {
	var details []string
	for _, sweep := range groupCases(cases, func(c *result.Case) string { return c.Arm }) {
		details = append(details, widestWords(sweep)+growthOf(run, sweep).clause()+".")
	}
	return details
}

// widestWords opens a sentence on the last case of one way's sweep.
func widestWords(sweep []*result.Case) string {
	last := sweep[len(sweep)-1]
	return fmt.Sprintf("With %s, reaching %s takes %s", last.Label, reached(last), units.Time(timeOf(last).Value))
}

func switchDetails(run *result.Run, series string) []string {
	var details []string
	for _, c := range timed(run, series) {
		details = append(details, fmt.Sprintf("By itself, %s takes %s.", c.Label, figure(timeOf(c), units.Time)))
	}
	return details
}

func mixedDetails(run *result.Run) []string {
	devices := run.Environment.Devices
	if run.Emulated || !slices.ContainsFunc(devices, func(d result.Device) bool { return d.Name != devices[0].Name }) {
		return nil
	}
	return []string{"The devices are of different models, so a cost for each device is their average."}
}

// reached words what a case broadcasts to: "4 devices".
func reached(c *result.Case) string {
	if c.Series == catalog.SeriesBroadcastContexts {
		return units.Count(c.X.Value, "context")
	}
	return units.Count(c.X.Value, "device")
}
