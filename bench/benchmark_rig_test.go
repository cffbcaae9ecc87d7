package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/sampler"
	"gpubench/internal/stat"
)

// BuiltIn is the built-in suite. That imports this package, so only the external
// tests can import it, and their TestMain sets this.
var BuiltIn []Experiment

// rig is the back end and plan that the benchmarks share.
type rig struct {
	session *Session
	cases   []Planned
	open    func() (*Env, error)
}

var loadRig = sync.OnceValues(func() (*rig, error) {
	config, err := configFromEnvironment()
	if err != nil {
		return nil, err
	}
	session, err := Start(context.Background(), config)
	if err != nil {
		return nil, err
	}
	for _, notice := range session.Notices() {
		fmt.Fprintln(os.Stderr, "Note:", notice)
	}
	header := session.Planned()
	for i, line := range session.outline.Cases {
		header.Cases[i].Metrics = line.Record.Metrics
	}
	r := &rig{session: session}
	r.open = sync.OnceValues(func() (*Env, error) {
		rt, err := openOn(session.machine.Backend, session.scope.Devices[0], nil)
		env := &Env{Runtime: rt, Devices: session.scope.Devices}
		if err == nil && session.job(nil).Warm {
			env.warmer = func(rt cuda.Runtime, stream cuda.Stream) {
				if err := warmStream(rt, stream); err != nil {
					fmt.Fprintln(os.Stderr, "Note: a stream could not be warmed:", err)
				}
			}
			env.WarmStream(cuda.DefaultStream)
		}
		return env, err
	})
	r.cases, _, err = session.scope.Plan(BuiltIn, control)
	return r, errors.Join(err, header.WriteBenchmarkHeader(os.Stdout))
})

func configFromEnvironment() (Config, error) {
	list := func(name string) []string {
		return strings.FieldsFunc(os.Getenv(name), func(r rune) bool { return r == ',' || r == ' ' })
	}
	config := Config{Backend: os.Getenv("GPUBENCH_BACKEND"), Cudart: os.Getenv("GPUBENCH_CUDART"), Emu: list("GPUBENCH_EMU")}
	for _, text := range list("GPUBENCH_DEVICES") {
		ordinal, err := strconv.Atoi(text)
		if err != nil {
			return config, fmt.Errorf("GPUBENCH_DEVICES: %q is not a device's number", text)
		}
		config.Devices = append(config.Devices, ordinal)
	}
	return config, nil
}

// RunBenchmarks runs each case of an experiment as a sub-benchmark.
func RunBenchmarks(b *testing.B, name string) {
	r, err := loadRig()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { require.NoError(b, r.session.dropCaches()) })
	for index, c := range r.cases {
		if c.Experiment != name {
			continue
		}
		b.Run(strings.TrimPrefix(c.Name, name+"/"), func(b *testing.B) {
			switch {
			case c.Skip != nil:
				b.Skip(c.Skip)
			case c.Script != nil:
				r.benchmarkScript(b, index)
			default:
				r.benchmarkSteady(b, index)
			}
		})
	}
}

func endOn(b *testing.B, o outcome) {
	b.Helper()
	if o.Failure != nil {
		b.Fatal(o.Failure.Message)
	}
	if o.Skip != "" {
		b.Skip(o.Skip)
	}
}

// benchmarkScript starts a fresh process for each iteration.
func (r *rig) benchmarkScript(b *testing.B, index int) {
	var times []float64
	for b.Loop() {
		outcomes, err := r.session.scriptOutcomes(b.Context(), []int{index})
		if err != nil {
			outcomes = r.session.lostOutcomes(err, index)
		}
		endOn(b, outcomes[0])
		times = append(times, stat.Median(outcomes[0].Metrics[0].Steady))
	}
	b.ReportMetric(stat.Median(times), result.TimeUnit)
}

// benchmarkSteady warms the case up with the sampler, and then takes one sample
// for each iteration. As in `gpubench run`, the figures are medians, and leave
// out a Trial's Before and After.
func (r *rig) benchmarkSteady(b *testing.B, index int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c, j := &r.cases[index], r.session.job(nil)
	check := func(err error) {
		if err != nil {
			endOn(b, endedBy(err, index, c.Calls, j.Scope.API))
		}
	}
	worker, err := r.open()
	check(err)
	check(worker.Runtime.SetDevice(j.Scope.Devices[0].Ordinal))
	env := worker.Fork(j.rand(c.Name))
	defer func() { check(env.Release()) }()
	arm, err := prepareArm(c.Case, env, j.Scope.API)
	check(err)
	warmUp := j.sampler(c.Name, func(int) {}, func(error) bool { return false })
	check(warmUp.Sample([]sampler.Arm{arm})[0].Err)

	// The latest samples are kept in a ring, so that the loop allocates nothing.
	const ringSize = 4096
	metrics := c.measures()
	readings := make([]float64, ringSize*len(metrics))
	taken := 0
	for b.Loop() {
		at := taken % ringSize * len(metrics)
		_, err := arm.Once(clock.Now, readings[at:at+len(metrics)])
		check(err)
		taken++
	}
	check(arm.Verify())

	b.ReportMetric(0, result.TimeUnit) // Go's own figure includes the untimed parts
	for i, m := range metrics {
		var values []float64
		for reading := range slices.Chunk(readings[:min(taken, ringSize)*len(metrics)], len(metrics)) {
			values = append(values, reading[i])
		}
		values = slices.DeleteFunc(values, math.IsNaN)
		if len(values) == 0 {
			continue
		}
		median := stat.Median(values)
		b.ReportMetric(median, m.Unit)
		if m.Unit == result.TimeUnit && c.Bytes > 0 && median > 0 {
			b.ReportMetric(float64(c.Bytes)/median*1e3, "MB/s")
		}
	}
}
