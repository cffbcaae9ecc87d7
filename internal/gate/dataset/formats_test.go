package dataset

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/synthetic"
)

func google(runs ...string) string {
	return `{"context": {"date": "2026-03-04T11:00:00+01:00", "num_cpus": 2}, "benchmarks": [` + strings.Join(runs, ",\n") + "]}"
}

func TestGoogleBenchmark(t *testing.T) {
	set := read(t, google(
		`{"name": "BM_A/8", "run_name": "BM_A/8", "threads": 1, "iterations": 9, "real_time": 2, "cpu_time": 1, "time_unit": "us", "bytes_per_second": 5e3, "label": "x"}`,
		`{"name": "BM_A/8", "run_name": "BM_A/8", "real_time": 3, "cpu_time": 1, "time_unit": "us", "bytes_per_second": -Infinity, "odd": NaN}`,
		`{"name": "BM_A/8_mean", "run_name": "BM_A/8", "aggregate_name": "mean", "real_time": 2.5, "time_unit": "us"}`,
		`{"name": "BM_A_BigO", "run_name": "BM_A", "aggregate_name": "BigO", "cpu_coefficient": 1}`,
		`{"name": "BM_B_mean", "run_name": "BM_B", "aggregate_name": "mean", "repetitions": 10, "real_time": 4, "time_unit": "ms"}`,
		`{"name": "BM_B_median", "run_name": "BM_B", "aggregate_name": "median", "repetitions": 10, "real_time": 5, "time_unit": "ms"}`,
		`{"name": "BM_B_stddev", "run_name": "BM_B", "aggregate_name": "stddev", "repetitions": 10, "real_time": 1, "time_unit": "ms"}`,
		`{"name": "BM_C", "error_occurred": true, "error_message": "no device", "real_time": 0}`,
		`{"name": "BM_C", "error_occurred": true, "error_message": "no device", "real_time": 0}`,
		`{"name": "BM_E/manual_time", "real_time": 7, "cpu_time": 1}`,
		`{"name": "BM_E/manual_time", "real_time": NaN, "cpu_time": 1}`,
		`{"name": "BM_D", "skipped": true, "skip_message": "too large", "real_time": 0}`))
	assert.Equal(t, []string{"BM_A/8 ns/op [2000 3000]", "BM_A/8 cpu-ns/op [1000 1000]", "BM_A/8 bytes_per_second [5000]",
		"BM_E/manual_time ns/op [7]", "BM_B ns/op [4e+06]", "failed BM_C"}, brief(set))
	assert.Equal(t, result.Higher, set.Series[2].Better)
	assert.Equal(t, &Spread{0.25, 10}, set.Series[4].Spread)
	assert.Len(t, set.Warnings, 1)
	assert.Equal(t, []Skip{{"BM_D", "too large"}}, set.Skips)
	assert.Equal(t, 10, set.Time.Hour())
	require.NoError(t, set.Check())
}

func directions(set *Set) map[string]result.Direction {
	better := map[string]result.Direction{}
	for _, s := range set.Series {
		better[s.Unit] = s.Better
	}
	return better
}

func TestAUsersCounterHasADirectionOnlyWhereTheIterationsAreFixed(t *testing.T) {
	const numbers = `"real_time": 2, "cpu_time": 2, "total_bytes": 4e3, "gpu_ms": 1, "FLOPS": 9, "rows": 3,
		"bytes_per_second": 1, "items_per_second": 1, "allocs_per_iter": 1, "max_bytes_used": 1`
	for run, fixed := range map[string]bool{
		`"name": "Fill", "iterations": 700`:                                                     false,
		`"name": "Fill/iterations:70", "iterations": 70`:                                        true,
		`"name": "Fill/iterations:70/threads:2", "iterations": 140, "threads": 2`:               true,
		`"name": "Fill/iterations:700", "iterations": 70`:                                       false,
		`"name": "Fill/max_iterations:70", "iterations": 70`:                                    false,
		`"name": "Fill/iterations:8/repeats:8_mean", "aggregate_name": "mean", "iterations": 8`: false,
	} {
		want := map[string]result.Direction{"ns/op": result.Lower, "cpu-ns/op": result.Lower,
			"bytes_per_second": result.Higher, "items_per_second": result.Higher, "allocs_per_iter": result.Lower, "max_bytes_used": result.Lower,
			"total_bytes": result.Neutral, "gpu_ms": result.Neutral, "FLOPS": result.Neutral, "rows": result.Neutral}
		if fixed {
			want["total_bytes"], want["gpu_ms"], want["FLOPS"] = result.Lower, result.Lower, result.Higher
		}
		assert.Equal(t, want, directions(read(t, google("{"+run+", "+numbers+"}"))), run)
	}
}

func TestACounterMayHaveTheNameOfAnythingElse(t *testing.T) {
	set := read(t, google(`{"name": "A", "repetitions": 1, "iterations": 9, "real_time": 2, "time_unit": "ns",
		"Real_Time": 3.0, "iterations": 4.0, "name": 5.0, "ns/op": 6.0, "real_time": 7.0, "repetitions": 8.5, "skipped": 9.0}`))
	assert.Equal(t, []string{"A ns/op [2]", "A Real_Time [3]", "A iterations [4]", "A name [5]", "A counter-ns/op [6]",
		"A real_time [7]", "A repetitions [8.5]", "A skipped [9]"}, brief(set))
	for _, s := range set.Series[1:] {
		assert.Equal(t, result.Neutral, s.Better, s.Unit)
	}
}

func nvbench(states ...string) string {
	return `{"devices": [{"id": 0, "name": "Idle GPU"}, {"id": 1, "name": "Used GPU"}], "benchmarks": [{"name": "copy", "states": [` +
		strings.Join(states, ",") + "]}]}"
}

// state takes tags and values in turn.
func state(name string, summaries ...string) string {
	var list []string
	for i := 0; i < len(summaries); i += 2 {
		list = append(list, fmt.Sprintf(`{"tag": "nv/%s", "data": [{"name": "value", "value": %q}]}`, summaries[i], summaries[i+1]))
	}
	return fmt.Sprintf(`{"name": "Device=1 %s", "device": 1, "summaries": [%s]}`, name, strings.Join(list, ","))
}

func TestNVBench(t *testing.T) {
	set := read(t, nvbench(
		state("N=2^4", "cold/sample_size", "500", "cold/time/gpu/mean", "0.5", "cold/time/gpu/stdev/relative", "0.01", "batch/time/gpu/mean", "0.25"),
		state("N=2^5", "cold/sample_size", "2", "cold/time/gpu/mean", "2", "cold/time/gpu/stdev/relative", "inf"),
		state("N=2^6", "cpu_only/time/cpu/mean", "nan"),
		`{"name": "N=1", "device": 1, "summaries": null, "is_skipped": true, "skip_reason": "too small"}`,
		`{"name": "N=2", "device": 1, "is_skipped": true, "skip_reason": "Unexpected error: out of memory"}`))
	assert.Equal(t, []string{"copy/Device=0/N=2^4 gpu-ns/op [5e+08]", "copy/Device=0/N=2^4 batch-ns/op [2.5e+08]",
		"copy/Device=0/N=2^5 gpu-ns/op [2e+09]", "failed copy/N=2"}, brief(set))
	assert.Equal(t, &Spread{0.01, 500}, set.Series[1].Spread)
	assert.Nil(t, set.Series[2].Spread)
	assert.Equal(t, "Used GPU", set.Target.Device)
	assert.Equal(t, []Skip{{"copy/N=1", "too small"}}, set.Skips)
	assert.Len(t, set.Warnings, 1)
}

func TestNVBenchGivesTheMedianWhereItHasQuartiles(t *testing.T) {
	for unit, prefix := range map[string][2]string{"gpu-ns/op": {"cold/", "cold/time/gpu/"}, "cpu-ns/op": {"cpu_only/", "cpu_only/time/cpu/"}} {
		series := func(samples, q1, q3 string) Series {
			time := prefix[1]
			return read(t, nvbench(state("N=1", prefix[0]+"sample_size", samples, time+"mean", "3", time+"stdev/relative", "0.5",
				time+"q1", q1, time+"median", "2", time+"q3", q3))).Series[0]
		}
		tight := series("1000", "1.99", "2.01698")
		assert.Equal(t, unit, tight.Unit)
		assert.Equal(t, []float64{2e9}, tight.Values)
		assert.InDelta(t, 0.01, tight.Spread.Relative, 1e-9)
		assert.Equal(t, 1000, tight.Spread.Samples)
		assert.Nil(t, series("4", "2", "2").Spread, "four samples say too little about noise")
		for _, unusable := range []Series{series("1000", "nan", "2.1"), series("1000", "1.9", "inf"), series("1000", "2.1", "1.9")} {
			assert.Equal(t, []float64{3e9}, unusable.Values)
			assert.Equal(t, &Spread{0.5, 1000}, unusable.Spread)
		}
	}
}

// clocked is a state with one time, taken at an SM clock in Hz.
func clocked(name, seconds, hz string) string {
	return state(name, "cold/time/gpu/mean", seconds, "cold/sm_clock_rate/mean", hz)
}

func TestNVBenchPacesAreThePeriodsOfTheSMClock(t *testing.T) {
	cycles := func(s Series) float64 { return s.Values[0] / s.Paces[0] }
	fast, slow := read(t, nvbench(clocked("N=1", "1e-4", "1.98e9"))), read(t, nvbench(clocked("N=1", "1.1e-4", "1.8e9")))
	assert.InDelta(t, 198000, cycles(fast.Series[0]), 1e-6)
	assert.InDelta(t, 198000, cycles(slow.Series[0]), 1e-6)
	assert.Equal(t, []Change{{"SM clock", "1980 MHz", "1800 MHz"}}, Changes(fast, slow))
	assert.True(t, Changes(fast, slow)[0].Passing())

	set := read(t, nvbench(
		state("N=1", "cold/time/gpu/mean", "1", "batch/time/gpu/mean", "1", "cpu_only/time/cpu/mean", "1", "cold/sm_clock_rate/mean", "2e9"),
		clocked("N=2", "1", "1e9"), clocked("N=3", "nan", "1.7532e9"), clocked("N=4", "1", "0"), clocked("N=5", "1", "inf")))
	var paces [][]float64
	for _, s := range set.Series {
		paces = append(paces, s.Paces)
	}
	assert.Equal(t, [][]float64{{0.5}, {0.5}, nil, {1}, nil, nil}, paces)
	assert.Equal(t, "1755 MHz", set.Facts[smClockFact])
	assert.NotContains(t, read(t, nvbench(clocked("N=1", "1", "0"))).Facts, smClockFact)
}

func TestNVBenchDevicesAreNumberedFromZero(t *testing.T) {
	named := func(name, seconds string) string {
		return strings.Replace(state("", "cold/time/gpu/mean", seconds), "Device=1 ", name, 1)
	}
	for _, device := range []string{"0", "1", "12"} {
		set := read(t, nvbench(named("Device="+device+" N=1", "1"), named("N=1 Device=7", "2")))
		assert.Equal(t, []string{"copy/Device=0/N=1 gpu-ns/op [1e+09]", "copy/N=1/Device=7 gpu-ns/op [2e+09]"}, brief(set))
	}
	set := read(t, nvbench(named("Device=10", "1"), named("Device=2", "2")))
	assert.Equal(t, []string{"copy/Device=1 gpu-ns/op [1e+09]", "copy/Device=0 gpu-ns/op [2e+09]"}, brief(set))
}

func TestFaultsInOtherToolsFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		google():                                  "is Google Benchmark's JSON, but holds no results",
		strings.TrimSuffix(google(`{}`), "]}"):    "the file is truncated",
		google(`{"name": "A", "real_time": "1"}`): `benchmarks[0]: "real_time" must be a finite number`,
		google(`7`):                               "benchmarks[0]: must be an object",
		google(`{"name": ["A"]}`):                 "of the wrong type",
		google(`{"real_time": 1}`):                `benchmarks[0]: has no "name"`,
		google(`{"name": "A", "real_time": 1, "time_unit": "min"}`):                      `"min" is not ns, us, ms or s`,
		google(`{"name": "A", "real_time": 1}`) + google():                               "more text follows",
		nvbench(state("N=1", "cold/time/gpu/mean", "1,5")):                               `"1,5", which is not a number`,
		`{"meta": {"version": {"json": {"major": 2}}}, "devices": [], "benchmarks": []}`: "version 2 of nvbench's JSON",
		`{"version": 2, "exit_status": 0, "findings": [], "kernels": []}`:                "version 2 of trace.json",
		`{"results": [{"mean": 1}]}`:                                                     Accepted(),
		"name,time\nA,1\n":                                                               Accepted(),
	} {
		_, err := Read(strings.NewReader(text), "f")
		assert.ErrorContains(t, err, want)
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), 1+len(p)/len(e))), nil
}

func TestEndlessTextIsRefusedAtTheLimitForText(t *testing.T) {
	_, err := Read(io.MultiReader(strings.NewReader(`{"Time":"1","Action":"start"}`), endless("y\n")), "f")
	assert.EqualError(t, err, "f: larger than the limit of 128 MiB for benchmark text")
}

func TestPairedAnswersAreSeries(t *testing.T) {
	units := map[string]string{}
	for _, s := range FromRun(synthetic.Small(1), "f").Series {
		if s.Pairing != nil {
			units[s.Name] = s.Unit
			assert.Len(t, s.Values, 6)
		}
		if s.Name == "Answer/symbol-vs-memcpy" {
			assert.InDelta(t, 1000, s.Values[0], 400)
			assert.InDelta(t, 8400, s.Pairing.BaseTime, 200)
		}
	}
	assert.Subset(t, units, map[string]string{"Answer/symbol-vs-memcpy": "ns/op", "Answer/first-call": "ns/op", "Answer/divergence": RatioUnit})
}
