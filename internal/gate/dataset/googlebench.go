package dataset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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
	Benchmarks []json.RawMessage `json:"benchmarks"`
}

// googleRun is one repetition of a benchmark, or a statistic of them all.
type googleRun struct {
	Name, RunName, Aggregate string
	Repetitions, Threads     float64
	// Iterations is the sum over a repetition's threads. A statistic has the count of repetitions here.
	Iterations                float64
	RealTime, CPUTime         *float64
	TimeUnit                  string
	Failed, Skipped           bool
	ErrorMessage, SkipMessage string
	counters                  []measure
}

// googleCPUUnit is the unit of a run's cpu_time.
const googleCPUUnit = "cpu-ns/op"

// libraryCounters are the counters that the library defines, so that their meanings are known.
var libraryCounters = map[string]result.Direction{
	"bytes_per_second": result.Higher,
	"items_per_second": result.Higher,
	"allocs_per_iter":  result.Lower,
	"max_bytes_used":   result.Lower,
}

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
	if err := textfile.DecodeJSON(text, name, &file); err != nil {
		return nil, err
	}
	runs := make([]googleRun, len(file.Benchmarks))
	for i, object := range file.Benchmarks {
		if err := runs[i].decode(object); err != nil {
			return nil, fmt.Errorf("%s: benchmarks[%d]: %w", name, i, err)
		}
	}
	g := googleReader{builder: newBuilder(name), repeated: map[string]bool{}, deviations: map[Key]float64{}, unfixed: map[string]bool{}}
	g.set.Remedy = "run the benchmarks with --benchmark_repetitions=10"
	g.configure("date", file.Context.Date)
	g.fact(facts.Host, file.Context.Host)
	if file.Context.CPUs > 0 {
		g.fact("cpus", strconv.Itoa(file.Context.CPUs))
	}
	g.fact("Google Benchmark", strings.TrimSpace(file.Context.Version+" "+file.Context.Build))
	// The means come last, and stand only for repetitions that the file leaves out.
	for _, aggregate := range []string{"", "stddev", "mean"} {
		for i := range runs {
			if runs[i].Aggregate != aggregate {
				continue
			}
			if err := g.add(&runs[i]); err != nil {
				return nil, fmt.Errorf("%s: benchmarks[%d]: %w", name, i, err)
			}
		}
	}
	set := g.finish()
	for i := range set.Series {
		set.Series[i].Better = g.better(&set.Series[i])
	}
	return set, nil
}

// decode reads a run's object. The library writes counters after its own keys and
// beside them, under any name, so a key may come twice. Every number is a counter
// except the first under each of the library's keys for numbers.
func (r *googleRun) decode(object json.RawMessage) error {
	unused := new(float64)
	numbers := map[string]any{"repetitions": &r.Repetitions, "threads": &r.Threads, "iterations": &r.Iterations,
		"real_time": &r.RealTime, "cpu_time": &r.CPUTime, "family_index": unused, "per_family_instance_index": unused,
		"repetition_index": unused, "total_allocated_bytes": unused, "net_heap_growth": unused}
	others := map[string]any{"name": &r.Name, "run_name": &r.RunName, "aggregate_name": &r.Aggregate, "time_unit": &r.TimeUnit,
		"error_occurred": &r.Failed, "error_message": &r.ErrorMessage, "skipped": &r.Skipped, "skip_message": &r.SkipMessage}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return errors.New("must be an object")
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		number, notNumber := strconv.ParseFloat(string(value), 64)
		switch {
		case numbers[key] != nil:
			if json.Unmarshal(value, numbers[key]) != nil {
				return fmt.Errorf("%q must be a finite number, with no quotes", key)
			}
			delete(numbers, key)
		case notNumber == nil && key != "":
			r.counters = append(r.counters, measure{number, counterUnit(key)})
		case others[key] != nil:
			if json.Unmarshal(value, others[key]) != nil {
				return fmt.Errorf("%q holds a value of the wrong type", key)
			}
		}
	}
	return nil
}

// counterUnit returns a counter's name, changed only where it would join a row of times.
func counterUnit(name string) string {
	if name == result.TimeUnit || name == googleCPUUnit {
		return "counter-" + name
	}
	return name
}

// fixesIterations reports whether the run shows that its name fixes its count of
// iterations. An argument can be named "iterations" too, so the counts must agree.
func (r *googleRun) fixesIterations() bool {
	part := fmt.Sprintf("/iterations:%.0f/", r.Iterations/max(r.Threads, 1))
	return r.Aggregate == "" && strings.Contains(r.Name+"/", part)
}

type googleReader struct {
	builder
	// repeated holds the benchmarks whose single repetitions are in the file.
	repeated   map[string]bool
	deviations map[Key]float64
	// unfixed holds the benchmarks whose count of iterations may differ in another file.
	unfixed map[string]bool
}

// better returns a series' direction. The file does not say whether a user's counter
// is a sum, an average or a rate, and each can follow the count of iterations. So
// its name gives it a direction only where every run of the row has the same count.
func (g *googleReader) better(s *Series) result.Direction {
	if known, ok := libraryCounters[s.Unit]; ok {
		return known
	}
	if g.unfixed[s.Name] && s.Unit != result.TimeUnit && s.Unit != googleCPUUnit {
		return result.Neutral
	}
	return direction(s.Unit)
}

func (g *googleReader) add(run *googleRun) error {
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
	if !run.fixesIterations() {
		g.unfixed[name] = true
	}
	measures, err := run.measures()
	for _, m := range measures {
		switch key := (Key{Name: name, Unit: m.unit}); {
		case err != nil:
		case run.Aggregate == "stddev":
			g.deviations[key] = m.value
		case run.Aggregate == "mean":
			spread := Spread{Samples: int(run.Repetitions)}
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
func (r *googleRun) measures() ([]measure, error) {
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
		measures = append(measures, measure{*r.CPUTime * scale, googleCPUUnit})
	}
	return append(measures, r.counters...), nil
}
