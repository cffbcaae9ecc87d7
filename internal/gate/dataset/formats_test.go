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
	assert.Equal(t, []string{"copy/Device=1/N=2^4 gpu-ns/op [5e+08]", "copy/Device=1/N=2^4 batch-ns/op [2.5e+08]",
		"copy/Device=1/N=2^5 gpu-ns/op [2e+09]", "failed copy/N=2"}, brief(set))
	assert.Equal(t, &Spread{0.01, 500}, set.Series[1].Spread)
	assert.Nil(t, set.Series[2].Spread)
	assert.Equal(t, "Used GPU", set.Target.Device)
	assert.Equal(t, []Skip{{"copy/N=1", "too small"}}, set.Skips)
	assert.Len(t, set.Warnings, 1)
}

func TestFaultsInOtherToolsFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		google():                                                                         "is Google Benchmark's JSON, but holds no results",
		strings.TrimSuffix(google(`{}`), "]}"):                                           "the file is truncated",
		google(`{"name": "A", "real_time": "1"}`):                                        `"benchmarks.real_time" must be a finite number`,
		google(`{"real_time": 1}`):                                                       `benchmarks[0]: has no "name"`,
		google(`{"name": "A", "real_time": 1, "time_unit": "min"}`):                      `"min" is not ns, us, ms or s`,
		google(`{"name": "A", "real_time": 1}`) + google():                               "more text follows",
		nvbench(state("N=1", "cold/time/gpu/mean", "1,5")):                               `"1,5", which is not a number`,
		`{"meta": {"version": {"json": {"major": 2}}}, "devices": [], "benchmarks": []}`: "version 2 of nvbench's JSON",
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
