package files

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// DevicePrefix and an ordinal name the folder, within a run's, of a further device's run.
const DevicePrefix = "device-"

// Generator is in the head of every page, and tells a page of gpubench's from another.
const Generator = `<meta name="generator" content="gpubench">`

// The files of run and report.
var (
	Results    = File{Name: "results.json", Mark: HasFormat("gpubench-results"), Measured: true}
	Benchmarks = File{Name: "bench.txt", Mark: Begins(benchmarksStart), Measured: true}
	ReportPage = Page("report.html")
)

// The files of gate.
var (
	Summary         = File{Name: "summary.md", Mark: Begins(comparisonStart + "|" + noComparison)}
	CompareMarkdown = File{Name: "compare.md", Mark: Begins(comparisonStart)}
	CompareJSON     = File{Name: "compare.json", Mark: HasKeys("passed", "emulated", "floor_ns", "environment_changes", "geomeans", "rows")}
	ComparePage     = Page("compare.html")
	HistoryPage     = Page("history.html")
)

// The files of fleet.
var (
	Fleet     = File{Name: "fleet.json", Mark: HasFormat("gpubench-fleet")}
	FleetJobs = File{Name: "jobs.json", Mark: HasFormat("gpubench-fleet-jobs")}
	Receipt   = File{Name: "receipt.json", Mark: Begins(`\{"results":\d+[,}]`)}
)

// The files of trace and tune. TunePatch is known by the Tune beside it, so
// remove an earlier patch before writing Tune.
var (
	Trace     = File{Name: "trace.json", Mark: HasKeys("exit_status", "wall_ns", "symbols", "kernels", "findings"), Measured: true}
	TracePage = Page("trace.html")
	Tune      = File{Name: "tune.json", Mark: HasFormat("gpubench-tune"), Measured: true}
	TunePage  = Page("tune.html")
	TunePatch = File{Name: "tune.patch", Mark: quotedByTune}
)

// These match the formats that have no place for the name of their writer.
const (
	// The output of `go test -bench` has the same lines in another order.
	benchmarksStart = `(?:goos: .*\n)?(?:goarch: .*\n)?pkg: gpubench/bench\r?\n(?:cpu: .*\n)?backend: .*\ndevice: .*\nnumbers: `
	// A comparison has a headline and any causes, and then the names of its sides before or after its notes.
	comparisonStart = `## .*\n\r?\n` + causes + notes + `(?:- Old: .*\n- New: .*\n- Threshold: |- New: .*\n\r?\n` + notes + `\*\*(?:Added|Failed) \(\d)`
	causes          = `(?:.* (?:got worse: .*|regressed too\.)\n\r?\n)*`
	notes           = `(?:> .*\n\r?\n)*`
	// The last three are what a CI script of earlier releases wrote.
	noComparison = `## Nothing was judged\r?\n\r?\n.*\n\z|` +
		`## Nothing was measured\n\nThe log says why, and gpubench doctor |` +
		`## No baseline yet\n\nThere is nothing to compare this run with\. |` +
		`## The run could not be compared with the baseline\n\nThe log says why\. `
)

// Page is an HTML page with this name.
func Page(name string) File {
	return File{Name: name, Mark: Begins(`(?s:.{0,200})` + regexp.QuoteMeta(Generator))}
}

// Digested is a file whose name holds a digest that gpubench made. Nobody else
// picks such a name, so the file is gpubench's to mend however damaged it is.
func Digested(name string) File {
	return File{Name: name, Mark: func(string, io.Reader) bool { return true }}
}

// quotedByTune marks a patch that the tune.json beside it holds word for word.
func quotedByTune(path string, content io.Reader) bool {
	const maxPatchBytes = 64 << 20
	patch, err := io.ReadAll(io.LimitReader(content, maxPatchBytes))
	if err != nil || len(patch) == 0 {
		return false
	}
	beside := Folder{Path: filepath.Dir(path)}
	if beside.Check(Tune) != nil {
		return false
	}
	report, err := os.Open(beside.PathOf(Tune))
	if err != nil {
		return false
	}
	defer report.Close() //nolint:errcheck // nothing was written
	// JSON has U+FFFD for each byte that is not UTF-8, and so has this.
	quoted := string([]rune(string(patch)))
	decoder := json.NewDecoder(report)
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if token == quoted {
			return true
		}
	}
}
