// Package emutest opens the emulator for other packages' tests.
package emutest

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/backend/emu"
)

// Open returns an emulator with these KEY=VALUE settings, and its devices. The
// test stays on its thread, and so keeps its current device, until it ends.
func Open(t testing.TB, planted ...string) (cuda.Runtime, []cuda.Device) {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	settings, err := emu.ParseSettings(planted)
	require.NoError(t, err)
	rt, err := emu.Open(settings, nil)
	require.NoError(t, err)
	count, err := rt.DeviceCount()
	require.NoError(t, err)
	devices := make([]cuda.Device, count)
	for i := range devices {
		devices[i], err = rt.Device(i)
		require.NoError(t, err)
	}
	return rt, devices
}
