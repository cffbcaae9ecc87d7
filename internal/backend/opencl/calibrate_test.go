package opencl

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/levels"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/testing/testenv"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// program is the path of a gpubench binary.
type program string

func buildProgram(b *testing.B) program {
	b.Helper()
	newRig(b)
	path := filepath.Join(b.TempDir(), "gpubench")
	output, err := exec.Command("go", "build", "-o", path, "gpubench/cmd/gpubench").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return program(path)
}

func (p program) measure(b *testing.B, flags ...string) *result.Run {
	b.Helper()
	dir := b.TempDir()
	output, err := exec.Command(string(p), append([]string{"run", "--backend", "opencl", "--out", dir}, flags...)...).CombinedOutput()
	require.NoError(b, err, "%s", output)
	run, err := result.Load(filepath.Join(dir, "results.json"))
	require.NoError(b, err)
	return run
}

// Target: the first two edges of the latency curve lie within a factor of two of
// one core's L1 data cache and L2, as lscpu has them.
func BenchmarkCalibrateOpenCLCacheEdges(b *testing.B) {
	output, err := exec.Command(testenv.Program(b, "lscpu"), "--caches=NAME,ONE-SIZE", "--bytes").Output()
	require.NoError(b, err)
	run := buildProgram(b).measure(b, "--only", "^Read/.*latency.*global")
	found := levels.Of(run.Measured(catalog.SeriesLatency, catalog.ArmGlobal))
	require.GreaterOrEqual(b, len(found), 2, "%+v", found)
	for i, cache := range []string{"L1d", "L2"} {
		want := figure(b, output, cache+`\s+`)
		b.ReportMetric(want/units.KiB, cache+"-lscpu-KiB")
		b.ReportMetric(float64(found[i].Bytes)/units.KiB, cache+"-edge-KiB")
		b.ReportMetric(found[i].Latency, cache+"-ns/load")
		ratio := float64(found[i].Bytes) / want
		assert.True(b, found[i].Edge && ratio >= 0.5 && ratio <= 2, "%s has %.0f bytes, and the curve %+v", cache, want, found)
	}
}

// figure returns the number that follows a pattern in a program's output.
func figure(b *testing.B, output []byte, pattern string) float64 {
	b.Helper()
	match := regexp.MustCompile(pattern + `([\d.]+)`).FindSubmatch(output)
	require.NotNil(b, match, "no %s in %s", pattern, output)
	value, err := strconv.ParseFloat(string(match[1]), 64)
	require.NoError(b, err)
	return value
}

func clpeak(b *testing.B, test string) []byte {
	b.Helper()
	output, err := exec.Command(testenv.Program(b, "clpeak"), "-p", "0", "-d", "0", test).Output()
	require.NoError(b, err)
	return output
}

// sideBySide reports clpeak's figure, that of its method through this back end,
// and gpubench's own. Target: the first two agree within 20%, so that what
// remains between the last two is the method.
func sideBySide(b *testing.B, unit string, theirs, theirMethod, ours float64) {
	b.Helper()
	b.ReportMetric(theirs, "clpeak-"+unit)
	b.ReportMetric(theirMethod, "same-method-"+unit)
	b.ReportMetric(ours, "gpubench-"+unit)
	assert.InEpsilon(b, theirs, theirMethod, 0.2, "%s: clpeak %.2f, same method %.2f, gpubench %.2f", unit, theirs, theirMethod, ours)
}

func median(b *testing.B, run *result.Run, series, arm string) float64 {
	b.Helper()
	cases := run.Measured(series, arm)
	require.Len(b, cases, 1)
	return summary.Main(cases[0]).Estimate().Value
}

func BenchmarkCalibrateOpenCLLaunchAgainstClpeak(b *testing.B) {
	run := buildProgram(b).measure(b, "--only", "^ColdStart/load=default/phase=steady-launch")
	r := newRig(b)
	var theirs, theirMethod []float64
	for range 9 {
		theirs = append(theirs, figure(b, clpeak(b, "--kernel-latency"), `Kernel launch latency : `))
		theirMethod = append(theirMethod, r.queuedToStart().Seconds()*1e6)
	}
	sideBySide(b, "us", stat.Median(theirs), stat.Median(theirMethod), median(b, run, catalog.SeriesPhases, catalog.ArmSteadyLaunch)/1e3)
}

// queuedToStart is clpeak's launch latency: the mean time from enqueue to start,
// by the profile, of a small kernel with a group on each compute unit.
func (r rig) queuedToStart() time.Duration {
	const launches, profilingCommandQueued = 20000, 0x1280
	about, err := r.Device(0)
	r.ok(err)
	bytes := about.Multiprocessors * 256 * 64
	launch, err := r.Bind(r.kernel(kernels.Symbols, "peek_buffer"), cuda.Shape{Blocks: about.Multiprocessors, Threads: 256},
		cuda.PtrArg(r.malloc(bytes)), cuda.PtrArg(r.malloc(bytes)), number(0), number(bytes))
	r.ok(errors.Join(err, r.LaunchKernel(launch, cuda.DefaultStream), r.DeviceSynchronize()))
	d, err := r.Runtime.(*backend).device(0)
	r.ok(err)
	var total time.Duration
	var holder event
	for range launches {
		d.queues[0].timed, d.queues[0].opener = true, &holder
		err := errors.Join(r.LaunchKernel(launch, cuda.DefaultStream), r.DeviceSynchronize())
		queued, err1 := d.timestamp(holder.after, profilingCommandQueued)
		started, err2 := d.timestamp(holder.after, profilingCommandStart)
		err = errors.Join(err, err1, err2, holder.after.drop(d.cl))
		if err != nil {
			r.t.Fatal(err)
		}
		total += started - queued
	}
	return total / launches
}

func BenchmarkCalibrateOpenCLCopyAgainstClpeak(b *testing.B) {
	const size = 256 * units.MiB
	run := buildProgram(b).measure(b, "--sizes", "256MiB", "--processes", "3",
		"--only", "^Copy/.*/from=(pageable/to=buffer|buffer/to=pageable)/mode=sync/until=done/size")
	theirs := clpeak(b, "--transfer-bandwidth")

	// clpeak copies 512 MiB, from an array that begins 16 bytes into a page. On PoCL a
	// copy is memcpy, whose speed depends on where in their pages its two ends begin.
	const bytes, offset = 2 * size, 16
	r := newRig(b)
	host, buffer := r.host(bytes+4096, cuda.Pageable, 1).Ptr, r.malloc(bytes)
	write := func(from cuda.Ptr) float64 { return r.bandwidth(buffer, from, bytes) }
	sideBySide(b, "write-GB/s", figure(b, theirs, `enqueueWriteBuffer +: `), write(host.Add(offset)),
		size/median(b, run, catalog.SeriesUpload, catalog.ArmToMalloc))
	b.ReportMetric(write(host.Add(2048)), "mid-page-write-GB/s")
	sideBySide(b, "read-GB/s", figure(b, theirs, `enqueueReadBuffer +: `), r.bandwidth(host.Add(offset), buffer, bytes),
		size/median(b, run, catalog.SeriesDownload, catalog.ArmFromMalloc))
}

// bandwidth is the mean rate of 20 copies that follow a first one, in GB/s.
func (r rig) bandwidth(dst, src cuda.Ptr, bytes int) float64 {
	const copies = 20
	r.ok(r.Memcpy(dst, src, bytes, cuda.Inferred))
	start := time.Now()
	for range copies {
		r.ok(r.Memcpy(dst, src, bytes, cuda.Inferred))
	}
	return float64(copies*bytes) / float64(time.Since(start))
}

// Target: of 20 comparisons of the Copy experiment with itself, at most 1 goes red.
func BenchmarkCalibrateOpenCLSelfComparison(b *testing.B) {
	const runs = 20
	gpubench := buildProgram(b)
	var red, rows int
	for range runs {
		ab := exec.Command(string(gpubench), "ab", "--a", "--backend opencl", "--b", "--backend opencl",
			"--only", "^Copy/", "--format", "json")
		ab.Dir = b.TempDir()
		output, err := ab.Output()
		require.Contains(b, []int{0, 1}, ab.ProcessState.ExitCode(), "%v", err)
		red += ab.ProcessState.ExitCode()
		var comparison struct {
			Rows []struct {
				Name, Verdict string
				Change        float64
			}
		}
		require.NoError(b, json.Unmarshal(output, &comparison))
		require.NotEmpty(b, comparison.Rows)
		rows += len(comparison.Rows)
		for _, row := range comparison.Rows {
			assert.NotEqual(b, "failed", row.Verdict, row.Name)
			if row.Verdict == "regressed" {
				b.Logf("%s regressed by %.0f%%", row.Name, 100*row.Change)
			}
		}
	}
	b.ReportMetric(float64(red), "red-of-20")
	b.ReportMetric(float64(rows)/runs, "rows/run")
	assert.LessOrEqual(b, red, 1)
}
