package bench_test

import (
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"gpubench/bench"
	"gpubench/bench/suite"
)

func TestMain(m *testing.M) {
	bench.BuiltIn = suite.All()
	bench.ServeWorker(bench.ServedInTests()...)
	// There are hundreds of cases, so Go's second for each is too long a default.
	if err := errors.Join(flag.Set("test.benchtime", "50ms"), os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// ColdStart comes first: once this process has loaded CUDA, the driver stays
// warm for every other process.
func BenchmarkColdStart(b *testing.B) { bench.RunBenchmarks(b, "ColdStart") }
func BenchmarkCopy(b *testing.B)      { bench.RunBenchmarks(b, "Copy") }
func BenchmarkRead(b *testing.B)      { bench.RunBenchmarks(b, "Read") }
func BenchmarkBroadcast(b *testing.B) { bench.RunBenchmarks(b, "Broadcast") }
func BenchmarkUpdate(b *testing.B)    { bench.RunBenchmarks(b, "Update") }
func BenchmarkControl(b *testing.B)   { bench.RunBenchmarks(b, "Control") }

// BenchmarkOther runs each experiment that has no function above, as Other/NAME.
func BenchmarkOther(b *testing.B) {
	others := slices.DeleteFunc(suite.All(), func(e bench.Experiment) bool {
		return slices.Contains([]string{"ColdStart", "Copy", "Read", "Broadcast", "Update"}, e.Name)
	})
	if len(others) == 0 {
		b.Skip("every experiment has a benchmark of its own")
	}
	for _, e := range others {
		b.Run(e.Name, func(b *testing.B) { bench.RunBenchmarks(b, e.Name) })
	}
}
