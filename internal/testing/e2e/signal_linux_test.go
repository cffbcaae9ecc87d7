package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	ossignal "os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
)

// longRun is a run that will not end by itself, with a temporary folder of its own.
type longRun struct {
	*exec.Cmd
	temp   string
	stderr io.Reader
}

// startLongRun returns once the run has printed a line that starts with until.
func startLongRun(t *testing.T, until string, flags ...string) longRun {
	t.Helper()
	r := longRun{Cmd: Command(t, append([]string{"run", "--backend", "emu", "--out", "out"}, flags...)...), temp: t.TempDir()}
	r.Env = append(r.Env, "TMPDIR="+r.temp)
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	r.stderr, err = r.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, r.Start())
	for lines := bufio.NewScanner(r.stderr); !strings.HasPrefix(lines.Text(), until); {
		require.True(t, lines.Scan(), "the run ended early")
	}
	return r
}

// workers counts the live processes that work for the run.
func (r longRun) workers() int {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	count := 0
	for _, path := range paths {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte(":"+r.temp+"/gpubench-worker-")) {
			count++
		}
	}
	return count
}

func TestASignalSavesWhatWasMeasured(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if ossignal.Ignored(signal) && signal == syscall.SIGHUP {
			continue // the tests run under nohup, which the run inherits
		}
		r := startLongRun(t, "measuring: 10%", "--processes", "200", "--only", "^Control", "--emu", "devices=1")
		require.NoError(t, syscall.Kill(-r.Process.Pid, signal), "to the whole group, as a terminal sends it")
		rest, err := io.ReadAll(r.stderr)
		require.NoError(t, err)
		require.EqualError(t, r.Wait(), "exit status 1")
		assert.Contains(t, string(rest), "partial")
		assert.Zero(t, r.workers())

		run, err := result.Load(filepath.Join(r.Dir, "out", "results.json"))
		require.NoError(t, err)
		assert.True(t, run.Partial)
		assert.False(t, run.Failed())
		assert.InDelta(t, len(run.Cases[0].Metrics[0].Processes), *run.Finished, 1)
		page, err := os.ReadFile(filepath.Join(r.Dir, "out", "report.html"))
		require.NoError(t, err)
		assert.Contains(t, string(page), fmt.Sprintf("%d of 200 processes", *run.Finished))
	}
}

func TestASignalDuringTheSelfTestLeavesNothing(t *testing.T) {
	r := startLongRun(t, "", "--emu", "hang.MemcpyToSymbol=1")
	require.Eventually(t, func() bool { return r.workers() == 1 }, time.Minute, 10*time.Millisecond)
	require.NoError(t, r.Process.Signal(syscall.SIGINT))
	said, err := io.ReadAll(r.stderr)
	require.NoError(t, err)
	require.EqualError(t, r.Wait(), "exit status 1")
	assert.Equal(t, "gpubench: interrupted\n", string(said))
	assert.Zero(t, r.workers())
	assert.NoDirExists(t, filepath.Join(r.Dir, "out"))
}

func TestARunOutlivesTheReaderOfItsOutput(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	cmd := Command(t, append([]string{"run", "--backend", "emu", "--only", "^Control", "--out", "out"}, brief...)...)
	cmd.Stdout, cmd.Stderr = writer, writer
	require.EqualError(t, cmd.Run(), "exit status 141")
	require.NoError(t, writer.Close())
	assert.FileExists(t, filepath.Join(cmd.Dir, "out", "results.json"))
}

func TestAKilledParentLeavesNoWorker(t *testing.T) {
	r := startLongRun(t, "Measuring", "--only", "^Copy/call=cudaMemcpyFromSymbol/", "--emu", "hang.MemcpyFromSymbol=1")
	require.Eventually(t, func() bool { return r.workers() == 1 }, time.Minute, 10*time.Millisecond)
	require.NoError(t, r.Process.Kill())
	require.Error(t, r.Wait())
	assert.Eventually(t, func() bool { return r.workers() == 0 }, time.Minute, 10*time.Millisecond)
}
