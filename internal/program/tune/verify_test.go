package tune

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/program/trace"
)

func TestAFasterWrongVariantIsRefused(t *testing.T) {
	for problem, spoil := range map[string]func(p *process){
		"gets other data back":           func(p *process) { p.download = "the resultz" },
		"exits with status 3, and not 0": func(p *process) { p.script += "; exit 3" },
		"never runs the kernel other":    func(p *process) { p.ms["other"] = 0 },
		"writes a file differently":      func(p *process) { p.script += "; echo 41 >out.txt" },
		"writes a file":                  func(p *process) { p.script = "true" },
		"cudaLaunchKernel returns cudaErrorLaunchOutOfResources": func(p *process) {
			p.results.Errors = append(p.results.Errors, trace.CallError{Call: "cudaLaunchKernel", Code: cudaerr.LaunchOutOfResources})
		},
		"": func(*process) {},
	} {
		r := newRig(t, oneTable, func(p *process) {
			p.script, p.ms["other"] = `echo 42 >out.txt; echo "$0 in $PWD, as process $$" >log`, 1
			p.results.Indirect = true // so a file may show what the download does not
			p.results.Errors = []trace.CallError{{Call: "cudaDeviceEnablePeerAccess", Code: cudaerr.PeerAccessAlreadyEnabled}}
			p.scale("lut", "k", 0.1)
			if p.global("lut") {
				spoil(p)
			}
		})
		r.write("out.txt", "the user's own")
		report := r.run()
		if problem == "" {
			assert.Equal(t, Move, report.Symbols[0].Advice)
			assert.True(t, report.Verified)
			assert.Contains(t, report.Compared, "(11 B in 1 piece) and 2 written files")
			continue
		}
		assert.Equal(t, Refused, report.Variants[0].Status, problem)
		assert.Contains(t, report.Variants[0].Problem, problem)
		assert.Equal(t, Keep, report.Symbols[0].Advice)
		assert.Empty(t, report.Choices)
		assert.Empty(t, report.Variants[0].Patch)
	}
}

func TestWithNothingToCompareThereIsATimeAndNoAdvice(t *testing.T) {
	r := newRig(t, oneTable, func(p *process) {
		p.script, p.download = "echo 1024 elements | tee log", ""
		p.scale("lut", "k", 0.1)
		if strings.Contains(p.text, "-DFAST") {
			p.ms["k"] = 0.05
		}
	})
	r.Variants = []UserVariant{{"fast", []string{"-DFAST"}}}
	report := r.run()
	assert.False(t, report.Verified)
	assert.Equal(t, Undecided, report.Symbols[0].Advice)
	assert.Empty(t, report.Recommended)
	assert.Empty(t, report.Choices)
	for _, v := range report.Variants {
		assert.Equal(t, Unverified, v.Status)
		assert.Less(t, v.Total.Ratio, 0.2)
		assert.Empty(t, v.Patch)
	}
	assert.Contains(t, report.Document().String(), "faster, unverified")
	assert.Contains(t, report.Document().String(), "--check")
	assert.NotContains(t, report.Document().String(), "The fastest build")
}

func TestACheckingCommandJudgesInPlaceOfTheComparison(t *testing.T) {
	r := newRig(t, oneTable+"__constant__ int b[4];", func(p *process) {
		p.script = fmt.Sprintf("echo %v; echo %v | tee b.txt", p.global("lut"), p.global("b"))
		p.stdout, p.download = "", p.text
	})
	r.Check = `cmp b.txt "$GPUBENCH_ORIGINAL/b.txt" >/dev/null && test "$(tail -1)" = "$(tail -1 "$GPUBENCH_ORIGINAL/stdout")" || { echo too far off; exit 1; }`
	report := r.run()
	assert.Equal(t, Measured, report.Variant("lut to global").Status)
	assert.Equal(t, Refused, report.Variant("b to global").Status)
	assert.Equal(t, "too far off", report.Variant("b to global").Log)
}

func TestEveryRunGetsTheSameInput(t *testing.T) {
	input := strings.Repeat("input\n", 50_000)
	path := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(path, []byte(input), 0o666))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close() //nolint:errcheck // it is only read
	neverEnds, feed := io.Pipe()
	defer feed.Close() //nolint:errcheck // it cannot fail

	for script, stdin := range map[string]io.Reader{
		"cmp - " + path:                file,
		"cat | cmp - " + path:          strings.NewReader(input),
		"head -c 300000|cmp - " + path: io.MultiReader(strings.NewReader(input), neverEnds),
		"true":                         neverEnds,
	} {
		r := newRig(t, oneTable, func(p *process) { p.script = script })
		r.Stdin = stdin
		report := r.run()
		assert.Zero(t, report.Original.ExitStatus, script)
		assert.Equal(t, Measured, report.Variants[0].Status, script)
	}
}

func TestNoSecretIsSaved(t *testing.T) {
	const secret = "hunter2"
	t.Setenv("TOKEN", secret)
	for _, start := range []string{"KEY=hunter2 true hunter2 && ", "A=1 KEY='a hunter2 b'; ", "KEY=$(echo hunter2 x); ", `KEY=a\ hunter2 `} {
		r := newRig(t, oneTable, func(p *process) {
			p.script = `echo "$TOKEN" >"$TOKEN.txt"; echo "$TOKEN" >&2; (echo >"/$TOKEN") 2>&-; true`
			_, flag, _ := strings.Cut(p.text, "-DDO_")
			flag, _, _ = strings.Cut(flag, "=")
			p.script += map[string]string{"PRINT": "; echo $TOKEN", "FILE": "; echo $TOKEN >>$TOKEN.txt", "EXIT": "; exit 1"}[flag]
		})
		r.Build = start + `true; case $NVCC_APPEND_FLAGS in *DO_BUILD*) echo "error: $TOKEN"; exit 1;; esac; ` + r.Build
		r.Args, r.Flags, r.Outputs = []string{"./app", "--api-key=" + secret}, []string{"-DKEY=" + secret}, []string{secret + ".txt"}
		for _, name := range []string{"PRINT", "FILE", "EXIT", "BUILD"} {
			r.Variants = append(r.Variants, UserVariant{name, []string{"-DDO_" + name + "=" + secret}})
		}
		report := r.run()
		for _, v := range r.Variants {
			assert.Contains(t, report.Variant(v.Name).Log, secret, "the terminal shows it")
		}
		var saved bytes.Buffer
		require.NoError(t, errors.Join(report.JSON(&saved), report.Document().HTML(&saved)))
		assert.NotContains(t, saved.String(), secret)
		assert.Contains(t, report.Build, "KEY=<hidden>")
		assert.Equal(t, []string{"./app"}, report.Command)
	}
}

func TestAnOriginalThatFailedFailsTheGate(t *testing.T) {
	report := newRig(t, oneTable, func(p *process) { p.status = 1 }).run()
	for _, recorded := range []int{1, 0} { // a file without the key has only the note
		report.Original.ExitStatus = recorded
		var file bytes.Buffer
		require.NoError(t, report.JSON(&file))
		set, err := dataset.Read(&file, "tune.json")
		require.NoError(t, err)
		assert.Equal(t, []dataset.Failure{{Cause: "the tuned program exited with status 1"}}, set.Failures)
	}
}

func TestOnlyTheTimeLimitMayStopARunThatPassesTheGate(t *testing.T) {
	report := newRig(t, oneTable, func(*process) {}).run()
	for stopped, failures := range map[string]int{"": 0, timeLimitError(time.Minute).Error(): 0, "interrupted": 1, "the disk is full": 1} {
		report.Stopped = stopped
		var file bytes.Buffer
		require.NoError(t, report.JSON(&file))
		set, err := dataset.Read(&file, "tune.json")
		require.NoError(t, err)
		assert.Len(t, set.Failures, failures, stopped)
	}
}
