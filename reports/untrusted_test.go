package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/synthetic"
)

const payload = "=1+1 </text></svg></title></pre><script>alert(1)</script><img src=//h/x>\" onload=\"x [a](//h) | ```\n# ../../x \x1b[2J\u009b\u202e\x00"

// awkwardRun has payload in every text that a report shows.
func awkwardRun(seed uint64) *result.Run {
	run := synthetic.Small(seed)
	failure := &result.Failure{Kind: payload, Message: payload, Call: payload, Error: payload, Output: payload}
	run.Tool, run.Command, run.Warnings, run.SelfTest = payload, []string{payload}, []string{payload, strings.Repeat("W", 5000)}, failure
	run.Environment = result.Environment{Backend: payload, Library: payload, Runtime: payload, Driver: payload, DriverRelease: payload,
		Host: fmt.Sprint(payload, seed), OS: payload, Arch: payload, CPU: payload, Go: payload, Variables: []string{payload}, Planted: []string{payload},
		Devices: []result.Device{{Name: payload, UUID: payload, PCI: payload, Before: &result.DeviceState{Throttles: []string{payload}}}}}
	for i := range run.Cases {
		run.Cases[i].Label = payload
	}
	run.Experiments = append(run.Experiments, result.Experiment{Name: payload, Method: payload, Series: []result.Series{{ID: payload, Title: payload}}})
	for i, status := range []result.Status{result.OK, result.OK, result.Skipped, result.Failed} {
		c := result.Case{Name: fmt.Sprint(payload, i), Experiment: payload, Series: payload, Panel: payload, Arm: payload, Label: payload,
			X: result.Sweep{Key: payload, Value: i}, Status: status, Reason: payload, Metrics: ownRun().Cases[0].Metrics}
		c.Metrics[0].Unit = payload
		if status == result.Failed {
			c.Failure = failure
		}
		run.Cases = append(run.Cases, c)
	}
	return run
}

func TestTextStaysText(t *testing.T) {
	for _, runs := range [][]*result.Run{{awkwardRun(1)}, {awkwardRun(1), awkwardRun(2), awkwardRun(3)}} {
		for name, write := range formats {
			report := written(t, write, runs...)
			assert.Contains(t, report, "alert(1)", name)
			assert.False(t, strings.ContainsAny(report, "\x1b\u009b\u202e\x00"), name)
			if name != "html" { // which shows a worker's output line by line
				assert.NotContains(t, report, "\n# ../", name)
			}
		}
		assert.NotRegexp(t, `<script>alert|<img|" onload`, written(t, HTML, runs...))

		markdown := regexp.MustCompile("(?s)\n````\n.*\n````\n").ReplaceAllString(written(t, Markdown, runs...), "")
		assert.NotRegexp(t, `[^\\](<script|<img|\[a\]|`+"`)", markdown)

		for _, record := range csvRecords(t, runs...) {
			for column, cell := range record {
				assert.NotRegexp(t, `^\s*[=+@-]`, cell, column)
			}
		}
		for _, p := range galleryOf(t, runs...).all {
			assert.Regexp(t, `^[a-z0-9][a-z0-9-]{0,70}\.png$`, p.file)
		}
	}
}

// damage changes a run at random, within what a results file may hold.
func damage(run *result.Run, random *rand.Rand) {
	run.Cases = slices.DeleteFunc(run.Cases, func(result.Case) bool { return random.IntN(6) == 0 })
	if random.IntN(4) == 0 {
		run.Experiments, run.Environment.Devices = nil, nil
	}
	values, rate := []float64{0, 0, 1, -5, 1e-30, 1e30, -1e30}, 10+random.IntN(60)
	for i := range run.Cases {
		c, other := &run.Cases[i], run.Cases[random.IntN(len(run.Cases))]
		m := &c.Metrics[0]
		changes := []func(){
			func() { m.Processes = m.Processes[:random.IntN(3)] },
			func() { m.Processes[0].Steady = nil },
			func() { m.Unit = "other" },
			func() { c.Metrics = append(c.Metrics, result.Metric{Unit: "empty", Better: result.Higher}) },
			func() { c.Metrics = nil },
			func() { c.X = other.X },
			func() { c.X.Value, c.Bytes = random.IntN(2)<<50, random.IntN(2)<<50 },
			func() { c.Series, c.Panel = other.Series, other.Panel },
			func() { c.Arm, c.Label, c.Experiment = "", "", "" },
			func() {
				level := values[random.IntN(len(values))]
				for p := range m.Processes {
					m.Processes[p].Steady = slices.Repeat([]float64{level}, 8)
				}
			},
		}
		if n := random.IntN(rate); n < len(changes) {
			changes[n]()
		}
	}
}

func reportsAnyhow(t *testing.T, runs ...*result.Run) {
	for name, write := range formats {
		report := written(t, write, runs...)
		assert.True(t, name != "json" || json.Valid([]byte(report)))
		for line := range strings.Lines(report) {
			for _, slip := range []string{"NaN", "Inf ", "+Inf", "-Inf", "%!"} {
				require.NotContains(t, line, slip, name)
			}
		}
	}
}

func FuzzAnyLoadableFileIsReported(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		runs := cluster(1 + 2*int(seed%3/2))
		for i, run := range runs {
			damage(run, rand.New(rand.NewPCG(seed, uint64(i))))
			var file bytes.Buffer
			require.NoError(t, run.WriteJSON(&file))
			_, err := result.Read(&file, "damaged")
			require.NoError(t, err)
		}
		reportsAnyhow(t, runs...)
	})
}

func TestEmptyAndZeroRuns(t *testing.T) {
	zero := synthetic.Small(1)
	scale(zero, "/", 0)
	reportsAnyhow(t, zero)
	reportsAnyhow(t, &result.Run{})
	reportsAnyhow(t, &result.Run{}, zero, zero, zero)
}
