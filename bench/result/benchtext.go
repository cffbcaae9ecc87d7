package result

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
)

// benchmarkPackage is the package whose `go test -bench` has the same cases, so
// that its output and a run's can be compared.
const benchmarkPackage = "gpubench/bench"

// WriteBenchmarks writes the run in Go's benchmark format, with one line for
// each case and process: its count of steady samples, and their medians.
func (r *Run) WriteBenchmarks(w io.Writer) error {
	out := bufio.NewWriter(w)
	env := r.Environment
	writeSettings(out, "goos", env.OS, "goarch", env.Arch, "pkg", benchmarkPackage, "cpu", env.CPU)
	_ = r.WriteBenchmarkHeader(out) // out keeps the error
	for _, c := range r.Cases {
		switch c.Status {
		case OK:
			c.writeBenchmarks(out)
		case Skipped:
			fmt.Fprintf(out, "--- SKIP: Benchmark%s\n    %s\n", oneWord(c.Name), oneLine(c.Reason))
		case Failed:
			fmt.Fprintf(out, "--- FAIL: Benchmark%s\n", oneWord(c.Name))
			if c.Failure != nil {
				fmt.Fprintf(out, "    %s\n", oneLine(c.Failure.Message))
			}
		}
	}
	if r.Failed() {
		fmt.Fprintln(out, "FAIL")
	}
	return out.Flush()
}

// WriteBenchmarkHeader writes the lines of Go's benchmark format that say what
// the run measures, and which way its units improve.
func (r *Run) WriteBenchmarkHeader(w io.Writer) error {
	out := bufio.NewWriter(w)
	env := r.Environment
	writeSettings(out, "backend", env.Backend, "device", r.DeviceName(), "numbers", r.Kind(),
		"emulated", strconv.FormatBool(r.Emulated), "runtime", env.Runtime, "driver", env.Driver, "driver-release", env.DriverRelease,
		"timing", string(env.Timing), "disturbed", r.Disturbance())
	if r.Partial {
		writeSettings(out, "partial", "true")
	}
	better := map[string]Direction{}
	for _, c := range r.Cases {
		for _, m := range c.Metrics {
			better[oneWord(m.Unit)] = m.Better
		}
	}
	delete(better, TimeUnit)
	for _, unit := range slices.Sorted(maps.Keys(better)) {
		fmt.Fprintf(out, "Unit %s better=%s\n", unit, better[unit])
	}
	return out.Flush()
}

// writeSettings writes a configuration line for each key that has a value.
func writeSettings(out *bufio.Writer, keysAndValues ...string) {
	for pair := range slices.Chunk(keysAndValues, 2) {
		if value := oneLine(pair[1]); value != "" {
			fmt.Fprintf(out, "%s: %s\n", pair[0], value)
		}
	}
}

// BenchmarkLine is what one process gives for a case in Go's benchmark format.
type BenchmarkLine struct {
	// Samples counts the steady ones.
	Samples int
	Figures []BenchmarkFigure
}

// BenchmarkFigure is a metric's median, or the throughput that follows from a time.
type BenchmarkFigure struct {
	Value float64
	Unit  string
}

// BenchmarkLines returns the line of each process that measured the case, by its number.
func (c *Case) BenchmarkLines() map[int]BenchmarkLine {
	lines := map[int]BenchmarkLine{}
	for _, m := range c.Metrics {
		for _, p := range m.Processes {
			if len(p.Steady) == 0 {
				continue
			}
			line, median := lines[p.Process], stat.Median(p.Steady)
			line.Samples = max(line.Samples, len(p.Steady))
			line.Figures = append(line.Figures, BenchmarkFigure{median, m.Unit})
			if m.Unit == TimeUnit && c.Bytes > 0 && median > 0 {
				line.Figures = append(line.Figures, BenchmarkFigure{float64(c.Bytes) / median * 1e3, "MB/s"})
			}
			lines[p.Process] = line
		}
	}
	return lines
}

func (c *Case) writeBenchmarks(out *bufio.Writer) {
	lines := c.BenchmarkLines()
	for _, process := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprintf(out, "Benchmark%s\t%d", oneWord(c.Name), lines[process].Samples)
		for _, f := range lines[process].Figures {
			fmt.Fprintf(out, "\t%s %s", figure(f.Value), oneWord(f.Unit))
		}
		fmt.Fprintln(out)
	}
}

// oneLine and oneWord keep text from a results file from forging a line, a field or
// a command to a CI system.
func oneLine(text string) string { return safe.Line(strings.Join(words(text), " ")) }
func oneWord(text string) string { return safe.Line(strings.Join(words(text), "_")) }

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
}

// figure writes a whole number exactly, and any other to about seven digits.
func figure(v float64) string {
	if v == math.Trunc(v) {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 32)
}
