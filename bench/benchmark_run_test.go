package bench_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
)

// The benchmarks time nothing themselves. The first one starts a run of all the
// cases that the flags select, with a process for each -count, and each then
// reports what those processes measured.
var measured = sync.OnceValues(func() (*result.Run, error) {
	config, err := configFromFlags()
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	session, err := bench.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	for _, notice := range session.Notices() {
		fmt.Fprintln(os.Stderr, "Note:", notice)
	}
	planned := session.Planned()
	var names []string
	for _, c := range planned.Cases {
		if selects(flagValue("bench"), flagValue("skip"), benchmarkName(c)) {
			names = append(names, c.Name)
		}
	}
	if len(names) == 0 {
		return planned, nil
	}
	config.Only = bench.OnlyThese(names)
	run, err := bench.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	for _, warning := range run.Warnings {
		if !slices.Contains(planned.Warnings, warning) {
			fmt.Fprintln(os.Stderr, "Note:", warning)
		}
	}
	return run, run.WriteBenchmarkHeader(os.Stdout)
})

func flagValue(name string) string { return flag.Lookup("test." + name).Value.String() }

// benchtime is the flag as the user gave it, or empty.
var benchtime string

// takeOverBenchtime keeps -benchtime for the workers, and has Go call each benchmark once a repeat.
func takeOverBenchtime() error {
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "test.benchtime" {
			benchtime = f.Value.String()
		}
	})
	return flag.Set("test.benchtime", "1x")
}

func configFromFlags() (config bench.Config, err error) {
	list := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	}
	config = bench.Config{Backend: os.Getenv("GPUBENCH_BACKEND"), Cudart: os.Getenv("GPUBENCH_CUDART"), Emu: list(os.Getenv("GPUBENCH_EMU"))}
	for _, text := range list(os.Getenv("GPUBENCH_DEVICES")) {
		ordinal, err := strconv.Atoi(text)
		if err != nil {
			return config, fmt.Errorf("GPUBENCH_DEVICES: %q is not a device's number", text)
		}
		config.Devices = append(config.Devices, ordinal)
	}
	count, err := strconv.Atoi(flagValue("count"))
	if err != nil {
		return config, err
	}
	config.Processes = count * max(len(list(flagValue("cpu"))), 1)
	config.Seed = uint64(time.Now().UnixNano())
	if samples, counted := strings.CutSuffix(benchtime, "x"); counted {
		config.Budget, config.Precision = time.Hour, 1e-9 // so that the count ends the sampling
		config.Samples, err = strconv.Atoi(samples)
	} else if benchtime != "" {
		config.Budget, err = time.ParseDuration(benchtime)
	}
	return config, err
}

func benchmarkName(c result.Case) string {
	if slices.Contains(ownBenchmarks, c.Experiment) {
		return "Benchmark" + c.Name
	}
	return "BenchmarkOther/" + c.Name
}

// reportCases makes each measured case of an experiment a sub-benchmark.
func reportCases(b *testing.B, experiment string) {
	run, err := measured()
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range run.Cases {
		if c.Experiment != experiment {
			continue
		}
		process, lines := 0, c.BenchmarkLines()
		b.Run(strings.TrimPrefix(c.Name, experiment+"/"), func(b *testing.B) {
			reportProcess(b, c, lines[process%run.Processes])
			process++
		})
	}
}

// reportProcess gives the line that bench.txt has for the case and process.
func reportProcess(b *testing.B, c result.Case, line result.BenchmarkLine) {
	switch c.Status {
	case result.Failed:
		b.Fatal(c.Failure.Message)
	case result.Skipped:
		b.Skip(c.Reason)
	case result.OK:
	}
	b.ReportMetric(0, result.TimeUnit) // in place of Go's own figure
	b.N = max(b.N, line.Samples)       //nolint:staticcheck // the iterations were a worker's
	for _, f := range line.Figures {
		b.ReportMetric(f.Value, f.Unit)
	}
}
