package dataset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/synthetic"
	"gpubench/internal/testing/testenv"
)

func read(t *testing.T, text string) *Set {
	t.Helper()
	set, err := Read(strings.NewReader(text), "f")
	require.NoError(t, err)
	return set
}

// brief words each series and failure of a set.
func brief(set *Set) []string {
	var lines []string
	for _, s := range set.Series {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(s.Pkg, " ", s.Name, " ", s.Unit, " ", s.Values)))
	}
	for _, f := range set.Failures {
		lines = append(lines, strings.Join(strings.Fields("failed "+f.Pkg+" "+f.Name), " "))
	}
	return lines
}

const twoPackages = `goos: linux
pkg: m/a
BenchmarkSum
BenchmarkSum/n=4
BenchmarkSum/n=4-8   	     100	        41.5 ns/op	       2 allocs/op
BenchmarkSum/n=4-8   	     100	        42.5 ns/op	       2 allocs/op
PASS
ok  	m/a	1.2s
pkg: m/b
BenchmarkSum/n=4-8   	     100	       700 ns/op
--- FAIL: BenchmarkBad
    b_test.go:9: no such thing
FAIL
exit status 1
FAIL	m/b	0.3s
FAIL
`

var twoPackagesRead = []string{"m/a Sum/n=4-8 ns/op [41.5 42.5]", "m/a Sum/n=4-8 allocs/op [2 2]", "m/b Sum/n=4-8 ns/op [700]", "failed m/b Bad"}

// asEvents wraps text as go test -json does, in pieces of a size.
func asEvents(pkg, text string, size int) []string {
	var events []string
	for start := 0; start < len(text); start += size {
		line, _ := json.Marshal(event{Action: "output", Package: pkg, Output: text[start:min(start+size, len(text))]})
		events = append(events, string(line)+"\n")
	}
	return events
}

func TestLogsReadAsThePlainOutputDoes(t *testing.T) {
	for _, text := range []string{twoPackages, strings.Join(asEvents("m/a", twoPackages, 17), "")} {
		for name, form := range map[string]string{
			"plain":          "%s\n",
			"GitHub":         "2026-03-04T10:20:30.1234567Z %s\n",
			"GitHub client":  "bench\tRun the benchmarks\t2026-03-04T10:20:30.1234567Z %s\n",
			"GitLab":         "2026-03-04T10:20:30.123456Z 01O \x1b[0K%s\x1b[0;m\n",
			"Jenkins":        "[2026-03-04T10:20:30.123Z] %s\n",
			"Buildkite":      "\x1b_bk;t=1772619630123\x07%s\n",
			"clock":          "[10:20:30] %s\n",
			"syslog":         "Mar 04 10:20:30 %s\n",
			"compose":        "bench-1  | %s\n",
			"image build":    "#9 12.34 %s\n",
			"colour":         "\x1b[1;32m%s\x1b[0m\n",
			"indented":       "    %s\n",
			"trailing space": "%s  \n",
		} {
			var log strings.Builder
			for line := range strings.Lines(text) {
				fmt.Fprintf(&log, form, strings.TrimSuffix(line, "\n"))
			}
			set := read(t, log.String())
			assert.Equal(t, twoPackagesRead, brief(set), name)
			assert.Empty(t, set.Warnings, name)
			assert.Contains(t, set.Failures[0].Quote, "b_test.go:9: no such thing", name)
		}
	}
	assert.Equal(t, twoPackagesRead, brief(read(t, strings.ReplaceAll(twoPackages, "\t", "    "))), "tabs as spaces")
}

func TestEventsOfPackagesInterleave(t *testing.T) {
	a, b := asEvents("m/a", "BenchmarkX-2 \t 10\t 1 ns/op\n", 5), asEvents("m/b", "BenchmarkX-2 \t 10\t 2 ns/op\n", 5)
	text := "go: downloading something\n"
	for i := range a {
		text += a[i] + b[i]
	}
	text += `{"Action":"fail","Package":"m/c"}` + "\n" + `{"ImportPath":"m/d [m/d.test]","Action":"build-fail"}` + "\n"
	assert.Equal(t, []string{"m/a X-2 ns/op [1]", "m/b X-2 ns/op [2]", "failed m/c", "failed m/d"}, brief(read(t, text)))
}

func TestABenchmarksOwnOutputLosesNoResult(t *testing.T) {
	for _, middle := range []string{
		"BenchmarkX-2 \t12:00:00 fan sped up\n      10\t 2 ns/op\n",
		"BenchmarkX-2 \t\none\npkg loaded: 3 in 4 ms\n3 of 4 done\n      10\t 2 ns/op\n",
		"BenchmarkX-2 \t...      10\t 2 ns/op\n",
		"BenchmarkX-2 \tfirst\nsecond      10\t 2 ns/op\n",
		"no line endBenchmarkX-2 \tmore\nand more      10\t 2 ns/op\n",
		"no line endBenchmarkX-2 \t      10\t 2 ns/op\n",
		"Benchmarking 5 things now\nBenchmark results: 3\nBenchmarkX is warming up\nBenchmarkX-2 \t10\t 2 ns/op\n",
		"FAILED to open a cache\nFAIL rate 0\n12:00:00 FAIL\n    x_test.go:3: --- FAIL: BenchmarkY\nBenchmarkX-2 \t10\t 2 ns/op\n",
		"BenchmarkX-2 \t10\t 2 ns/op\n--- BENCH: BenchmarkX-2\n    x_test.go:3: BenchmarkX-2 \t10\t 99 ns/op\n",
		strings.Repeat("x", 1<<20) + "\nBenchmarkX-2 \t10\t 2 ns/op\n",
	} {
		set := read(t, "BenchmarkX-2 \t10\t 1 ns/op\n"+middle+"BenchmarkX-2 \t10\t 3 ns/op\n")
		assert.Equal(t, []string{"X-2 ns/op [1 2 3]"}, brief(set), "%.200s", middle)
		assert.Empty(t, set.Warnings, "%.200s", middle)
	}
}

func TestStructuredLogsAreNotEvents(t *testing.T) {
	for _, log := range []string{`{"level":"info","Action":{"kind":1}}`, `{"Action":"fail","user":"x"}`, `{"command":"go test"}`} {
		set := read(t, log+"\nBenchmarkX-2 \t10\t 1 ns/op\n"+log+"\n")
		assert.Equal(t, []string{"X-2 ns/op [1]"}, brief(set), log)
	}
}

func TestAnUnreadableResultIsNamed(t *testing.T) {
	for _, figures := range []string{"10\t 1,5 ns/op", "10\t 1 500 ns/op", "10\t NaN ns/op", "10\t +Inf ns/op", "10\t 5", "lost"} {
		set := read(t, "BenchmarkX\t10\t 1 ns/op\nBenchmarkX\t"+figures+"\nBenchmarkX\t10\t 3 ns/op\n")
		assert.Equal(t, []string{"X ns/op [1 3]"}, brief(set), figures)
		require.Len(t, set.Warnings, 1, figures)
		assert.Contains(t, set.Warnings[0], "f:2: ")
	}
}

func TestFailures(t *testing.T) {
	for text, want := range map[string]string{
		"BenchmarkX-2 \t--- FAIL: BenchmarkX-2\nFAIL\n":                  "failed X-2",
		"--- FAIL: BenchmarkX\n    --- FAIL: BenchmarkX/n=1\nFAIL\n":     "failed X/n=1",
		"--- FAIL: TestY (0.00s)\n":                                      "failed TestY",
		"pkg: m\nBenchmarkX-2 \tpanic: no\nexit status 2\nFAIL\tm\t1s\n": "failed m X-2",
		"FAIL\tm [build failed]\nFAIL\n":                                 "failed m",
		"BenchmarkX \t0\tNaN ns/op\npanic: no\nFAIL\n":                   "failed X",
		"pkg: m\nBenchmarkX-2 \tpanic: no\n\ngoroutine 7 [running]:\n":   "failed m X-2",
		"pkg: m\nBenchmarkX-2 \tsignal: killed\n":                        "failed m X-2",
		"FAIL\n":          "failed",
		"partial: true\n": "failed",
	} {
		assert.Equal(t, []string{want}, brief(read(t, text)), text)
	}
}

func TestALogThatEndsInADeathHasFailed(t *testing.T) {
	const good = "pkg: m\nBenchmarkX-2 \t10\t 1 ns/op\n"
	for _, last := range []string{"panic: no\n\ngoroutine 1 [running]:\nm.f()", "signal: killed", "fatal error: out of memory", "exit status 2",
		"SIGSEGV: segmentation violation", "Killed", "run.sh: line 3:  4242 Killed    go test", "Segmentation fault (core dumped)",
		"*** Test killed with quit: ran too long (11m0s)."} {
		died := good + last + "\n"
		for _, text := range []string{died, strings.Join(asEvents("m", died, 30), ""), good + last} {
			assert.Equal(t, []string{"m X-2 ns/op [1]", "failed m"}, brief(read(t, text)), text)
		}
		assert.Equal(t, []string{"m X-2 ns/op [1 1]", "failed m"}, brief(read(t, died+good+"PASS\n")), "a later run passed")
		assert.Empty(t, read(t, died+"PASS\n").Failures, "the benchmark only logged it")
		assert.Empty(t, read(t, died+"BenchmarkX-2 \t10\t 1 ns/op\n").Failures, "the benchmark only logged it")
	}
}

func TestGotestsumsSummaryAddsNoObservation(t *testing.T) {
	const run = "BenchmarkX-2 \t10\t 1 ns/op\nBenchmarkX-2 \t10\t 2 ns/op\nPASS\n\n=== Failed\n=== FAIL: . BenchmarkX (unknown)\n" +
		"BenchmarkX-2 \t10\t 1 ns/op\nBenchmarkOnlyHere-2 \t10\t 5 ns/op\n\nDONE 1 tests, 1 failure in 0.1s\n"
	assert.Equal(t, []string{"X-2 ns/op [1 2]", "OnlyHere-2 ns/op [5]"}, brief(read(t, run)))
	assert.Equal(t, []string{"X-2 ns/op [1 2 1 2]", "OnlyHere-2 ns/op [5 5]"}, brief(read(t, run+run)))
}

func TestRefusals(t *testing.T) {
	const good = "BenchmarkX-2 \t10\t 100 ns/op\n"
	events := strings.Join(asEvents("m", good+"BenchmarkX-2 \t", 100), "")
	for _, test := range []struct{ text, want string }{
		{"\n", "f: is empty"},
		{"PASS\nok  \tm\t0.1s\n", `f: holds no benchmark results: expected ` + Accepted() + `, and it begins "PASS ok m 0.1s"`},
		{`{"benchmarks": []}`, "nvbench's JSON"},
		{`{"format": "other"}`, "Google Benchmark's JSON"},
		{`{"format": "gpubench-results", "version": 9}`, `"version" is 9`},
		{`{"format": "gpubench-results", "version": 1, "environment": {"backend": "cuda"}}`, "no case was measured"},
		{"BenchmarkX\t10\t1,5 ns/op\nPASS\n", `f:1: "X" has no result on line 1, which is left out: "1,5" is not a number`},
		{`[{"Action": "output", "Output": "BenchmarkX"}]`, `one "output" event a line`},
		{events, "f:2: the file is truncated"},
		{events + `{"Time":"20`, "f:2: the file is truncated"},
		{events + `{"Action":"output","Out` + "\n" + events, "f:2: not an event of go test -json"},
		{"device: A\n" + good + "device: B\n" + good, "f:4: the file joins two runs that cannot be mixed: the devices differ"},
		{good + "emulated: true\nBenchmarkY\t1\t1 ns/op\n", "f:3: the file joins two runs"},
		{strings.Repeat("x\n", maxLines+1), "more than the limit of 2000000 lines"},
	} {
		_, err := Read(strings.NewReader(test.text), "f")
		assert.ErrorContains(t, err, test.want)
	}
	for end := len(prefix); end < len(good)-1; end++ {
		_, err := Read(strings.NewReader(good+good[:end]), "f")
		assert.ErrorContains(t, err, "f:2: the file is truncated", good[:end])
	}
	assert.Equal(t, []string{"X-2 ns/op [100]"}, brief(read(t, strings.TrimSpace(good))))
}

func TestProcsSuffix(t *testing.T) {
	set := read(t, "BenchmarkPut/gpu-1\t1\t1 ns/op\nBenchmarkPut/gpu-1-2\t1\t2 ns/op\nBenchmarkPut/gpu-1-16\t1\t3 ns/op\n")
	for i, want := range []int{1, 2, 16} {
		base, procs := SplitProcs(set.Series[i].Name)
		assert.Equal(t, "Put/gpu-1", base)
		assert.Equal(t, want, procs)
		assert.Equal(t, set.Series[i].Name, set.Keys()[i].Name)
	}
	assert.Equal(t, "Put/gpu-1", read(t, "BenchmarkPut/gpu-1-8\t1\t1 ns/op\n").Keys()[0].Name)
}

func TestUnits(t *testing.T) {
	for better, names := range map[result.Direction][]string{
		result.Lower:   {"ns/op", "B/op", "allocs/op", "gpu-ns/op", "cycles/load", "p99-ns", "peak-bytes", "ms"},
		result.Higher:  {"MB/s", "GFLOP/s", "items/sec", "TFLOPS", "qps", "ops/ms", "B/µs", "items_per_second", "rows/min", "B/cycle"},
		result.Neutral: {"MHz", "widgets", "hit-%"},
	} {
		for _, name := range names {
			assert.Equal(t, better, direction(name), name)
		}
	}
	s := read(t, "BenchmarkX\t1\t1 hits/op\nUnit hits/op better=higher assume=exact\n").Series[0]
	assert.Equal(t, result.Higher, s.Better)
	assert.True(t, s.Exact)
}

func TestBenchmarkTextOfARunAgreesWithItsResults(t *testing.T) {
	run := synthetic.Small(1)
	run.Measured(catalog.SeriesControl, catalog.ArmFloor)[0].Name = "Control/work=floor"
	run.Measured(catalog.SeriesControl, catalog.ArmHostWork)[0].Name = "Control/work=host"
	var text, file bytes.Buffer
	require.NoError(t, run.WriteBenchmarks(&text))
	require.NoError(t, run.WriteJSON(&file))
	fromText, fromFile := read(t, text.String()), read(t, file.String())
	assert.Equal(t, fromFile.Target, fromText.Target)
	assert.Equal(t, fromFile.Skips, fromText.Skips)
	assert.True(t, fromText.Independent)
	byKey := map[Key]Series{}
	for i, key := range fromText.Keys() {
		byKey[key] = fromText.Series[i]
	}
	for i, key := range fromFile.Keys() {
		want := fromFile.Series[i]
		if want.Pairing != nil {
			continue
		}
		assert.InDeltaSlice(t, want.Values, byKey[key].Values, 1e-6*want.Values[0], key)
		assert.Equal(t, want.Better, byKey[key].Better, key)
		assert.Equal(t, want.Role, byKey[key].Role, key)
	}
	assert.Positive(t, fromText.Floor())
}

func TestEveryRowOfOtherPeoplesOutputIsRead(t *testing.T) {
	for name, want := range map[string]int{"go_output.txt": 10, "go_fiber_output.txt": 18, "go_fiber_duplicate_names_output.txt": 16} {
		text, err := os.ReadFile(testenv.FieldData(t, "github-action-benchmark", name))
		require.NoError(t, err)
		set := read(t, string(text))
		assert.Len(t, set.Series, want, name)
		assert.Empty(t, set.Warnings, name)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(twoPackages))
	f.Add([]byte(google(`{"name": "A", "real_time": 1, "x": NaN}`)))
	f.Add([]byte(nvbench(state("N=1", "cold/time/gpu/mean", "1"))))
	f.Add([]byte(strings.Join(asEvents("m", twoPackages, 60), "")))
	f.Add([]byte("[1:2:3] Unit x better=higher\n[1:2:3] BenchmarkX-2 \tlog\n[1:2:3] 1\t2 x\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := Read(bytes.NewReader(data), "f")
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f:"), err)
			return
		}
		require.Positive(t, len(set.Series)+len(set.Failures))
		for _, s := range set.Series {
			require.NotEmpty(t, s.Name)
			require.NotEmpty(t, s.Values)
			for _, v := range s.Values {
				require.True(t, InRange(v), v)
			}
		}
	})
}

func TestAnEncodingThatIsNotReadIsNamed(t *testing.T) {
	narrow := strings.Repeat("BenchmarkA\t1\t1 ns/op\r\n", 100)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(narrow)
	require.NoError(t, err)
	for _, text := range []string{wide, narrow + wide, "\xff\xfe" + wide + narrow, "\xff\xfe" + wide + " " + narrow, "PK\x03\x04", "{\x00\"\x00"} {
		_, err := Read(strings.NewReader(text), "f")
		assert.ErrorContains(t, err, "UTF-16 with a byte-order mark", "%.20q", text)
	}
}

func TestANameThatLostALetterIsRefused(t *testing.T) {
	_, err := Read(strings.NewReader("BenchmarkA 1 5 ns/op\nBenchmarkGr\xf6\xdfe 1 5 ns/op\n"), "old.txt")
	assert.ErrorContains(t, err, "old.txt:2")
	assert.ErrorContains(t, err, "UTF-8")
	_, err = Read(strings.NewReader("cpu: Xeon\xae\nBenchmarkGröße 1 5 ns/op\n"), "old.txt")
	assert.NoError(t, err)
}
