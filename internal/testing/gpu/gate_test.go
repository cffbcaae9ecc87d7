package gpu

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

func TestANeighbourThatComesAndGoesDisturbsTheRun(t *testing.T) {
	testenv.GPU(t)
	program := compile(t, "neighbour.cu")
	for _, backend := range []string{"cuda", "opencl"} {
		t.Run(backend, func(t *testing.T) {
			session, err := bench.Start(t.Context(), bench.Config{Backend: backend, Devices: []int{0}, Only: "^Control/", Processes: 2})
			if backend == "opencl" && (err != nil || session.Planned().Kind() == "CPU") {
				testenv.Skip(t, "OpenCL has no GPU here")
			}
			require.NoError(t, err)
			require.Empty(t, session.Planned().Disturbance())
			session.Next(t.Context())

			neighbour := exec.CommandContext(t.Context(), program)
			said, err := neighbour.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, neighbour.Start())
			require.True(t, bufio.NewScanner(said).Scan())
			session.Next(t.Context())
			require.NoError(t, neighbour.Process.Kill())
			require.Error(t, neighbour.Wait())

			run := session.Finish(t.Context())
			assert.Contains(t, run.Disturbance(), "during the run")
			assert.Empty(t, run.Environment.Devices[0].After.Use())
			t.Logf("%s; listed by NVML: %t", run.Disturbance(), run.Watched())
		})
	}
}

// plainCopies selects the synchronous copies to a constant or a buffer that wait for no kernel.
const plainCopies = `^Copy/.*/to=(constant|buffer)/mode=sync/until=\w+/(offset=\d+/)?size=`

// BenchmarkGate records a baseline, and then gates in turns ten unchanged runs and
// ten with 100 ns added to each cudaMemcpyToSymbol, all with --record. With
// -artifacts it keeps each run's files.
func BenchmarkGate(b *testing.B) {
	testenv.GPU(b)
	const rounds = 10
	usual, state := cudart(b), b.TempDir()
	slowed := slowedRuntime(b, usual, 100)
	gate := func(name, library string) (status int, answered bool) {
		outcome := e2e.Gpubench(b, "gate", "--dir", state, "--record", "--label", name, "--out", filepath.Join(b.ArtifactDir(), name),
			"--format", "json", "--backend", "cuda", "--cudart", library, "--devices", "0", "--only", plainCopies, "--sizes", "4,4KiB")
		var c regress.Comparison
		// Not the benchmark's log, which is cut to ten lines.
		if json.Unmarshal([]byte(outcome.Stdout), &c) != nil { // such as a disturbed run, which counts as a miss
			fmt.Printf("%s: exit %d, not judged:\n%s", name, outcome.Status, outcome.Stderr)
			return outcome.Status, false
		}
		fmt.Printf("%s: exit %d. %s\n", name, outcome.Status, c.Headline())
		for _, row := range c.Rows {
			paired := strings.HasPrefix(row.Name, "Answer/symbol-vs-memcpy")
			if (paired || row.Verdict == regress.Regressed) && row.Old != nil && row.New != nil {
				fmt.Printf("\t%s: %.0f to %.0f %s, %s. %s\n", row.Name, *row.Old, *row.New, row.Unit, row.Verdict, row.Reason)
			}
			answered = answered || paired && row.Verdict == regress.Regressed
		}
		return outcome.Status, answered
	}
	status, _ := gate("baseline", usual)
	require.Zero(b, status)
	passed, caught := 0, 0
	for round := range rounds {
		if status, _ := gate(fmt.Sprint("unchanged-", round), usual); status == 0 {
			passed++
		}
		if status, answered := gate(fmt.Sprint("slowed-", round), slowed); status == 1 && answered {
			caught++
		}
		fmt.Printf("after %d of %d rounds: %d passed, %d caught\n", round+1, rounds, passed, caught)
	}
	report(b, map[string]float64{"passed-of-10": float64(passed), "caught-of-10": float64(caught)})
	assert.Equal(b, rounds, passed)
	assert.GreaterOrEqual(b, caught, rounds-1)
}
