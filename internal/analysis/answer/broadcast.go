package answer

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

func broadcastAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerBroadcast,
		Question: "What does it cost to set constant memory on every device, and which way is cheapest?",
		Unit:     "ns",
		Series:   catalog.SeriesBroadcast,
	}
	cases := typicalBroadcast(run)
	if len(cases) == 0 {
		return unanswered(run, a, catalog.ArmSerial)
	}
	serial := slices.DeleteFunc(slices.Clone(cases), func(c *result.Case) bool { return c.Arm != catalog.ArmSerial })
	each := perDevice(serial)
	if each.N == 0 {
		a.Verdict = stat.Inconclusive
		a.Text = fmt.Sprintf("A serial broadcast of %s to %s takes %s. To see what each further device adds, "+
			"run all of Broadcast on two or more devices.", serial[0].Panel, deviceWords(serial[0].X.Value), figure(timeOf(serial[0]), units.Time))
		a.Details = setDeviceDetails(run)
		return []Answer{a}
	}
	a.Verdict = Measured
	a.setFigure(each)
	a.Text = fmt.Sprintf("Each further device adds %s to a serial broadcast of %s.", figure(each, units.Time), serial[0].Panel)
	groups := comparisons(cases)
	if widest := groups[len(groups)-1]; len(widest) > 1 {
		r := rank(run, widest)
		a.Text += failedRivals(run, a.Series) + cheapestBroadcast(r, armOf(widest, catalog.ArmSerial))
		a.Choices = []Choice{winningRanges([]ranking{r})[0].choice()}
	}
	if !each.Bounded() || !grows(each) {
		a.Verdict = stat.Inconclusive
		a.Text += " " + remedy(each)
	}
	a.Details = slices.Concat(strategyDetails(cases), setDeviceDetails(run), mixedDetails(run))
	return []Answer{a}
}

// typicalBroadcast returns the panel nearest typicalSize that has a serial arm.
func typicalBroadcast(run *result.Run) []*result.Case {
	panels := groupCases(timed(run, catalog.SeriesBroadcast), func(c *result.Case) string { return c.Panel })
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
	catalog.ArmSerial:     "Keep the plain loop.",
	catalog.ArmDeferred:   "Copy to every device before you wait for any.",
	catalog.ArmFanOut:     "Start an asynchronous copy from pinned memory on every device, and then wait for them all.",
	catalog.ArmThreads:    "Give each device a thread that keeps it current.",
	catalog.ArmPeer:       "Upload once, and copy from that device's constant to its peers'.",
	catalog.ArmPeerStaged: "Upload once, copy to a buffer on each peer, and from there to its constant.",
}

func cheapestBroadcast(r ranking, serial *result.Case) string {
	text := fmt.Sprintf(" The cheapest way to %s is %s, at %s", deviceWords(r.best.X.Value), r.best.Label, units.Time(timeOf(r.best).Value))
	choice := r.best
	if slices.Contains(r.leaders(), serial) {
		choice = serial // nothing was shown to repay the trouble
	} else if serial != nil {
		text += " against the serial loop's " + units.Time(timeOf(serial).Value)
	}
	return strings.TrimRight(text+r.tieWords()+". "+broadcastAdvice[choice.Arm], " ")
}

func strategyDetails(cases []*result.Case) []string {
	var details []string
	for _, sweep := range groupCases(cases, func(c *result.Case) string { return c.Arm }) {
		last := sweep[len(sweep)-1]
		text := fmt.Sprintf("By %s: %s to %s", last.Label, units.Time(timeOf(last).Value), deviceWords(last.X.Value))
		if each := perDevice(sweep); grows(each) {
			text += ", and " + figure(each, units.Time) + " for each further one"
		} else if each.N > 0 {
			text += ", with no clear growth from fewer"
		}
		details = append(details, text+".")
	}
	return details
}

func setDeviceDetails(run *result.Run) []string {
	var details []string
	for _, c := range timed(run, catalog.SeriesSetDevice) {
		details = append(details, fmt.Sprintf("Alone, %s takes %s.", c.Label, figure(timeOf(c), units.Time)))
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

func deviceWords(n int) string {
	if n == 1 {
		return "1 device"
	}
	return fmt.Sprintf("%d devices", n)
}
