package gpu

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

func TestMain(m *testing.M) { e2e.Main(m) }

//go:embed testdata
var testdata embed.FS

// sources unpacks testdata into a new folder, and returns it.
func sources(t testing.TB) string {
	t.Helper()
	files, err := fs.Sub(testdata, "testdata")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	return dir
}

// nvcc returns the path of the CUDA compiler.
func nvcc(t testing.TB) string {
	t.Helper()
	return testenv.Program(t, "nvcc", "/usr/local/cuda/bin/nvcc")
}

// output runs a program that must succeed, and returns its standard output.
func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	outcome := e2e.Finish(t, exec.CommandContext(t.Context(), program, args...))
	require.Zero(t, outcome.Status, "%s %q\n%s%s", program, args, outcome.Stdout, outcome.Stderr)
	return outcome.Stdout
}

// compile builds a CUDA source of testdata for this machine's GPU, and returns the program.
func compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	output(t, nvcc(t), append([]string{"-O2", "-arch=native", filepath.Join(sources(t), source), "-o", program}, flags...)...)
	return program
}

// slowedRuntime returns a library for --cudart: the runtime at cudart, with ns
// added to each cudaMemcpyToSymbol.
func slowedRuntime(t testing.TB, cudart string, ns int) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "libcudart.so")
	output(t, testenv.Program(t, "cc", "gcc"), "-O2", "-shared", "-fPIC", fmt.Sprintf("-DADDED_NS=%d", ns),
		filepath.Join(sources(t), "slowed.c"), "-o", library,
		"-Wl,--no-as-needed", cudart, "-Wl,-rpath,"+filepath.Dir(cudart), "-ldl")
	return library
}

// cudart returns the path of the CUDA runtime that gpubench chooses.
func cudart(t testing.TB) string {
	t.Helper()
	return e2e.Measure(t, 0, "--backend", "cuda", "--only", "^Control/", "--processes", "1").Run.Environment.Library
}

// report gives a benchmark's figures by unit. They are logged too, since a
// benchmark that misses its target prints no metrics.
func report(b *testing.B, figures map[string]float64) {
	b.Helper()
	b.Logf("%v", figures)
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}

// resultsFolder returns a folder for a test's measurements, which outlasts it if
// GPUBENCH_TEST_KEEP says where.
func resultsFolder(t testing.TB) string {
	keep := os.Getenv("GPUBENCH_TEST_KEEP")
	if keep == "" {
		return t.TempDir()
	}
	dir := filepath.Join(keep, t.Name())
	require.NoError(t, os.MkdirAll(dir, 0o777))
	return dir
}
