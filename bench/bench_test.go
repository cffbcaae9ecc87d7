package bench_test

import (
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
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1"); err != nil {
		panic(err)
	}
	flag.Parse()
	if err := takeOverBenchtime(); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func BenchmarkColdStart(b *testing.B) { reportCases(b, "ColdStart") }
func BenchmarkCopy(b *testing.B)      { reportCases(b, "Copy") }
func BenchmarkRead(b *testing.B)      { reportCases(b, "Read") }
func BenchmarkBroadcast(b *testing.B) { reportCases(b, "Broadcast") }
func BenchmarkUpdate(b *testing.B)    { reportCases(b, "Update") }
func BenchmarkControl(b *testing.B)   { reportCases(b, "Control") }

// ownBenchmarks lists the experiments that have a function above.
var ownBenchmarks = []string{"ColdStart", "Copy", "Read", "Broadcast", "Update", "Control"}

// BenchmarkOther runs each experiment that has none, as Other/NAME.
func BenchmarkOther(b *testing.B) {
	others := slices.DeleteFunc(suite.All(), func(e bench.Experiment) bool { return slices.Contains(ownBenchmarks, e.Name) })
	if len(others) == 0 {
		b.Skip("every experiment has a benchmark of its own")
	}
	for _, e := range others {
		b.Run(e.Name, func(b *testing.B) { reportCases(b, e.Name) })
	}
}
