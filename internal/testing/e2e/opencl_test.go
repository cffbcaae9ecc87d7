package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/testenv"
)

// A case ends well only if a kernel has verified its data, so a run with no
// failure has verified every value.
func TestOpenCLOnTwoPoCLDevices(t *testing.T) {
	testenv.UsePoCL(t)
	all := Measure(t, 0, "--backend", "opencl", "--budget", "1ms", "--processes", "1", "--sizes", "256", "--verbose")

	t.Run("every experiment runs or says why not", func(t *testing.T) { checkPoCLCases(t, all.Run) })

	t.Run("reports say CPU and use OpenCL's words", func(t *testing.T) {
		html, err := os.ReadFile(filepath.Join(all.Dir, "report.html"))
		require.NoError(t, err)
		key := regexp.MustCompile(`(?s)<section id="case-names".*?</section>`)
		assert.Contains(t, key.FindString(string(html)), "This key uses the words of the CUDA runtime.")
		for _, report := range []string{all.Stdout, key.ReplaceAllString(string(html), "")} {
			for _, want := range []string{"is a CPU", "clEnqueueWriteBuffer", "program build"} {
				assert.True(t, strings.Contains(report, want), want)
			}
			for _, foreign := range []string{"cudaMemcpyToSymbol", "cudaMalloc", "cudaSetDevice", "__constant__", "PTX", "a warp"} {
				assert.False(t, strings.Contains(report, foreign), foreign)
			}
		}
		plots, err := filepath.Glob(filepath.Join(all.Dir, "plots", "*.png"))
		require.NoError(t, err)
		assert.NotEmpty(t, plots)
	})

	t.Run("go test -bench can be compared with the run", func(t *testing.T) {
		bench := exec.Command("go", "test", "gpubench/bench", "-run", "^$", "-benchtime", "2x", "-bench",
			"ColdStart/first=constant/step=first|Copy/././to=constant|Read/./memory=constant/size=4KiB|Broadcast|Update/way=//size=256B")
		bench.Env = append(os.Environ(), "GPUBENCH_BACKEND=opencl")
		text, err := bench.CombinedOutput()
		require.NoError(t, err, "%s", text)
		for _, experiment := range []string{"ColdStart", "Copy", "Read", "Broadcast", "Update"} {
			assert.Regexp(t, `(?m)^Benchmark`+experiment+`/\S+\s+\d+\s+[\d.]+ ns/`, string(text))
		}
		assert.Contains(t, string(text), "numbers: CPU")

		compare := Command(t, "compare", all.Path, "-", "--format", "json")
		compare.Stdin = strings.NewReader(string(text))
		outcome := Finish(t, compare)
		require.Contains(t, []int{0, 2}, outcome.Status, outcome.Stderr) // one line a benchmark cannot decide a row
		var comparison struct {
			Rows []struct {
				Name   string
				Change *float64
			}
		}
		require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &comparison))
		var paired []string
		for _, row := range comparison.Rows {
			if row.Change != nil {
				paired = append(paired, row.Name)
			}
		}
		assert.Contains(t, strings.Join(paired, "\n"), "Update/way=constant/call=clEnqueueWriteBuffer/size=256B")
	})
}

func checkPoCLCases(t *testing.T, run *result.Run) {
	assert.False(t, run.Emulated)
	require.Len(t, run.Environment.Devices, 2)
	assert.True(t, run.Environment.Devices[1].CPU)
	for _, e := range run.Experiments {
		assert.NotRegexp(t, `(?i)cuda|warp|stream|module|symbol`, e.Method, e.Name)
	}
	for _, c := range run.Cases {
		assert.NotContains(t, strings.ToLower(c.Name+c.Label), "cuda", c.Name)
		if c.Status != result.OK {
			assert.Equal(t, result.Skipped, c.Status, c.Name)
			assert.Regexp(t, `^needs .+: .+`, c.Reason, c.Name)
			assert.NotContains(t, c.Reason, "counterpart", "%s could have been skipped when planned", c.Name)
		}
	}
	for series, arms := range map[string][]string{
		catalog.SeriesPhases:    {catalog.ArmDriver, catalog.ArmContext, catalog.ArmFirstSymbol, catalog.ArmFirstLaunch},
		catalog.SeriesJITCold:   {catalog.ArmFirstSymbol},
		catalog.SeriesJITWarm:   {catalog.ArmFirstSymbol},
		catalog.SeriesUpload:    {catalog.ArmToConstant, catalog.ArmToMalloc},
		catalog.SeriesLatency:   {catalog.ArmConstant, catalog.ArmGlobal, catalog.ArmShared},
		catalog.SeriesUpdate:    {catalog.ArmBySymbol, catalog.ArmByBuffer, catalog.ArmByParams},
		catalog.SeriesBroadcast: {catalog.ArmSerial, catalog.ArmFanOut, catalog.ArmThreads},
	} {
		for _, arm := range arms {
			assert.NotEmpty(t, run.Measured(series, arm), "%s %s", series, arm)
		}
	}
	assert.Len(t, run.Measured(catalog.SeriesBroadcast, catalog.ArmSerial), 2, "one case for each device count")
}
