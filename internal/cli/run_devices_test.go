package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
)

func TestTheFirstDeviceIsNotBlamedForAnother(t *testing.T) {
	failed := func(name string) result.Case {
		return result.Case{Name: name, Status: result.Failed, Failure: &result.Failure{Message: "wrong byte"}}
	}
	said := func(change func(first *result.Run)) string {
		first := &result.Run{Environment: result.Environment{Devices: []result.Device{{Ordinal: 0}, {Ordinal: 1}}}}
		change(first)
		sentences, _ := oddDevices([]*result.Run{first})
		return strings.Join(sentences, "\n")
	}
	inUse := &result.DeviceState{OtherProcesses: 1}

	assert.NotContains(t, said(func(r *result.Run) {
		r.Environment.Devices[1].Before = inUse
		r.SelfTest = &result.Failure{Message: "on device 1, wrong byte"}
		r.Cases = []result.Case{failed("Broadcast/way=serial/devices=2")}
	}), "Device 0")
	assert.Contains(t, said(func(r *result.Run) { r.Environment.Devices[0].Before = inUse }), "Device 0: device 0 was in use")
	assert.Contains(t, said(func(r *result.Run) { r.Cases = []result.Case{failed("Copy/size=4B")} }), "Device 0: 1 of 1 case failed")
}
