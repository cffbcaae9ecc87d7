package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"

	"gpubench/bench/result"
	"gpubench/internal/testing/standin"
)

// brief makes a run that measures every case as little as it can.
var brief = []string{"--processes", "1", "--budget", "1us"}

// statuses counts an experiment's cases by how they ended.
func statuses(run *result.Run, experiment string) map[result.Status]int {
	counts := map[result.Status]int{}
	for _, c := range run.Cases {
		if c.Experiment == experiment {
			counts[c.Status]++
		}
	}
	return counts
}

func benchmarkLines(t *testing.T, path string) map[string]int {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	lines := map[string]int{}
	for reader := benchfmt.NewReader(strings.NewReader(string(text)), path); reader.Scan(); {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			require.Equal(t, "emulated", record.GetConfig("numbers"))
			lines[record.Name.String()]++
		}
	}
	return lines
}

func TestTheWholeJobOnTheEmulator(t *testing.T) {
	m := Measure(t, 0, "--backend", "emu", "--processes", "2", "--budget", "1us", "--seed", "7")
	assert.True(t, m.Run.Emulated)
	assert.EqualValues(t, 7, m.Run.Seed)
	assert.Contains(t, m.Stdout, "emulated")
	assert.LessOrEqual(t, strings.Count(m.Stdout+m.Stderr, "\n"), 50, "a run prints one screen")
	assert.Regexp(t, `about \d+m?\d*s`, m.Stderr)
	assert.NotContains(t, m.Stderr, "\r", "progress is plain lines where there is no terminal")
	assert.FileExists(t, filepath.Join(m.Dir, "report.html"))
	for _, experiment := range []string{"ColdStart", "Copy", "Read", "Broadcast", "Update", "Control"} {
		assert.Positive(t, statuses(m.Run, experiment)[result.OK], experiment)
	}
	answers := m.Answers(t)
	for _, id := range []string{"symbol-vs-memcpy", "first-call", "const-vs-global", "const-cache", "divergence", "broadcast", "update"} {
		assert.Contains(t, answers[id].Text, "emulated", id)
	}

	lines := benchmarkLines(t, filepath.Join(m.Dir, "bench.txt"))
	var names []string
	for _, c := range m.Run.Cases {
		names = append(names, c.Name)
		assert.Regexp(t, `^[A-Za-z]+(/[^/=\s]+=[^/=\s]+)+$`, c.Name)
		if c.Status == result.OK {
			assert.Equal(t, 2, lines[c.Name], c.Name)
		}
	}
	assert.Equal(t, names, strings.Fields(Gpubench(t, "list", "--backend", "emu").Stdout))
}

func TestTheWholeJobThroughTheRealBinding(t *testing.T) {
	m := Measure(t, 0, append(brief, "--backend", "cuda", "--cudart", standin.Runtime(t))...)
	assert.Equal(t, "cuda", m.Run.Environment.Backend)
	assert.True(t, m.Run.Emulated, "a stand-in is no GPU")
	for _, experiment := range []string{"ColdStart", "Copy", "Broadcast", "Update"} {
		assert.Positive(t, statuses(m.Run, experiment)[result.OK], experiment)
	}
	assert.Zero(t, statuses(m.Run, "Read")[result.OK])
}

func TestTheRecordedCommandRepeatsTheRun(t *testing.T) {
	first := Measure(t, 0, append(brief, "--emu", "devices=3", "--devices", "2,1", "--only", "^(Copy|Broadcast)/.*=1000B", "--sizes", "1000", "--precision", "0.5%")...)
	assert.Equal(t, 2, first.Run.Environment.Devices[0].Ordinal)
	again := Measure(t, 0, first.Run.Command[2:]...)
	assert.Equal(t, first.Run.Command, again.Run.Command)
	assert.Equal(t, first.Run.Seed, again.Run.Seed)
	assert.Len(t, again.Run.Cases, len(first.Run.Cases))
}

func TestABadCommandLineGetsOneLineAndLeavesNothing(t *testing.T) {
	for line, named := range map[string]string{
		"frobnicate":                     "frobnicate",
		"run --fast":                     "--fast",
		"run extra":                      "extra",
		"run --backend metal":            "metal",
		"run --sizes 4,banana":           "banana",
		"run --sizes 0":                  `"0"`,
		"run --sizes 4KB":                "4KiB",
		"run --sizes 1GiB":               "256 MiB",
		"run --devices x":                `"x"`,
		"run --devices 1,1":              "twice",
		"run --backend emu --devices 9":  "9",
		"run --only (":                   `"("`,
		"run --backend emu --only Bogus": "Bogus",
		"run --processes 0":              "--processes",
		"run --processes 99999":          "1000",
		"run --timeout 5":                "--timeout",
		"run --seed -1":                  "--seed",
		"run --precision 1":              "--precision",
		"run --emu colour=red":           "colour",
		"run --emu delay.Bogus=1us":      "Bogus",
		"run --cudart missing.so":        "missing.so",
		"list --backend emu --only [":    `"["`,
	} {
		cmd := Command(t, strings.Fields(line)...)
		o := Finish(t, cmd)
		assert.Equal(t, 2, o.Status, line)
		assert.Empty(t, o.Stdout, line)
		assert.Regexp(t, `^gpubench: [^\n]*`+regexp.QuoteMeta(named)+`[^\n]*\n$`, o.Stderr, line)
		left, err := os.ReadDir(cmd.Dir)
		require.NoError(t, err)
		assert.Empty(t, left, line)
	}
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^gpubench \S+ \(go.*results format 1\)\n$`, Gpubench(t, "version").Stdout)
}
