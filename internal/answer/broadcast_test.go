package answer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// addBroadcast plants a strategy that costs first, and each for every further device.
func (r *hostRun) addBroadcast(arm string, size, devices int, first, each float64) {
	for n := 1; n <= devices; n++ {
		r.add(catalog.SeriesBroadcast, units.Size(size), arm, n, first+each*float64(n-1)).Bytes = size * n
	}
}

func TestBroadcastGivesTheSerialSlopeAndTheCheapestWay(t *testing.T) {
	run := newHostRun(10)
	run.addBroadcast(catalog.ArmSerial, 4, 8, 1e3, 1e3)
	run.addBroadcast(catalog.ArmSerial, 4096, 8, 50e3, 50e3)
	run.addBroadcast(catalog.ArmThreads, 4096, 8, 45e3, 5e3)
	run.addBroadcast(catalog.ArmFanOut, 4096, 8, 53e3, 1e3)
	run.add(catalog.SeriesSetDevice, "", catalog.ArmOtherDevice, 0, 300)
	run.Environment.Devices = []result.Device{{Name: "A100"}, {Name: "T4"}}

	a := sole(t, broadcastAnswers(&run.Run))
	assert.Equal(t, Measured, a.Verdict)
	assert.InDelta(t, 50e3, *a.Value, 1e-6)
	assert.Contains(t, a.Text, "to a serial loop that copies 4 KiB. The fastest way to reach 8 devices is fan-out, at 60 µs, "+
		"against 400 µs for the serial loop.")
	assert.Contains(t, a.Advice, "Start an asynchronous copy")
	assert.Equal(t, []Choice{{From: 8, To: 8, Arm: catalog.ArmFanOut, Label: catalog.ArmFanOut}}, a.Choices)
	if assert.Len(t, a.Details, 5) {
		assert.Contains(t, a.Details[1], "With threads, reaching 8 devices takes 80 µs, and 5 µs")
		assert.Contains(t, a.Details[3], "other-device takes 304 ns")
		assert.Contains(t, a.Details[4], "different models")
	}
}

func TestBroadcastToOneOfSeveralDevices(t *testing.T) {
	run := newHostRun(10)
	run.addBroadcast(catalog.ArmSerial, 4096, 1, 50e3, 0)
	run.Environment.Devices = make([]result.Device, 2)
	a := sole(t, broadcastAnswers(&run.Run))
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Nil(t, a.Value)
	assert.Contains(t, a.Text, "4 KiB to 1 device takes 50 µs")
}

func TestOneDeviceGivesItsOwnCostAndMarksTheEstimate(t *testing.T) {
	run := newHostRun(10)
	run.addBroadcast(catalog.ArmSerial, 4096, 1, 50e3, 0)
	run.add(catalog.SeriesSetDevice, "", catalog.ArmSameDevice, 0, 14e3)
	run.add(catalog.SeriesBroadcastContexts, "4 KiB", catalog.ArmSerial, 2, 290e3)
	run.Environment.Devices = make([]result.Device, 1)
	a := sole(t, All(&run.Run))
	assert.Equal(t, Measured, a.Verdict)
	assert.InDelta(t, 50e3, *a.Value, 10)
	assert.Contains(t, a.Reply, "Only one device was measured: a loop over 8 would take an estimated 400 µs.")
	assert.Regexp(t, `2 contexts on this device takes 290 µs.* not the cost of two GPUs`, a.Finding)
	assert.Contains(t, a.Reply, "Setting 4 KiB on one device takes 50 µs, including 14 µs to select the device.")
	assert.NotContains(t, a.Text+a.Display.Figure, "further device")
}

func TestBroadcastFromOneProcess(t *testing.T) {
	run := newHostRun(1)
	run.addBroadcast(catalog.ArmSerial, 4096, 2, 50e3, 40e3)
	a := sole(t, broadcastAnswers(&run.Run))
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.InDelta(t, 40e3, *a.Value, 1e-6)
	assert.Contains(t, a.Text, "--processes 6")
}

func TestBroadcastKeepsASerialLoopThatTies(t *testing.T) {
	run := newHostRun(10)
	run.addBroadcast(catalog.ArmSerial, 4096, 2, 50e3, 50e3)
	run.addBroadcast(catalog.ArmThreads, 4096, 2, 50e3, 49e3)
	assert.Regexp(t, `^Keep the plain loop .* is threads, at 99 µs\. It is less than 5% ahead of serial\.$`, sole(t, broadcastAnswers(&run.Run)).Text)
}

func TestBroadcastClaimsNoCostThatNoiseCouldExplain(t *testing.T) {
	run := newHostRun(10)
	run.addBroadcast(catalog.ArmSerial, 4096, 1, 50e3, 0)
	run.addEach(catalog.SeriesBroadcast, "4 KiB", catalog.ArmSerial, 2, func(p int) float64 { return 20e3 + 9e3*float64(p) })
	run.addBroadcast(catalog.ArmThreads, 4096, 2, 900e3, -100e3)
	a := sole(t, broadcastAnswers(&run.Run))
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Contains(t, a.Text, "on an idle machine")
	assert.Equal(t, "With threads, reaching 2 devices takes 800 µs, with no clear growth from fewer.", a.Details[1])
}
