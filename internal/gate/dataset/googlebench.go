package dataset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/text/textfile"
)

// googleFile is what Google Benchmark's --benchmark_format=json writes.
type googleFile struct {
	Context struct {
		Date    string `json:"date"`
		Host    string `json:"host_name"`
		CPUs    int    `json:"num_cpus"`
		Version string `json:"library_version"`
		Build   string `json:"library_build_type"`
	} `json:"context"`
	Benchmarks []googleRun `json:"benchmarks"`
}

// googleRun is one repetition of a benchmark, or a statistic of them all.
type googleRun struct {
	Name         string   `json:"name"`
	RunName      string   `json:"run_name"`
	Aggregate    string   `json:"aggregate_name"`
	Repetitions  int      `json:"repetitions"`
	RealTime     *float64 `json:"real_time"`
	CPUTime      *float64 `json:"cpu_time"`
	TimeUnit     string   `json:"time_unit"`
	Failed       bool     `json:"error_occurred"`
	ErrorMessage string   `json:"error_message"`
	Skipped      bool     `json:"skipped"`
	SkipMessage  string   `json:"skip_message"`
}

// googleKeys are the numbers of a run that are not counters.
var googleKeys = []string{"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads",
	"iterations", "real_time", "cpu_time", "total_allocated_bytes", "net_heap_growth"}

var (
	nanoseconds = map[string]float64{"": 1, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
	// notFinite matches what the library writes for such a number, which is not JSON.
	notFinite = lazily(`(?m)(":\s*)-?(?:NaN|Infinity)(\s*(?:[,}]|$))`)
)

func parseGoogleBenchmark(text []byte, name string) (*Set, error) {
	if bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) {
		text = notFinite().ReplaceAll(text, []byte("${1}null$2"))
	}
	var file googleFile
	// A counter is a key of the benchmark's own choosing, beside the library's.
	var open struct {
		Benchmarks []map[string]json.RawMessage `json:"benchmarks"`
	}
	if err := cmp.Or(textfile.DecodeJSON(text, name, &file), textfile.DecodeJSON(text, name, &open)); err != nil {
		return nil, err
	}
	g := googleReader{builder: newBuilder(name), repeated: map[string]bool{}, deviations: map[Key]float64{}}
	g.set.Remedy = "run the benchmarks with --benchmark_repetitions=10"
	g.configure("date", file.Context.Date)
	g.fact(facts.Host, file.Context.Host)
	if file.Context.CPUs > 0 {
		g.fact("cpus", strconv.Itoa(file.Context.CPUs))
	}
	g.fact("Google Benchmark", strings.TrimSpace(file.Context.Version+" "+file.Context.Build))
	// The means come last, and stand only for repetitions that the file leaves out.
	for _, aggregate := range []string{"", "stddev", "mean"} {
		for i := range file.Benchmarks {
			if run := &file.Benchmarks[i]; run.Aggregate == aggregate {
				if err := g.add(run, open.Benchmarks[i]); err != nil {
					return nil, fmt.Errorf("%s: benchmarks[%d]: %w", name, i, err)
				}
			}
		}
	}
	return g.finish(), nil
}

type googleReader struct {
	builder
	// repeated holds the benchmarks whose single repetitions are in the file.
	repeated   map[string]bool
	deviations map[Key]float64
}

func (g *googleReader) add(run *googleRun, fields map[string]json.RawMessage) error {
	name := cmp.Or(run.RunName, run.Name)
	switch {
	case name == "":
		return fmt.Errorf("has no %q", "name")
	case run.Failed:
		if failure := (Failure{Name: name}); !g.failed[failure] {
			g.failed[failure] = true
			g.set.Failures = append(g.set.Failures, Failure{Name: name, Cause: run.ErrorMessage})
		}
		return nil
	case run.Skipped:
		g.set.Skips = append(g.set.Skips, Skip{name, run.SkipMessage})
		return nil
	case run.RealTime == nil && run.CPUTime == nil, run.Aggregate != "" && g.repeated[name]:
		return nil // a fitted complexity, or a statistic of what is known in full
	}
	measures, err := run.measures(fields)
	for _, m := range measures {
		switch key := (Key{Name: name, Unit: m.unit}); {
		case err != nil:
		case run.Aggregate == "stddev":
			g.deviations[key] = m.value
		case run.Aggregate == "mean":
			spread := Spread{Samples: run.Repetitions}
			if deviation, known := g.deviations[key]; known && m.value > 0 {
				spread.Relative = deviation / m.value
			} else {
				spread.Samples = 0
			}
			err = g.observeMean(key, m.value, spread)
		default:
			g.repeated[name] = true
			err = g.observeUsable(key, m.value)
		}
	}
	return err
}

// measures returns the run's times in ns, and its counters under their own names.
func (r *googleRun) measures(fields map[string]json.RawMessage) ([]measure, error) {
	scale, known := nanoseconds[r.TimeUnit]
	if !known {
		return nil, fmt.Errorf("time_unit: %s is not ns, us, ms or s", textfile.Excerpt(r.TimeUnit))
	}
	var measures []measure
	if r.RealTime != nil {
		measures = append(measures, measure{*r.RealTime * scale, result.TimeUnit})
	} else {
		measures = append(measures, measure{math.NaN(), result.TimeUnit}) // for its warning
	}
	// Where a benchmark chose another clock, as GPU ones do, the CPU's only shows how the host waited.
	if r.CPUTime != nil && !strings.Contains(r.Name, "/manual_time") && !strings.Contains(r.Name, "/real_time") {
		measures = append(measures, measure{*r.CPUTime * scale, "cpu-ns/op"})
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var value *float64
		if key != "" && !slices.Contains(googleKeys, key) && json.Unmarshal(fields[key], &value) == nil && value != nil {
			measures = append(measures, measure{*value, key})
		}
	}
	return measures, nil
}
