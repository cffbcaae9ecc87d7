package tune

import (
	"bytes"
	"context"
	"encoding/json"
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
	"gpubench/internal/render/page/pagetest"
	"gpubench/internal/stat"
	"gpubench/internal/testing/testenv"
)

const oneTable = "__constant__ int lut[64];\n"

// scale multiplies a kernel's time where a symbol is in global memory.
func (p *process) scale(symbol, kernel string, by float64) {
	if p.global(symbol) {
		p.ms[kernel] *= by
	}
}

func mixedRig(t *testing.T) *rig {
	return newRig(t, oneTable+"__constant__ int taps[4];\n__device__ int gain[4];\n__device__ int count[1];\n__device__ int huge[20000];\n"+
		"count[0] = gain[0];\n", func(p *process) {
		p.ms["other"] = 1
		p.scale("lut", "k", 0.1)
		p.scale("taps", "other", 1.3)
		p.scale("gain", "other", 2)
	})
}

func TestMovesBothWaysAreConfirmedTogether(t *testing.T) {
	r := mixedRig(t)
	report := r.run()
	assert.Equal(t, map[string]Advice{"lut": Move, "taps": Keep, "gain": Move, "count": Skipped, "huge": Keep}, advice(report))
	best := report.Variant(report.Recommended)
	assert.Equal(t, "lut to global; gain to constant", best.Name)
	assert.InEpsilon(t, 1.1/3, best.Total.Ratio, 0.03)
	assert.Contains(t, best.Patch, "-__constant__ int lut[64];\n+__device__ int lut[64];\n __constant__ int taps[4];\n-__device__ int gain[4];\n+__constant__ int gain[4];\n")
	assert.Equal(t, 1+6*4+2*4+6*2, r.runs, "clear verdicts take the fewest rounds, and each table aligned takes two")
	assert.Contains(t, report.Symbols[4].Declined[0], "does not fit")
	assert.Contains(t, report.Symbols[0].Reason, "reads it at a per-thread index")
	assert.Empty(t, report.Notes)

	var file bytes.Buffer
	require.NoError(t, report.JSON(&file))
	var contract struct {
		Choices []struct {
			Symbol, To, Kernel, Verdict string
			Ratio, Low, High            float64
		}
	}
	require.NoError(t, json.Unmarshal(file.Bytes(), &contract))
	require.Len(t, contract.Choices, 6)
	same, faster := contract.Choices[0], contract.Choices[1]
	assert.Equal(t, "lut global other same lut global k faster",
		fmt.Sprintf("%s %s %s %s %s %s %s %s", same.Symbol, same.To, same.Kernel, same.Verdict, faster.Symbol, faster.To, faster.Kernel, faster.Verdict))
	assert.InEpsilon(t, 0.1, faster.Ratio, 0.03)
	assert.True(t, faster.Low < faster.Ratio && faster.Ratio < faster.High)

	set, err := dataset.Read(&file, "tune.json")
	require.NoError(t, err)
	assert.Len(t, set.Series[0].Values, 12, "compare gets each process of the original")
	assert.InEpsilon(t, 1e5, stat.Median(set.Series[0].Values), 0.03)
}

func TestMovesThatOnlyHelpApartAreNotBothAdvised(t *testing.T) {
	report := newRig(t, oneTable+"__constant__ int lut2[4];", func(p *process) {
		p.scale("lut", "k", 0.5)
		p.scale("lut2", "k", 0.7)
		if p.global("lut") && p.global("lut2") {
			p.ms["k"] = 1.5
		}
	}).run()
	assert.Equal(t, map[string]Advice{"lut": Move, "lut2": Keep}, advice(report))
}

func TestAProgramAgainstItselfIsTheSame(t *testing.T) {
	r := newRig(t, "int main() {}", func(p *process) {
		p.ms["k"] = 0.1
		if strings.Contains(p.text, "-DSHARED") {
			p.ms = map[string]float64{"other": 0.05}
		}
	})
	r.Variants = []UserVariant{{"itself", nil}, {"shared", []string{"-DSHARED"}}}
	report := r.run()
	assert.Equal(t, stat.Same, report.Variants[1].Total.Verdict)
	assert.Contains(t, report.Document().String(), "The fastest build is your variant shared")
	assert.Empty(t, report.Patch())
}

func TestNoiseGetsMoreRoundsAndNoAdvice(t *testing.T) {
	runs := 0
	report := newRig(t, oneTable, func(p *process) {
		if strings.Contains(p.text, "__device__ int") {
			runs++
			p.ms["k"] = []float64{0.8, 1.2}[runs%2]
		}
	}).run()
	assert.Equal(t, maxRounds, runs)
	assert.Equal(t, Undecided, report.Symbols[0].Advice)
}

func TestAFailureCostsOnlyItsVariant(t *testing.T) {
	r := newRig(t, oneTable+"__constant__ int stuck[4];", func(p *process) {
		p.scale("lut", "k", 0.5)
		if strings.Contains(p.text, "-DCRASH") {
			p.status, p.signal = 139, "SIGSEGV"
		}
		if strings.Contains(p.text, "-DHANG") {
			p.script = "sleep 60"
		}
	})
	r.Build = `case $NVCC_APPEND_FLAGS in *BROKEN*) echo "$PWD/main.cu(1): error: no good"; exit 2;; esac; ` +
		`sed -i.old 's/__device__ int stuck/__constant__ int stuck/' main.cu; ` + r.Build
	r.Variants = []UserVariant{{"broken", []string{"-DBROKEN"}}, {"crash", []string{"-DCRASH"}}, {"hang", []string{"-DHANG"}}}
	r.Timeout = 500 * time.Millisecond
	report := r.run()
	assert.Equal(t, map[string]Advice{"lut": Move, "stuck": Undecided}, advice(report))
	for name, problem := range map[string]string{"broken": "does not build", "crash": "crashed with SIGSEGV", "hang": "still running after 500ms",
		"stuck to global": "still has stuck in constant memory"} {
		assert.Equal(t, Failed, report.Variant(name).Status)
		assert.Contains(t, report.Variant(name).Problem, problem)
	}
	assert.Contains(t, report.Document().String(), "    "+r.Dir+"/main.cu(1): error: no good\n")
}

func TestAnInterruptReportsWhatThereIs(t *testing.T) {
	for after, pairs := range map[int]int{2: 0, 11: 3} {
		ctx, cancel := context.WithCancel(t.Context())
		var r *rig
		r = newRig(t, oneTable, func(p *process) {
			p.scale("lut", "k", 0.5)
			if r.runs == after {
				cancel()
			}
		})
		report, err := r.try(ctx)
		require.NoError(t, err)
		assert.Equal(t, "interrupted", report.Stopped)
		assert.Equal(t, pairs, report.Variants[0].Processes)
		assert.Equal(t, Undecided, report.Symbols[0].Advice)
		assert.False(t, report.Judged())
		assert.Contains(t, report.Document().String(), "Stopped early")
		assert.NoError(t, errors.Join(report.JSON(io.Discard), report.Document().HTML(io.Discard)))
	}
}

func TestAGainThatWasCutShortIsNotToldToStay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := newRig(t, oneTable+"__constant__ int lut2[4];", func(p *process) {
		p.scale("lut", "k", 0.5)
		p.scale("lut2", "k", 0.7)
		if p.global("lut") && p.global("lut2") {
			cancel()
		}
	}).try(ctx)
	require.NoError(t, err)
	assert.Equal(t, map[string]Advice{"lut": Move, "lut2": Undecided}, advice(report))
}

func TestWhatCannotBeTunedIsToldWhy(t *testing.T) {
	for message, spoil := range map[string]func(r *rig){
		"declares no __constant__ symbol": func(r *rig) { r.write("main.cu", "// __constant__ int a[1];") },
		"no such symbol; it has lut":      func(r *rig) { r.Symbols = []string{"lot"} },
		"n (k writes it)":                 func(r *rig) { r.write("main.cu", "__device__ int n[1]; n[0] = 1;") },
		"n (it is volatile)":              func(r *rig) { r.write("main.cu", "volatile __device__ int n[1];") },
		"n (the host takes its address":   func(r *rig) { r.write("main.cu", "__device__ int n[1]; cudaGetSymbolAddress(&p, n);") },
		"m (the host takes its address": func(r *rig) {
			r.write("main.cu", "__device__ int m[1];")
			r.behave = func(p *process) { p.results.Exposed = []string{"m"} }
		},
		"the original has a CUDA error: a kernel ends with cudaErrorIllegalAddress": func(r *rig) {
			r.behave = func(p *process) { p.results.Errors = []trace.CallError{{Code: cudaerr.IllegalAddress}} }
		},
		"uses your own app": func(r *rig) {
			r.behave = func(p *process) { p.results.Loaded = []string{"/usr/local/bin/app"} }
		},
		"was not compiled with its flags": func(r *rig) { r.Build, r.Flags = "cp main.cu app && chmod +x app", []string{"-DX"} },
		"no GPU": func(r *rig) {
			r.Tools.Capabilities = func(context.Context) ([]int, error) { return nil, errors.New("no GPU") }
		},
		"the original does not build":      func(r *rig) { r.Build = "false" },
		"the original cannot be run":       func(r *rig) { r.Args = []string{"./other"} },
		"the original ran no kernel":       func(r *rig) { r.behave = func(p *process) { p.ms = nil } },
		"the original does not write":      func(r *rig) { r.Outputs = []string{"out"} },
		"the original fails the check":     func(r *rig) { r.Check = "false" },
		"a configured build folder":        func(r *rig) { r.write("CMakeCache.txt", "") },
		"does not hold the current folder": func(r *rig) { r.write("sub/a", ""); r.Root = "sub" },
		"the time limit of 50ms ran out":   func(r *rig) { r.Build, r.Limit = "sleep 60", 50*time.Millisecond },
	} {
		r := newRig(t, oneTable, func(*process) {})
		spoil(r)
		_, err := r.try(t.Context())
		assert.ErrorContains(t, err, message)
	}
}

func TestABuildStaysInItsCopy(t *testing.T) {
	r := newRig(t, "", func(p *process) {
		p.scale("lut", "k", 0.5)
		require.NoError(t, os.WriteFile(p.Args[1], nil, 0o666))
	})
	root := r.Dir
	r.write("common/table.h", oneTable)
	r.write("app/build/CMakeCache.txt", "")
	require.NoError(t, os.Symlink(filepath.Join(root, "common"), filepath.Join(root, "app", "link")))
	r.Dir, r.Root = filepath.Join(root, "app"), ".."
	r.Build = "test ! -e build && cat link/table.h >" + root + "/app/app && chmod +x app && touch link/made"
	r.Args = []string{"app", root + "/result"}
	report := r.run()
	assert.Equal(t, "..", report.PatchDir)
	assert.Contains(t, report.Patch(), "--- a/common/table.h\n")
}

func TestThePageIsSoundAndKeepsTextAsText(t *testing.T) {
	r := mixedRig(t)
	r.Variants = []UserVariant{{"<img src=x>\x1b[2J", nil}}
	report := r.run()
	assert.NotContains(t, report.Document().String(), "\x1b")
	var page bytes.Buffer
	require.NoError(t, report.Document().HTML(&page))
	assert.NotContains(t, page.String(), "<img")
	assert.Contains(t, page.String(), "<svg")
	pagetest.Open(t, page.Bytes()).AssertSound(t)
}

func TestAMakefileThatDoesNotKnowItsHeadersStillRebuilds(t *testing.T) {
	testenv.Program(t, "make")
	r := newRig(t, "", func(p *process) { p.scale("lut", "k", 0.5) })
	r.write("table.h", oneTable)
	r.write("Makefile", "app: main.cu\n\tcat table.h >app && chmod +x app\n")
	r.write("app", oneTable)
	for name, age := range map[string]time.Duration{"main.cu": time.Hour, "app": time.Minute} {
		require.NoError(t, os.Chtimes(filepath.Join(r.Dir, name), time.Time{}, time.Now().Add(-age)))
	}
	r.Build = "make"
	assert.Equal(t, "lut to global", r.run().Recommended)
}
