package tune

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/finding"
	"gpubench/internal/render/page/pagetest"
	"gpubench/internal/stat"
	"gpubench/internal/testing/testenv"
)

const boxReaders = `
__global__ void k(int *out) {
  for (int i = 0; i < 4; i++) *out += box[i];
}
__global__ void other(int *out) { *out = box[0]; }
`

// boxRig has a table to which every edit applies. The first mark that a build's text has gives its kernel's time.
func boxRig(t *testing.T, also func(*process), marks ...any) *rig {
	return newRig(t, "__constant__ int box[4];"+boxReaders, func(p *process) {
		for i := len(marks) - 2; i >= 0; i -= 2 {
			if strings.Contains(p.text, marks[i].(string)) {
				p.ms["k"] = marks[i+1].(float64)
			}
		}
		if also != nil {
			also(p)
		}
	})
}

func TestTheFastestEditIsAdvisedAndItsRivalsStopEarly(t *testing.T) {
	report := boxRig(t, nil, "box_shared", 0.1, "__device__ __align__", 0.3, "__device__ int", 0.5).run()
	assert.Equal(t, "box to shared", report.Recommended)
	assert.Equal(t, Change, report.Symbols[0].Advice)
	processes := map[string]int{}
	for _, v := range report.Variants {
		processes[v.Name] = v.Processes
	}
	assert.Equal(t, map[string]int{"box to shared": 6, "box to global": 6, "box aligned in global": 2}, processes)
	assert.Contains(t, report.Symbols[0].Declined, "It was not tried with its loops unrolled, since that gives machine code which was timed already.")
	assert.Equal(t, []Edit{ToGlobal, ToShared}, []Edit{report.Choices[0].To, report.Choices[1].To})
}

func TestTheSmallerOfTwoEqualPatchesIsAdvised(t *testing.T) {
	assert.Equal(t, "box to global", boxRig(t, nil, "box_shared", 0.495, "__device__", 0.5).run().Recommended)
}

func TestAnEditThatLostToAWrongOneComesBack(t *testing.T) {
	wrong := func(p *process) {
		if strings.Contains(p.text, "box_shared") {
			p.download = "other results"
		}
	}
	report := boxRig(t, wrong, "box_shared", 0.1, "__device__ __align__", 0.3, "__device__ int", 0.5).run()
	assert.Equal(t, Refused, report.Variant("box to shared").Status)
	assert.Equal(t, "box aligned in global", report.Recommended)
}

func TestUploadedValuesAreOnlySuggestedAndNeverSaved(t *testing.T) {
	const secret, spelt = "\x4e\x61\xbc\x00", "12345678"
	report := boxRig(t, func(p *process) { p.upload = secret }, "box_fixed", 0.1, "__device__", 0.5).run()
	assert.Equal(t, []string{"box to global", "box at compile time"}, []string{report.Recommended, report.Suggested})
	assert.Contains(t, report.Suggestion, spelt)
	var saved bytes.Buffer
	require.NoError(t, errors.Join(report.JSON(&saved), report.Document().HTML(&saved)))
	assert.NotContains(t, saved.String()+report.Document().String(), spelt)

	assert.Equal(t, Suggest, boxRig(t, func(p *process) { p.upload = secret }, "box_fixed", 0.1).run().Symbols[0].Advice)

	runs := 0
	changing := func(p *process) {
		runs++
		p.upload = fmt.Sprintf("%4d", runs/10)
	}
	assert.Empty(t, boxRig(t, changing, "box_fixed", 0.1).run().Suggestion, "a later run uploads other values")
}

func TestOnlyATableThatNothingSetsIsMadeConst(t *testing.T) {
	folded := func(p *process) {
		if strings.Contains(p.text, " const ") {
			p.ms["k"] = 0.5
		}
	}
	report := newRig(t, "__constant__ int fixed[4] = {1};\n__constant__ int fixed_too[4];\n", folded).run()
	assert.Equal(t, map[string]Advice{"fixed": Change, "fixed_too": NoGain}, advice(report))
	assert.Contains(t, report.Patch(), "+__constant__ const int fixed[4] = {1};\n __constant__ int fixed_too")
}

func TestWhatCannotGainIsNotBuilt(t *testing.T) {
	r := newRig(t, "__constant__ int fixed[64];\n__constant__ int one[1];\n__constant__ int idle[64];\n", func(*process) {})
	report := r.run()
	assert.Equal(t, map[string]Advice{"fixed": NoGain, "one": NoGain, "idle": NotExercised}, advice(report))
	assert.Empty(t, report.Variants)
	assert.True(t, report.Judged())
	assert.Equal(t, stat.MinForInterval, report.Original.Processes)

	r.Symbols = []string{"one"}
	assert.Equal(t, "one to global", r.run().Variants[0].Name)
	assert.False(t, newRig(t, "__constant__ int idle[64];", func(*process) {}).run().Judged())
}

func TestATrifleIsNotAdvised(t *testing.T) {
	for ms, want := range map[float64]Advice{0.01: NoGain, 0.03: Keep, 0.1: Move} {
		report := newRig(t, oneTable, func(p *process) {
			p.ms["k"] = ms
			p.scale("lut", "k", 0.5)
		}).run()
		assert.Equal(t, want, report.Symbols[0].Advice, "with %v ms", ms)
	}
}

func TestThePageLeadsWithThePatchAndOffersIt(t *testing.T) {
	report := newRig(t, oneTable+"// caf\xe9 <b>\r\n", func(p *process) {
		p.results.ProgramNS = 4e6
		if p.global("lut") {
			p.ms["k"], p.results.ProgramNS = 0.25, 3.25e6
		}
		p.findings = []finding.Finding{finding.New(finding.UnchangedCopy, "lut", "", "Copy it once."), finding.New(finding.SlowRead, "lut", "k", "An estimate.")}
	}).run()
	assert.Regexp(t, `(?s)Make lut __device__: the kernels are 4.05 times faster .*whole program is 1.23 times faster.*Copy it once`, report.Document().String())
	assert.Len(t, report.Host, 1)

	var html bytes.Buffer
	require.NoError(t, report.Document().HTML(&html))
	assert.Contains(t, html.String(), `<span class="good">+__device__ int lut[64];</span>`)
	assert.Contains(t, html.String(), "patch -p1 &lt; tune.patch")
	name, content := pagetest.Open(t, html.Bytes()).Save(t, "a[download]")
	assert.Equal(t, []string{"tune.patch", report.Patch()}, []string{name, content})
}

// Each compilation adds a byte to a file outside the copies.
func TestAnEditIsBuiltOnTopOfTheOriginal(t *testing.T) {
	testenv.Program(t, "make")
	for build, compilations := range map[string]int{"make": 3 + 1 + 1, "mkdir once && make": 3 * 3} {
		r := newRig(t, `#include "table.h"`, func(p *process) { p.scale("lut", "k", 0.5) })
		log := filepath.Join(t.TempDir(), "log")
		r.write("table.h", oneTable)
		r.write("b.cu", "")
		r.write("c.cu", "")
		r.write("Makefile", "app: main.o b.o c.o\n\tcat main.o >app && chmod +x app\n%.o: %.cu\n\tcat table.h >$@ && echo >>"+log+"\n")
		r.Build, r.NoSandbox = build, true
		report := r.run()
		assert.Equal(t, "lut to global", report.Recommended)
		assert.NotContains(t, report.Compared, "written file")
		compiled, err := os.ReadFile(log)
		require.NoError(t, err)
		assert.Len(t, compiled, compilations, build)
	}
}
