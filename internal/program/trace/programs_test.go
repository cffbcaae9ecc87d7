package trace

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/parallel"
	"gpubench/internal/testing/testenv"
)

// Each file or folder there is a program, and scenes.cu is many. A comment such as
// "// race gets stream-race tag" marks the line of a finding. There must be no other.
//
//go:embed testdata/programs
var programs embed.FS

const programsDir = "testdata/programs"

var (
	findingMark = regexp.MustCompile(`// ([\w -]+?) gets (\S+ \S+)`)
	sceneEntry  = regexp.MustCompile(`(?m)^ +\{"([\w-]+)", `)
)

// markedFindings returns the findings of each run, as "id symbol file:line".
func markedFindings(t *testing.T) map[string][]string {
	want := map[string][]string{}
	require.NoError(t, fs.WalkDir(programs, programsDir, func(file string, _ fs.DirEntry, err error) error {
		source, _ := programs.ReadFile(file) // a folder has none
		for i, line := range strings.Split(string(source), "\n") {
			for _, mark := range findingMark.FindAllStringSubmatch(line, -1) {
				for run := range strings.FieldsSeq(mark[1]) {
					want[run] = append(want[run], fmt.Sprintf("%s %s:%d", mark[2], path.Base(file), i+1))
				}
			}
		}
		return err
	}))
	return want
}

// located lists the findings as they are marked. It leaves out the waste in a run so short that one slow call makes it.
func located(r *Report) (all []string) {
	const minLaunches = 100
	launches, _ := r.kernelTotals()
	for _, f := range r.Findings {
		if f.ID.Harms() || launches >= minLaunches {
			all = append(all, fmt.Sprintf("%s %s %s:%d", f.ID, f.Symbol, filepath.Base(f.File), f.Line))
		}
	}
	return all
}

// eachProgram runs a subtest for each, with the names of its runs.
func eachProgram(t *testing.T, test func(t *testing.T, program string, runs []string)) {
	entries, err := programs.ReadDir(programsDir)
	require.NoError(t, err)
	for _, entry := range entries {
		program := strings.TrimSuffix(entry.Name(), ".cu")
		runs := []string{program}
		if program == "scenes" {
			source, err := programs.ReadFile(path.Join(programsDir, entry.Name()))
			require.NoError(t, err)
			runs = nil
			for _, scene := range sceneEntry.FindAllStringSubmatch(string(source), -1) {
				runs = append(runs, scene[1])
			}
		}
		t.Run(program, func(t *testing.T) { test(t, program, runs) })
	}
}

func nvcc(t *testing.T) string { return testenv.Program(t, "nvcc", "/usr/local/cuda/bin/nvcc") }

// It needs CUDA 13, and a GPU that is newer than sm_75.
func TestProgramsOnAGPU(t *testing.T) {
	testenv.GPU(t)
	want, dir := markedFindings(t), t.TempDir()
	require.NoError(t, os.CopyFS(dir, programs))
	eachProgram(t, func(t *testing.T, program string, runs []string) {
		if program != "horner" { // its findings go by time
			t.Parallel()
		}
		single, _ := filepath.Glob(filepath.Join(dir, programsDir, program+".cu"))
		several, _ := filepath.Glob(filepath.Join(dir, programsDir, program, "*.cu"))
		executable, arch := filepath.Join(t.TempDir(), program), "-arch=native"
		if program == "wrong-arch" {
			arch = "-gencode=arch=compute_75,code=sm_75"
		}
		flags := []string{"-std=c++17", "-O2", "-g", "-lineinfo", arch, "-lcuda", "-o", executable}
		if program == "scenes" { // a scene is called through a pointer, behind which no debug information shows a jump
			flags = append(flags, "-Xcompiler=-fno-optimize-sibling-calls")
		}
		said, err := exec.CommandContext(t.Context(), nvcc(t), slices.Concat(single, several, flags)...).CombinedOutput()
		require.NoError(t, err, "%s", said)
		r := newRecording()
		require.NoError(t, parallel.Loop{Goroutines: 4}.Run(len(runs), func(i int) error {
			cmd := exec.CommandContext(t.Context(), executable)
			if len(runs) > 1 {
				cmd.Args = append(cmd.Args, runs[i])
			}
			report := r.trace(t, runs[i], cmd)
			assert.ElementsMatch(t, want[runs[i]], located(report), "%s\n%s", runs[i], report.Document())
			return nil
		}))
		r.save(t, program)
	})
}

func TestRecordedPrograms(t *testing.T) {
	want := markedFindings(t)
	eachProgram(t, func(t *testing.T, program string, runs []string) {
		r := recorded(t, program)
		for _, run := range runs {
			require.Contains(t, r.Runs, run)
			report := r.Runs[run].replay(r)
			assert.ElementsMatch(t, want[run], located(report), "%s\n%s", run, report.Document())
			t.Log(run, "\n", report.Document())
		}
	})
}
