package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/program/trace"
	"gpubench/internal/testing/testenv"
)

// tracedProgram builds testdata/traced, and makes it the CUPTI that gpubench finds.
func tracedProgram(t testing.TB) string {
	t.Helper()
	cc, include := testenv.Program(t, "cc", "gcc"), testenv.Tool(t, "tracer", "targets", "x86_64-linux", "include")
	dir := t.TempDir()
	driver, program := filepath.Join(dir, "libcuda.so.1"), filepath.Join(dir, "program")
	for _, args := range [][]string{
		{"-O1", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-isystem", include, "testdata/traced/standin.c", "-o", driver, "-ldl", "-lpthread"},
		{"-O2", "-g", "testdata/traced/program.c", driver, "-Wl,-rpath," + dir, "-o", program},
	} {
		out, err := exec.CommandContext(t.Context(), cc, args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	cupti := filepath.Join(dir, "lib64", "libcupti.so.12")
	require.NoError(t, os.Mkdir(filepath.Dir(cupti), 0o777))
	require.NoError(t, os.Symlink(driver, cupti))
	t.Setenv("CUDA_HOME", dir)
	t.Setenv("LD_LIBRARY_PATH", "")
	return program
}

func TestTrace(t *testing.T) {
	program := tracedProgram(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)

	t.Run("the program keeps its input, output and status", func(t *testing.T) {
		dir := t.TempDir()
		cmd := Command(t, "trace", "--out", dir, "sh", "-c", `"$0" plain; cat; echo "$1" >&2; exit 7`, program, "--out")
		cmd.Stdin = strings.NewReader("in\x00put")
		got := Finish(t, cmd)
		assert.Equal(t, 7, got.Status)
		assert.Equal(t, "in\x00put", got.Stdout)
		assert.Regexp(t, `(?s)^--out\n.*status 7.*filter::taps +10 +9 .*trace.html`, got.Stderr)
		assert.Equal(t, []trace.Kernel{{Name: "blur", Launches: 1, DeviceNS: 2500}}, LoadTrace(t, dir, got.Stderr).Kernels)
		assert.FileExists(t, filepath.Join(dir, "trace.html"))

		again := Gpubench(t, "trace", "--out", dir, "--", "echo", "ran")
		assert.Equal(t, Outcome{2, "", again.Stderr}, again)
		assert.Contains(t, again.Stderr, "already holds trace.json")
		assert.Zero(t, Gpubench(t, "trace", "--out", dir, "--overwrite", "--", program, "plain").Status)
	})

	t.Run("threads and children fill the ring, and nothing is lost", func(t *testing.T) {
		got := Trace(t, "sh", "-c", `"$0" threads 50000 & "$0" fork 7; wait`, program)
		assert.Equal(t, 2, got.Processes)
		s := got.Symbols[0]
		assert.Equal(t, []int64{200007, 200005, 24 * 200007}, []int64{s.Copies, s.Unchanged, s.Bytes})
		assert.Equal(t, []trace.Kernel{{Name: "blur", Launches: 2, DeviceNS: 5000}}, got.Kernels)
		assert.Empty(t, got.Unchecked)
	})

	t.Run("a change to any byte is seen", func(t *testing.T) {
		got := Trace(t, program, "each-byte")
		assert.EqualValues(t, 771, got.Symbols[0].Writes)
		assert.Zero(t, got.Symbols[0].Unchanged)
	})

	t.Run("a failed copy is named and placed from the program's own tables", func(t *testing.T) {
		f := Trace(t, program, "fail").Findings[0]
		assert.Equal(t, []string{"failed-copy", "wrong", "taps", "cudaMemcpyToSymbol", "overflow"}, []string{string(f.ID), string(f.Severity), f.Symbol, f.Call, f.Function})
		assert.Contains(t, f.Text, "It asks for 257 bytes at offset 0, and taps has 256 bytes.")
		source, err := os.ReadFile(f.File)
		require.NoError(t, err)
		assert.Contains(t, strings.Split(string(source), "\n")[f.Line-1], "257")
	})

	t.Run("a repeated copy is unchanged only if the device agrees", func(t *testing.T) {
		assert.Zero(t, Trace(t, program, "overwritten").Symbols[0].Unchanged)
	})

	t.Run("an unknown call is not checked", func(t *testing.T) {
		got := Trace(t, program, "future")
		assert.Zero(t, got.Symbols[0].Unchanged)
		assert.Regexp(t, `(?s)No findings.*Not checked: The program used cuMemcpyOfTheFuture`, got.Stderr)
	})

	t.Run("a source on the device is not read", func(t *testing.T) {
		got := Trace(t, program, "device-source")
		assert.Zero(t, got.Status)
		assert.EqualValues(t, 11, got.Symbols[0].Writes)
	})

	t.Run("no argument is saved", func(t *testing.T) {
		assertLacks(t, Trace(t, "env", "TOKEN=hunter2", program, "plain", "3", "--api-key=hunter2").Dir, "hunter2")
	})

	t.Run("a crash keeps what was seen", func(t *testing.T) {
		got := Trace(t, program, "kill")
		assert.Equal(t, 128+9, got.Status)
		assert.EqualValues(t, 10, got.Symbols[0].Copies)
		assert.Equal(t, []trace.Kernel{{Name: "blur", Launches: 1, Untimed: 1}}, got.Kernels)
		assert.Contains(t, got.Stderr, "SIGKILL")
	})

	t.Run("a signal reaches the program, and no file has its data", func(t *testing.T) {
		dir := t.TempDir()
		cmd := Command(t, "trace", "--out", dir, "--", program, "wait")
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		private, err := bufio.NewReader(stdout).ReadString('\n')
		require.NoError(t, err)
		assertLacks(t, strings.TrimSpace(private), "password")
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		require.Error(t, cmd.Wait())
		assert.Equal(t, 42, cmd.ProcessState.ExitCode())
		assert.EqualValues(t, 10, LoadTrace(t, dir, "").Symbols[0].Copies)
		assertLacks(t, dir, "password")
	})

	for _, c := range []struct {
		variable string
		args     []string
		status   int
		want     string
	}{
		{"", []string{"true"}, 2, "never started CUDA"},
		{"", []string{"false"}, 1, "never started CUDA"},
		{"", []string{"sh", "-c", "kill -KILL $$"}, 128 + 9, "ended by SIGKILL first"},
		{"", nil, 2, "name the program"},
		{"", []string{"./absent"}, 2, "cannot run ./absent"},
		{"CUDA_INJECTION64_PATH=/opt/other.so", []string{program, "plain"}, 2, "another profiler is attached: CUDA_INJECTION64_PATH names /opt/other.so"},
		{"STANDIN_PROFILED=1", []string{program, "plain"}, 2, "another profiler is attached"},
		{"STANDIN_OLD_DRIVER=1", []string{program, "plain"}, 2, "newer CUDA than the driver supports"},
	} {
		t.Run(c.want, func(t *testing.T) {
			cmd := Command(t, append([]string{"trace", "--"}, c.args...)...)
			cmd.Env = append(cmd.Env, strings.Fields(c.variable)...)
			got := Finish(t, cmd)
			assert.Equal(t, c.status, got.Status)
			assert.Contains(t, got.Stderr, c.want)
			left, _ := os.ReadDir(cmd.Dir)
			assert.Empty(t, left)
		})
	}

	left, _ := filepath.Glob(filepath.Join(temporary, "gpubench-*"))
	assert.Empty(t, left)
}

// A call that CUPTI adds needs a decision, or it turns off the checks of each program that makes it.
func TestEveryCallOfTheDriverHasARule(t *testing.T) {
	include := testenv.Tool(t, "tracer", "targets", "x86_64-linux", "include")
	header, err := os.ReadFile(filepath.Join(include, "cupti_driver_cbid.h"))
	require.NoError(t, err)
	unknown := []string{"cuMemcpyOfTheFuture", "cuMemcpyHtoD_v3", "cuStreamWaitForLuck_ptsz", "cuLaunchKernel_v2", "cuGraphExecSwapNodes"}
	names := slices.Clone(unknown)
	for _, match := range regexp.MustCompile(`CUPTI_DRIVER_TRACE_CBID_(cu\w+)`).FindAllSubmatch(header, -1) {
		names = append(names, string(match[1]))
	}
	require.Greater(t, len(names), 800)

	inject, program := testenv.Root("internal", "program", "trace", "inject"), filepath.Join(t.TempDir(), "unruled")
	sources, err := filepath.Glob(filepath.Join(inject, "*.c"))
	require.NoError(t, err)
	args := append(slices.Clone(sources), "testdata/traced/unruled.c", "-D_GNU_SOURCE", "-I", inject, "-isystem", include, "-o", program, "-ldl", "-lpthread")
	said, err := exec.CommandContext(t.Context(), testenv.Program(t, "cc", "gcc"), args...).CombinedOutput()
	require.NoError(t, err, "%s", said)
	assert.Equal(t, unknown, strings.Fields(Finish(t, exec.CommandContext(t.Context(), program, names...)).Stdout))
}

func TestTheTracerKeepsResultsForTune(t *testing.T) {
	program := tracedProgram(t)
	report, err := trace.Tracer{Dir: t.TempDir(), KeepResults: true}.Run(exec.CommandContext(t.Context(), program, "results"))
	require.NoError(t, err)
	var pieces []string
	for _, piece := range report.Results.Pieces {
		data, err := os.ReadFile(piece.Path)
		require.NoError(t, err)
		pieces = append(pieces, fmt.Sprintf("%s %t", data[piece.Offset:][:piece.Bytes], piece.Computed))
	}
	require.Equal(t, []string{"latest true", "early false", "result true", "result true"}, pieces)
	assert.Equal(t, report.Results.Pieces[2], report.Results.Pieces[3], "equal data are written once")
	assert.Equal(t, []string{"cuMemcpyOfTheFuture"}, report.Results.Unseen)
	assert.Equal(t, []trace.CallError{{Call: "cuLaunchKernel", Code: cudaerr.LaunchOutOfResources}}, report.Results.Errors)
	assert.True(t, report.Results.Indirect)
	assert.Contains(t, report.Results.Loaded, program)
}

func assertLacks(t *testing.T, dir, text string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.False(t, strings.Contains(string(content), text), path)
	}
}

// BenchmarkCalibrateTraceMemory reports the most memory that a program, and
// gpubench with it, hold for few copies and for ten million.
func BenchmarkCalibrateTraceMemory(b *testing.B) {
	program := tracedProgram(b)
	for _, copies := range []string{"100000", "10000000"} {
		b.Run(copies, func(b *testing.B) {
			for b.Loop() {
				cmd := Command(b, "trace", "--", program, "memory", copies)
				got := Finish(b, cmd)
				require.Contains(b, got.Stderr, copies+" symbol copies")
				kib, err := strconv.ParseFloat(strings.TrimSpace(got.Stdout), 64)
				require.NoError(b, err)
				b.ReportMetric(kib/1024, "program-MiB")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "gpubench-MiB")
			}
		})
	}
}
