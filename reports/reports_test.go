package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/render/document"
	"gpubench/internal/testing/synthetic"
	"gpubench/internal/testing/testenv"
	"gpubench/internal/text/wrap"
)

type writer = func(io.Writer, ...*result.Run) error

var formats = map[string]writer{"text": Text, "markdown": Markdown, "html": HTML, "json": JSON, "csv": CSV, "benchfmt": Benchfmt}

func written(t require.TestingT, write writer, runs ...*result.Run) string {
	var out strings.Builder
	require.NoError(t, write(&out, runs...))
	return out.String()
}

// flowing is the text report on one line, with single spaces.
func flowing(t *testing.T, runs ...*result.Run) string {
	return strings.Join(strings.Fields(written(t, Text, runs...)), " ")
}

func csvRecords(t require.TestingT, runs ...*result.Run) (records []map[string]string) {
	rows, err := csv.NewReader(strings.NewReader(written(t, CSV, runs...))).ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, name := range rows[0] {
			record[name] = row[i]
		}
		records = append(records, record)
	}
	return records
}

func galleryOf(t *testing.T, runs ...*result.Run) *gallery {
	r, err := newReport(runs)
	require.NoError(t, err)
	return newGallery(r)
}

// recorded is a run on an H100.
func recorded(t *testing.T, name string) *result.Run {
	run, err := result.Load(testenv.H100(t, name))
	require.NoError(t, err)
	return run
}

// ownRun is a user's experiment, declared nowhere, whose figures are known:
// process p has the samples 1000+10p + (0, 1, … 100), after one of 5000.
func ownRun() *result.Run {
	m := result.Metric{Unit: result.TimeUnit, Better: result.Lower}
	for process := range 7 {
		p := result.Samples{Process: process, Warmup: []float64{5000}}
		for i := range 101 {
			p.Steady = append(p.Steady, float64(1000+10*process+i))
		}
		m.Processes = append(m.Processes, p)
	}
	return &result.Run{Format: result.Format, Version: result.Version, Processes: 7,
		Environment: result.Environment{Backend: "cuda", Devices: []result.Device{{Name: "Test card"}}},
		Cases: []result.Case{{Name: "Memset/way=plain", Experiment: "Memset", Series: "fill", Arm: "plain", Label: "a plain fill",
			Bytes: 2160, Status: result.OK, Metrics: []result.Metric{m}}}}
}

func TestKnownFiguresInEveryFormat(t *testing.T) {
	run := ownRun()
	assert.Contains(t, flowing(t, run), "a plain fill 1.08 µs 1.05–1.11 1.02 1.14 1.15 0.026 2 GB/s 7 × 5")
	assert.Contains(t, written(t, Markdown, run), "| a plain fill | 1.08 µs | 1.05–1.11 | 1.02 | 1.14 | 1.15 | 0.026 | 2 GB/s | 7 × 5 |")
	assert.Contains(t, written(t, HTML, run), `data-v=1080>1.08 µs</td><td class=n data-v=60 data-csv="1050`+"\t"+`1110">1.05–1.11 µs</td>`)
	assert.Subset(t, csvRecords(t, run)[0], map[string]string{"kind": "measured", "median": "1080", "low": "1050", "high": "1110", "mad": "26",
		"bytes_per_second": "2000000000", "processes": "7", "samples": "707", "warmup_samples": "7", "warmup_median": "5000", "outliers": "0"})
	assert.Regexp(t, `"median": 1080,\s+"low": 1050,\s+"high": 1110`, written(t, JSON, run))
	assert.NotContains(t, written(t, JSON, run), "steady")
	assert.NotContains(t, flowing(t, run), "emulated")
	assert.Contains(t, flowing(t, run), noAnswers)
}

func TestFlagsAndTheirWarnings(t *testing.T) {
	run := ownRun()
	processes := run.Cases[0].Metrics[0].Processes
	for _, p := range processes {
		for i := range 40 {
			p.Steady[i] += 2000
		}
	}
	processes[0].Unsettled, processes[1].Unsettled, processes[2].Unsettled = true, true, true
	assert.NotRegexp(t, `never settled|bimodal, unsettled`, flowing(t, run), "three processes of seven are not enough")
	processes[3].Unsettled, processes[1].Throttled, processes[2].Steady[50] = true, 3, 1e6
	text := flowing(t, run)
	for _, want := range []string{"0.1% bimodal, unsettled, throttled", "1 case never settled", "1 case had bimodal samples: Memset/way=plain.", "lowered its clock"} {
		assert.Contains(t, text, want)
	}
}

func TestTooFewProcessesHaveNoInterval(t *testing.T) {
	run := ownRun()
	m := &run.Cases[0].Metrics[0]
	m.Processes = m.Processes[:1]
	assert.Contains(t, flowing(t, run), "1.05 µs none")
	assert.Contains(t, flowing(t, run), "too few processes for a confidence interval: Memset/way=plain. Run with --processes 6")
	assert.Subset(t, csvRecords(t, run)[0], map[string]string{"median": "1050", "low": "", "high": ""})
}

func TestTextPutsAnswersFirstAndFitsATerminal(t *testing.T) {
	for _, runs := range [][]*result.Run{{synthetic.Small(1)}, cluster(9)} {
		text := written(t, Text, runs...)
		assert.Regexp(t, `(?s)== Answers.*symbol-vs-memcpy.*an empty call gives (39|40)[.\d]* ns.*== Copy.*== Environment.*gpubench run --seed`, text)
		for line := range strings.Lines(text) {
			assert.LessOrEqual(t, uniseg.StringWidth(line), wrap.Width, line)
		}
	}
}

func TestSeveralRunsKeepTheWordsOfTheirAnswers(t *testing.T) {
	runs := cluster(2)
	measured := cluster(2)
	for _, run := range measured {
		run.Emulated = false
	}
	assert.Regexp(t, `\(update\) run answer result 95% interval node-1 For a kernel`, flowing(t, measured...), "the advice")
	assert.Regexp(t, `\(update\) run result 95% interval node-1 \[emulated\] \d`, flowing(t, runs...), "made-up times support none")
	chosen := reply{run: &source{Run: runs[0]}, Answer: answer.Answer{Series: catalog.SeriesUpdate,
		Choices: []answer.Choice{{From: 16, To: 16, Label: "one"}, {From: 64, To: 4096, Label: "another", Ties: []string{"a third"}}}}}
	assert.Equal(t, "16 B: one; 64 B to 4 KiB: another (tied with another method)", chosen.winners())
	for _, name := range []string{"text", "markdown", "html"} {
		assert.Regexp(t, `The full answer for node-1: (?s:.*)after\s+a\s+warm-up`, written(t, formats[name], runs...), name)
	}
}

func TestLongLabelsGiveWayToAKey(t *testing.T) {
	run := ownRun()
	run.Cases[0].Label = strings.Repeat("long ", 15) + "label"
	assert.Regexp(t, `\nplain +1.08 µs.*\n  - plain = long long`, written(t, Text, run))
}

func TestOneReasonTakesFewLines(t *testing.T) {
	run, offset := ownRun(), 17
	before := strings.Count(written(t, Text, run), "\n")
	for i := range 100 {
		run.Cases = append(run.Cases, result.Case{Name: fmt.Sprintf("Memset/way=w%d", i), Status: result.Skipped, Reason: fmt.Sprintf("needs %d KiB", i+1)})
	}
	failed := run.Cases[0]
	failed.Name, failed.Label, failed.Status = "Memset/way=bad", "unverified", result.Failed
	failed.Failure = &result.Failure{Message: "wrong data", Call: "cudaMemset", Error: "cudaErrorUnknown", Offset: &offset, Output: "last words\n"}
	run.Cases, run.Partial = append(run.Cases, failed), true

	assert.Less(t, strings.Count(written(t, Text, run), "\n"), before+12)
	for _, name := range []string{"text", "markdown", "html"} {
		report := written(t, formats[name], run)
		assert.Regexp(t, `(?s)partial.*1 of 102 cases failed.*1 case failed.*wrong data; cudaMemset; cudaErrorUnknown; first wrong byte at offset 17`+
			`.*Memset/way=bad.*100 cases skipped.*needs 1 KiB`, report, name)
		assert.NotContains(t, report, "unverified", "a failed case has no figures")
	}
	assert.Contains(t, flowing(t, run), "last words")
	assert.Subset(t, csvRecords(t, run)[101], map[string]string{"status": "failed", "median": ""})
}

func TestJSONAnswers(t *testing.T) {
	var report struct{ Answers []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(written(t, JSON, synthetic.Small(1))), &report))
	var ids []any
	for _, a := range report.Answers {
		ids = append(ids, a["id"])
		for _, key := range []string{"verdict", "value", "low", "high", "unit", "text"} {
			assert.Contains(t, a, key)
		}
		assert.Equal(t, true, a["emulated"])
	}
	assert.Equal(t, []any{"symbol-vs-memcpy", "first-call", "const-vs-global", "const-cache", "divergence", "broadcast", "update", "read-latency"}, ids)
	assert.InDelta(t, 1000, report.Answers[0]["value"], 300)
	assert.Contains(t, written(t, JSON, ownRun()), `"answers": []`)
}

func TestEveryTableRowAndPictureSaysItsKind(t *testing.T) {
	cpu := func(run *result.Run) *result.Run {
		run.Emulated, run.Environment.Backend, run.Environment.Devices[0].CPU = false, "opencl", true
		return run
	}
	for _, runs := range [][]*result.Run{{synthetic.Small(1)}, cluster(2), {cpu(synthetic.Small(1))}} {
		kind, g := runs[0].Kind(), galleryOf(t, runs...)
		for _, p := range g.all {
			assert.Contains(t, p.SVG(), ">"+kind+"</text>", p.file)
			assert.Contains(t, p.SVG(), ">Synthetic device · "+runs[0].Environment.Backend+" back end</text>", p.file)
		}
		for _, record := range csvRecords(t, runs...) {
			assert.Equal(t, kind, record["kind"])
		}
		for format, tables := range map[string]string{"html": `(?s)<figure class="table".*?</figure>`,
			"text": `(?m)^.*\n.*\n-+  [- ]+\n.*$`, "markdown": `(?m)^.*\n\n\|.*\n\|--.*\n.*$`} {
			found := regexp.MustCompile(tables).FindAllString(written(t, formats[format], runs...), -1)
			assert.Greater(t, len(found), 8, format)
			for _, table := range found {
				assert.Contains(t, table, kind, format)
			}
		}
	}
}

func TestCSVHasARowForEachCaseAndMetric(t *testing.T) {
	run, metrics := synthetic.Small(1), 0
	for _, c := range run.Cases {
		metrics += len(c.Metrics)
	}
	assert.Greater(t, metrics, len(run.Cases))
	assert.Len(t, csvRecords(t, run, run), 2*metrics)
}

func TestMarkdownFitsAComment(t *testing.T) {
	assert.NotContains(t, written(t, Markdown, synthetic.Small(1)), "leaves out")
	text := written(t, Markdown, cluster(40)...)
	assert.LessOrEqual(t, len(text), document.CommentBytes)
	assert.Regexp(t, `(?s)### Answers.*### Environment.*leaves out \d+ parts`, text)
	assert.Equal(t, strings.Count(text, "<details>"), strings.Count(text, "</details>"))
}

func TestBenchfmtKeepsRunsApart(t *testing.T) {
	first, second := ownRun(), ownRun()
	first.Partial = true
	reader := benchfmt.NewReader(strings.NewReader(written(t, Benchfmt, first, second)), "")
	lines := map[string]int{}
	for reader.Scan() {
		line, ok := reader.Result().(*benchfmt.Result)
		require.True(t, ok, reader.Result())
		lines[line.GetConfig("run")+" "+line.GetConfig("partial")]++
	}
	assert.Equal(t, map[string]int{"1 true": 7, "2 ": 7}, lines)
}

func TestSameInputSameBytes(t *testing.T) {
	for name, write := range formats {
		for _, n := range []int{1, 3} {
			runs := cluster(n)
			first := written(t, write, runs...)
			assert.True(t, first == written(t, write, runs...), name)
			assert.Equal(t, cluster(n), runs, "%s changed its input", name)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space") }

func TestErrorsReachTheCaller(t *testing.T) {
	for name, write := range formats {
		assert.ErrorContains(t, write(fullDisk{}, ownRun()), "no space", name)
		assert.Error(t, write(&bytes.Buffer{}), name)
		assert.Error(t, write(&bytes.Buffer{}, nil), name)
	}
	assert.ErrorContains(t, Summary(fullDisk{}, ownRun()), "no space")
}

func TestImportsNothingThatTouchesADevice(t *testing.T) {
	out, err := exec.Command(testenv.Program(t, "go"), "list", "-deps", ".").Output()
	require.NoError(t, err)
	imports := strings.Fields(string(out))
	require.Contains(t, imports, "gpubench/bench/result")
	device := regexp.MustCompile(`^gpubench/(bench|cuda|kernels|internal/(backend|emu|ffi|nvml|opencl|probe|worker))$|purego|^os/exec$`)
	assert.Empty(t, slices.DeleteFunc(imports, func(path string) bool { return !device.MatchString(path) }))
}
