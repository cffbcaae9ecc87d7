package gpu

import (
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

const (
	toSymbol = "Copy/call=cudaMemcpyToSymbol/from=pageable/to=constant/mode=sync/until=done/size="
	toBuffer = "Copy/call=cudaMemcpy/from=pageable/to=buffer/mode=sync/until=done/size="
	floor    = "Control/work=floor"
)

// turns holds each case's median in each turn, by gpubench and by plain C++.
type turns struct {
	measured, plain map[string][]float64
	emulated        bool
}

// takeTurns alternates processes of gpubench, which measure the cases that match
// only, with processes of testdata/crosscheck.cu.
func takeTurns(t testing.TB, only string, count int) turns {
	t.Helper()
	compiler := nvcc(t)
	session, err := bench.Start(t.Context(), bench.Config{Backend: "cuda", Cudart: os.Getenv("GPUBENCH_CUDART"), Only: only, Processes: count})
	require.NoError(t, err)
	command := plainCommand(t, compiler, session.Planned().Environment)

	all := turns{measured: map[string][]float64{}, plain: map[string][]float64{}}
	plain := func() {
		for line := range strings.Lines(output(t, command[0], command[1:]...)) {
			var name string
			var samples int
			var ns float64
			if _, err := fmt.Sscanf(line, "Benchmark%s %d %g ns/op", &name, &samples, &ns); err == nil {
				all.plain[name] = append(all.plain[name], ns)
			}
		}
	}
	first, second := plain, func() { session.Next(t.Context()) }
	for range count {
		first()
		second()
		first, second = second, first
	}
	run := session.Finish(t.Context())
	require.False(t, run.Failed(), "gpubench's run failed")
	all.emulated = run.Emulated
	for _, c := range run.Cases {
		if m := c.Metric(result.TimeUnit); m != nil {
			for _, p := range m.Processes {
				all.measured[c.Name] = append(all.measured[c.Name], stat.Median(p.Steady))
			}
		}
	}
	require.Len(t, all.plain, 7, "two calls at three sizes, and the floor")
	selected := regexp.MustCompile(only)
	maps.DeleteFunc(all.plain, func(name string, _ []float64) bool { return name != floor && !selected.MatchString(name) })
	for name := range all.plain {
		require.Len(t, all.measured[name], count, name)
	}
	return all
}

// plainCommand builds the C++ program, and returns the command that runs it as
// gpubench ran: with the same runtime library, on the same device and CPUs.
func plainCommand(t testing.TB, compiler string, env result.Environment) []string {
	t.Helper()
	dir, device := sources(t), env.Devices[0]
	program := filepath.Join(dir, "crosscheck")
	// The device's own code needs no compiling by a driver that may be older than nvcc.
	arch := "sm_" + strconv.Itoa(device.Capability)
	if !strings.Contains(output(t, compiler, "--list-gpu-code"), arch+"\n") {
		arch = "all-major"
	}
	require.NoError(t, os.Symlink(env.Library, filepath.Join(dir, "libmeasured.so")))
	flags := []string{"-O2", "-arch=" + arch, "-Wno-deprecated-gpu-targets", program + ".cu", "-o", program}
	linked := append([]string{"-cudart", "none", "-cudadevrt", "none", "-L", dir, "-lmeasured",
		"-Xlinker", "-rpath=" + filepath.Dir(env.Library) + ":" + dir}, flags...)
	if e2e.Finish(t, exec.CommandContext(t.Context(), compiler, linked...)).Status != 0 {
		t.Logf("this nvcc cannot link with %s, so the C++ program uses nvcc's own runtime", env.Library)
		output(t, compiler, flags...)
	}
	command := []string{program, strconv.Itoa(device.Ordinal)}
	if taskset, err := exec.LookPath("taskset"); err == nil && len(env.Pinned) > 0 {
		cpus := strings.ReplaceAll(strings.Trim(fmt.Sprint(env.Pinned), "[]"), " ", ",")
		return append([]string{taskset, "-c", cpus}, command...)
	}
	return command
}

// each estimates the median over the turns of what f makes of one.
func (all turns) each(f func(turn int) float64) stat.Estimate {
	values := make([]float64, len(all.plain[floor]))
	for i := range values {
		values[i] = f(i)
	}
	return stat.EstimateMedian(values)
}

// ratio is gpubench's time for a case over C++'s.
func (all turns) ratio(name string) stat.Estimate {
	return all.each(func(i int) float64 { return all.measured[name][i] / all.plain[name][i] })
}

// lookUp is ToSymbol minus Memcpy at 4 KiB, in one side's times.
func (all turns) lookUp(times map[string][]float64) stat.Estimate {
	return all.each(func(i int) float64 { return times[toSymbol+"4KiB"][i] - times[toBuffer+"4KiB"][i] })
}

func TestTimesAgreeWithPlainCUDA(t *testing.T) {
	testenv.GPU(t)
	t.Run("among all copies", func(t *testing.T) { takeTurns(t, "^Copy/", 10).agree(t) })
	// No other case warms the stream for these.
	t.Run("alone", func(t *testing.T) { takeTurns(t, "^("+toSymbol+"|"+toBuffer+")4KiB", 10).agree(t) })
}

// The host's speed drifts by a few percent between turns, so a case disagrees
// only where its whole interval lies beyond the tolerance.
func (all turns) agree(t *testing.T) {
	tolerance, minNS := 0.03, 30.0
	if all.emulated { // a stand-in's copy costs little more than the call
		tolerance, minNS = 0.5, 2000
	}
	for name, plain := range all.plain {
		ratio, ns := all.ratio(name), stat.Median(plain)
		t.Logf("%s: %.0f ns, and %.0f ns in C++", name, stat.Median(all.measured[name]), ns)
		margin := max(tolerance, minNS/ns)
		assert.Less(t, ratio.Low, 1+margin, "gpubench's time is above that of plain CUDA C++: %s", name)
		assert.Greater(t, ratio.High, 1/(1+margin), "gpubench's time is below that of plain CUDA C++: %s", name)
	}
	measured, plain := all.lookUp(all.measured).Value, all.lookUp(all.plain).Value
	t.Logf("ToSymbol minus Memcpy: %.0f ns, and %.0f ns in C++", measured, plain)
	assert.InDelta(t, plain, measured, max(2*minNS, math.Abs(plain)/5), "the two disagree on what ToSymbol adds")
}

// BenchmarkAgainstPlainCUDA holds the 4 KiB copies and the floor to their targets.
func BenchmarkAgainstPlainCUDA(b *testing.B) {
	testenv.GPU(b)
	all := takeTurns(b, "^Copy/", 24)
	ratio := all.ratio(toSymbol + "4KiB")
	measured, plain, least := all.lookUp(all.measured).Value, all.lookUp(all.plain).Value, stat.Median(all.measured[floor])
	report(b, map[string]float64{
		"ratio": ratio.Value, "ratio-low": ratio.Low, "ratio-high": ratio.High,
		"symbol-ns": stat.Median(all.measured[toSymbol+"4KiB"]), "symbol-c++-ns": stat.Median(all.plain[toSymbol+"4KiB"]),
		"look-up-ns": measured, "look-up-c++-ns": plain, "floor-ns": least, "floor-c++-ns": stat.Median(all.plain[floor]),
	})
	assert.InDelta(b, 1, ratio.Value, 0.01, "ToSymbol over C++")
	assert.InDelta(b, plain, measured, 20, "ToSymbol minus Memcpy")
	assert.LessOrEqual(b, least, 45.0, "the floor")
}
