package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// estimatedDevices is the size of a usual server.
const estimatedDevices = 8

// singleDeviceAnswer is what one device can show of a broadcast. It has a question
// of its own, so that its figure never stands beside a cost for each further device.
func singleDeviceAnswer(run *result.Run, a Answer, serial *result.Case) Answer {
	a.Question, a.Verdict = "What does it cost to set constant memory on one device, and on several?", Measured
	one := timeOf(serial)
	a.setFigure(one)
	a.Reply = fmt.Sprintf("One device takes %s for %s%s. For a serial loop over N, estimate N times that, or %s for %d: only one device was measured.",
		units.Time(one.Value), serial.Panel, switchClause(run), units.Time(estimatedDevices*one.Value), estimatedDevices)
	contexts := amongTwoContexts(run)
	finding := sentences(slices.Concat(
		[]string{contexts, "Choosing the device, copying and waiting take " + figure(one, units.Time) + "."},
		switchDetails(run, catalog.SeriesSetDevice), switchDetails(run, catalog.SeriesSetContext))...)
	if !one.Bounded() {
		a.Verdict = stat.Inconclusive
		a.say("", finding, remedy(one))
		return a
	}
	condition := "Which way is cheapest shows only on two or more devices."
	if contexts != "" {
		condition = "That was verified among 2 contexts here, but which way is cheapest shows only on two or more devices."
	}
	a.say("Set the constant on every device, and in every context, that reads it.", finding, condition)
	return a
}

func switchClause(run *result.Run) string {
	if c := armOf(timed(run, catalog.SeriesSetDevice), catalog.ArmSameDevice); c != nil {
		return ", of which choosing it is " + units.Time(timeOf(c).Value)
	}
	return ""
}

// amongTwoContexts words the serial loop over two contexts of one device, if that ran.
func amongTwoContexts(run *result.Run) string {
	c := caseAt(serialSweep(typicalBroadcast(run, catalog.SeriesBroadcastContexts)), 2)
	if c == nil {
		return ""
	}
	return fmt.Sprintf("The loop also ran over 2 contexts on this device, and a kernel in each found the values. "+
		"That took %s, since contexts take turns, so it is not the cost of two GPUs.", units.Time(timeOf(c).Value))
}
