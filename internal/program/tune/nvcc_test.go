//go:build release

package tune

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/inspect"
	"gpubench/internal/program/trace"
	"gpubench/internal/testing/testenv"
)

func kernelsOf(code *inspect.Report) (names []string) {
	for _, v := range code.Variables {
		names = append(names, v.Users...)
	}
	for _, f := range code.Findings {
		names = append(names, f.Kernel)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// realRig builds a project of the repository with nvcc and inspects it with
// cuobjdump. Only its runs are made up.
func realRig(t *testing.T, project ...string) *rig {
	r := newRig(t, "", nil)
	require.NoError(t, os.CopyFS(filepath.Join(r.Dir, "my project"), os.DirFS(testenv.Root(project...))))
	r.Dir, r.NVCC = filepath.Join(r.Dir, "my project"), testenv.Tool(t, "cuda-12.9", "bin", "nvcc")
	t.Setenv("PATH", filepath.Dir(r.NVCC)+string(os.PathListSeparator)+os.Getenv("PATH"))
	// Every kernel that uses a variable or reads a parameter counts as launched.
	var kernels []string
	var first sync.Once
	r.Tools.Inspect = func(ctx context.Context, paths []string, options inspect.Options) (*inspect.Report, error) {
		code, err := inspect.Files(ctx, paths, options)
		if err == nil {
			first.Do(func() { kernels = kernelsOf(code) })
		}
		return code, err
	}
	r.Tools.Trace = func(_ trace.Tracer, cmd *exec.Cmd) (*trace.Report, error) {
		_, err := os.Stat(cmd.Path)
		results := trace.Results{Pieces: []trace.Piece{{Path: cmd.Path, Bytes: 4, Computed: true}}}
		run := &trace.Report{WallNS: 2, Results: results}
		for _, name := range kernels {
			run.Kernels = append(run.Kernels, trace.Kernel{Name: name, Launches: 1, DeviceNS: 1e6})
		}
		return run, err
	}
	return r
}

func TestEachEditCompilesUnderNVCC(t *testing.T) {
	r := realRig(t, "internal", "testing", "gpu", "testdata", "tuned")
	r.Build, r.Args, r.Sources = "", nil, []string{"edits.cu"}
	traced := r.Tools.Trace
	r.Tools.Trace = func(tracer trace.Tracer, cmd *exec.Cmd) (*trace.Report, error) {
		run, err := traced(tracer, cmd)
		upload := trace.Piece{Path: filepath.Join(tracer.Dir, "upload"), Bytes: 32}
		run.Results.Uploads = map[string][]trace.Piece{"uploaded": {upload}}
		return run, errors.Join(err, os.WriteFile(upload.Path, make([]byte, upload.Bytes), 0o666))
	}
	report := r.run()
	for _, name := range []string{"known made const", "uploaded at compile time", "weights to global", "weights aligned in global",
		"weights to shared", "parameter 1 of by_value made __grid_constant__"} {
		assert.Equal(t, Measured, report.Variant(name).Status, "%s\n%s", name, report.Document())
	}
	assert.Empty(t, report.Variant("uploaded made const").Status, "the host sets it")
}

func TestEveryFormOfDeclarationMovesUnderNVCC(t *testing.T) {
	r := realRig(t, "internal", "program", "tune", "testdata", "forms")
	r.Dir, r.Build, r.Args = filepath.Join(r.Dir, "src"), "", nil
	r.Sources, r.Flags = []string{"main.cu", "other.cu"}, []string{"-rdc=true", "-I", filepath.Join(r.Dir, "..", "include")}
	r.Symbols = []string{"taps", "gain", "aliased", "elsewhere", "first", "second", "third", "chosen", "local", "read_only", "written"}
	report := r.run()
	for _, v := range report.Variants {
		assert.Equal(t, Measured, v.Status, "%s %s\n%s", v.Name, v.Problem, v.Log)
		assert.NotContains(t, v.Patch, "__device__ int comment")
		assert.NotContains(t, v.Patch, "__device__ int text")
	}
	assert.Equal(t, map[string]Advice{"filter::taps": Keep, "filter::gain": Keep, "aliased": Keep, "elsewhere": Keep, "first": Keep, "second": Keep,
		"third": Keep, "chosen": Keep, "use::local": Keep, "read_only": Keep, "written": Skipped}, advice(report))
}

func TestNVCCShowsWhichTablesAreWritten(t *testing.T) {
	r := realRig(t, "internal", "program", "tune", "testdata", "writes")
	r.Build, r.Args, r.Sources = "", nil, []string{"main.cu"}
	report := r.run()
	require.Len(t, report.Symbols, 13, report.Document().String())
	for _, s := range report.Symbols {
		assert.Equal(t, strings.HasPrefix(s.Name, "read_"), s.Advice == NoGain || report.Variant(s.Variant).Status == Measured, "%s: %s", s.Name, s.Why)
	}

	r.Symbols = []string{"through_the_host"}
	assert.Equal(t, Unverified, r.run().Variants[0].Status)
}

func TestNVCCIsNotCachedAndBuildsOneOfTwoPrograms(t *testing.T) {
	testenv.Program(t, "ccache")
	r := realRig(t, "internal", "testing", "gpu", "testdata", "project")
	cache := t.TempDir()
	t.Setenv("CCACHE_DIR", cache)
	r.write("unbuilt/tables.cu", "namespace cipher { __constant__ unsigned box[256]; }")
	r.Build = "for f in main tables; do ccache nvcc -arch=sm_90 -dc -Iinclude src/$f.cu -o $f.o || exit; done; nvcc -arch=sm_90 main.o tables.o -o app"
	r.Variants = []UserVariant{{"renamed", []string{"-Dscramble=renamed"}}}
	traced, renamed := r.Tools.Trace, 0
	r.Tools.Trace = func(tracer trace.Tracer, cmd *exec.Cmd) (*trace.Report, error) {
		if program, _ := os.ReadFile(cmd.Path); bytes.Contains(program, []byte("_Z7renamed")) {
			renamed++
		}
		return traced(tracer, cmd)
	}
	before := testenv.Snapshot(t, cache)
	report := r.run()
	assert.Equal(t, report.Variant("renamed").Processes, renamed)
	assert.NotZero(t, renamed, report.Document().String())
	assert.Equal(t, before, testenv.Snapshot(t, cache))
	assert.Empty(t, report.Blocked)
	assert.Contains(t, report.Variant("cipher::box to global").Patch, "src/tables.cu")
	assert.NotContains(t, report.Variant("cipher::box to global").Patch, "unbuilt")
}

func TestACMakeProjectIsBuiltInCopies(t *testing.T) {
	testenv.Program(t, "cmake")
	r := realRig(t, "internal", "testing", "gpu", "testdata", "project")
	r.write("build/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL="+r.Dir+"\n")
	r.Build, r.Args = "cmake -B build -DCMAKE_CUDA_ARCHITECTURES=90 && cmake --build build", []string{"build/scramble"}
	r.Flags = []string{"-lineinfo"}
	report := r.run()
	assert.Empty(t, report.Blocked)
	v := report.Variant("cipher::box to global")
	require.Equal(t, Measured, v.Status, "%s\n%s", v.Problem, v.Log)
	assert.Contains(t, v.Patch, "+extern __device__ unsigned box[256];")
	assert.Contains(t, v.Patch, "+__device__ unsigned box[256];")
}
