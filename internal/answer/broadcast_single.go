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
	a.Reply = fmt.Sprintf("Setting %s on one device takes %s%s. Only one device was measured: a loop over %d would take an estimated %s.",
		serial.Panel, units.Time(one.Value), switchClause(run), estimatedDevices, units.Time(estimatedDevices*one.Value))
	contexts := amongTwoContexts(run)
	finding := sentences(slices.Concat(
		[]string{"Selecting the device, copying and waiting take " + figure(one, units.Time) + " together.", contexts},
		switchDetails(run, catalog.SeriesSetDevice), switchDetails(run, catalog.SeriesSetContext))...)
	if !one.Bounded() {
		a.Verdict = stat.Inconclusive
		a.say("", finding, remedy(one))
		return a
	}
	a.say("Set the constant on every device, and in every context, that reads it.", finding,
		"To find the fastest way to set several devices, run gpubench on a machine with two or more.")
	return a
}

func switchClause(run *result.Run) string {
	if c := armOf(timed(run, catalog.SeriesSetDevice), catalog.ArmSameDevice); c != nil {
		return ", including " + units.Time(timeOf(c).Value) + " to select the device"
	}
	return ""
}

// amongTwoContexts words the serial loop over two contexts of one device, if that ran.
func amongTwoContexts(run *result.Run) string {
	c := caseAt(serialSweep(typicalBroadcast(run, catalog.SeriesBroadcastContexts)), 2)
	if c == nil {
		return ""
	}
	return fmt.Sprintf("Setting the constant in 2 contexts on this device takes %s, and a kernel in each then read the right values. "+
		"Contexts take turns on a GPU, so that is not the cost of two GPUs.", units.Time(timeOf(c).Value))
}
