//go:build release

package tune

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/inspect"
	"gpubench/internal/program/trace"
	"gpubench/internal/testing/testenv"
)

// realRig builds a project of the repository with nvcc and inspects it with
// cuobjdump. Only its runs are made up.
func realRig(t *testing.T, project ...string) *rig {
	r := newRig(t, "", nil)
	require.NoError(t, os.CopyFS(filepath.Join(r.Dir, "my project"), os.DirFS(testenv.Root(project...))))
	r.Dir, r.NVCC = filepath.Join(r.Dir, "my project"), testenv.Tool(t, "cuda-12.9", "bin", "nvcc")
	t.Setenv("PATH", filepath.Dir(r.NVCC)+string(os.PathListSeparator)+os.Getenv("PATH"))
	r.Tools.Inspect = func(ctx context.Context, path string, capability int) (*inspect.Report, error) {
		return inspect.Files(ctx, []string{path}, inspect.Options{Arch: capability})
	}
	r.Tools.Trace = func(cmd *exec.Cmd) (*trace.Report, error) {
		_, err := os.Stat(cmd.Path)
		return &trace.Report{WallNS: 2, Kernels: []trace.Kernel{{Name: "k", Launches: 1, DeviceNS: 1}}}, err
	}
	return r
}

func TestEveryFormOfDeclarationMovesUnderNVCC(t *testing.T) {
	r := realRig(t, "internal", "program", "tune", "testdata", "forms")
	r.Dir, r.Build, r.Args = filepath.Join(r.Dir, "src"), "", nil
	r.Sources, r.Flags = []string{"main.cu", "other.cu"}, []string{"-rdc=true", "-I", filepath.Join(r.Dir, "..", "include")}
	report := r.run()
	for _, v := range report.Variants {
		assert.Equal(t, Measured, v.Status, "%s %s\n%s", v.Name, v.Problem, v.Log)
		assert.NotContains(t, v.Patch, "__device__ int comment")
		assert.NotContains(t, v.Patch, "__device__ int text")
	}
	assert.Equal(t, map[string]Advice{"filter::taps": Keep, "filter::gain": Keep, "aliased": Keep, "elsewhere": Keep, "first": Keep, "second": Keep,
		"third": Keep, "chosen": Keep, "use::local": Keep, "read_only": Keep, "written": Skipped, "hidden": Skipped}, advice(report))
}

func TestACMakeProjectIsBuiltInCopies(t *testing.T) {
	testenv.Program(t, "cmake")
	r := realRig(t, "internal", "testing", "gpu", "testdata", "project")
	r.write("build/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL="+r.Dir+"\n")
	r.Build, r.Args = "cmake -B build -DCMAKE_CUDA_ARCHITECTURES=90 && cmake --build build", []string{"build/scramble"}
	report := r.run()
	v := report.Variant("cipher::box to global")
	require.Equal(t, Measured, v.Status, "%s\n%s", v.Problem, v.Log)
	assert.Contains(t, v.Patch, "+extern __device__ unsigned box[256];")
	assert.Contains(t, v.Patch, "+__device__ unsigned box[256];")
}
