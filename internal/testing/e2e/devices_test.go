package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/testing/standin"
)

const uploads = "^Copy/.*/from=pageable/to=(constant|buffer)/mode=sync/until=done/size="

func TestEachDeviceShowsOneSlowCard(t *testing.T) {
	t.Setenv("STANDIN_DEVICES", "4")
	t.Setenv("STANDIN_SLOW", "2")
	m := Measure(t, 1, "--each-device", "--cudart", standin.Runtime(t), "--quick", "--sizes", "64", "--only", uploads)
	assert.Regexp(t, `(?m)^Each device \[emulated\]\n(.*\n){4} +2 +0000:03:00.0 +\d+ µs$`, m.Stdout)
	assert.Contains(t, m.Stdout, "[emulated] Device 2 stands out: it is worse in")
	assert.Regexp(t, `Saved results.json.*\ngpubench: devices? [\d, and]*2[\d, and]* stands? out\n$`, m.Stderr)
	assert.FileExists(t, filepath.Join(m.Dir, "device-3", "report.html"))

	slow, err := result.Load(filepath.Join(m.Dir, "device-2", "results.json"))
	require.NoError(t, err)
	assert.Equal(t, 2, slow.Environment.Devices[0].Ordinal)
	upload := slow.Measured(catalog.SeriesUpload, catalog.ArmToConstant)[0]
	assert.Equal(t, m.Run.Measured(catalog.SeriesUpload, catalog.ArmToConstant)[0].Name, upload.Name)
	assert.Greater(t, summary.Main(upload).Estimate().Value, 100e3)
}

func TestEightDevicesFitOneScreen(t *testing.T) {
	t.Setenv("STANDIN_DEVICES", "8")
	m := Measure(t, 0, "--each-device", "--cudart", standin.Runtime(t), "--processes", "3", "--sizes", "64", "--only", uploads)
	assert.Contains(t, m.Stderr, "Device 7: Measuring")
	assert.Contains(t, m.Stdout, "(symbol-vs-memcpy")
	assert.LessOrEqual(t, strings.Count(m.Stdout+m.Stderr, "\n"), 50)
}

func TestEachDeviceNamesACardThatTakesNoContext(t *testing.T) {
	t.Setenv("STANDIN_BUSY", "1")
	m := Measure(t, 1, "--each-device", "--cudart", standin.Runtime(t), "--processes", "1", "--sizes", "64", "--only", uploads)
	assert.Regexp(t, `(?s)Each device .*Left out: device 1 .* is busy`, m.Stdout)
	assert.Contains(t, strings.Join(m.Run.Warnings, "\n"), "left out: device 1", "the file says so too")
}

func TestEachDeviceKeepsWhatIsThere(t *testing.T) {
	const results = `{"format": "gpubench-results", "tool": "earlier"}`
	dir := filepath.Join(t.TempDir(), "two words")
	earlier := filepath.Join(dir, "device-1", "results.json")
	require.NoError(t, os.MkdirAll(filepath.Dir(earlier), 0o700))
	require.NoError(t, os.WriteFile(earlier, []byte(results), 0o600))
	flags := []string{"run", "--each-device", "--backend", "emu", "--devices", "3,1", "--processes", "1", "--sizes", "64", "--out", dir}

	o := Gpubench(t, append(flags, "--only", uploads)...)
	assert.Equal(t, 2, o.Status)
	assert.Contains(t, o.Stderr, "device-1 already holds results.json")
	assert.NotContains(t, o.Stderr, "Measuring")

	o = Gpubench(t, append(flags, "--only", "^Control/", "--overwrite")...)
	assert.Zero(t, o.Status)
	assert.Contains(t, o.Stderr, "--each-device adds nothing here")

	o = Gpubench(t, append(flags, "--only", uploads, "--overwrite", "--devices", "3,2")...)
	assert.Zero(t, o.Status)
	assert.Regexp(t, `Kept from an earlier run:\s+\S+\s+words.device-1\.`, o.Stdout)
	assert.Regexp(t, `(?m)gpubench report '[^']+two words' '[^']+device-2'$`, o.Stdout)
	kept, err := os.ReadFile(earlier)
	require.NoError(t, err)
	assert.Equal(t, results, string(kept))
}
