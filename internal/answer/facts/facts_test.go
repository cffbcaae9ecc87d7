package facts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
)

func TestTheReadingAfterARunCounts(t *testing.T) {
	device := result.Device{Before: &result.DeviceState{SMClockMHz: 1980, OtherProcesses: 1}, After: &result.DeviceState{SMClockMHz: 1400}}
	values := Of(&result.Run{Environment: result.Environment{Devices: []result.Device{device}}})
	assert.Equal(t, "1400 MHz", values.Get("SM clock"))
	assert.Equal(t, "1", values.Get(OtherProcesses))
}

func TestFilesAreNamedByWhatDiffersInTheirPaths(t *testing.T) {
	for _, c := range []struct{ paths, want []string }{
		{[]string{"runs/old/results.json", "runs/new", "-"}, []string{"old", "new", "standard input"}},
		{[]string{"a/night.json.gz", "b/night.json", "b/day", "./b/day"}, []string{"a/night", "b/night", "b/day", "b/day"}},
		{[]string{"gpu1/out/results.json", "gpu2/out/results.json"}, []string{"gpu1", "gpu2"}},
		{[]string{"runs/only/results.json"}, []string{"only"}},
	} {
		assert.Equal(t, c.want, PathNames(c.paths))
	}
}
