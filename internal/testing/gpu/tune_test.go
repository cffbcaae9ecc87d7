package gpu

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// tuned runs tune in a folder of testdata, which it must leave as it was.
func tuned(t *testing.T, folder string, args ...string) (report tune.Report) {
	t.Helper()
	testenv.GPU(t)
	nvcc(t)
	out := t.TempDir()
	cmd := e2e.Command(t, append([]string{"tune", "--out", out}, args...)...)
	cmd.Dir = filepath.Join(sources(t), folder)
	before := testenv.Snapshot(t, cmd.Dir)
	outcome := e2e.Finish(t, cmd)
	require.Zero(t, outcome.Status, outcome.Stdout+outcome.Stderr)
	t.Log(outcome.Stdout)
	assert.Equal(t, before, testenv.Snapshot(t, cmd.Dir))
	assert.NotContains(t, outcome.Stdout, "Blocked:", "CUDA itself needs nothing that the sandbox forbids")

	text, err := os.ReadFile(filepath.Join(out, "tune.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &report))
	return report
}

func TestTuneMovesAScatteredTableAndRefusesAWrongVariant(t *testing.T) {
	report := tuned(t, "project", "src/main.cu", "src/tables.cu", "--nvcc", "-rdc=true -Iinclude", "--variant", "half=-DWRONG")
	assert.Contains(t, report.Recommended, "cipher::box")
	require.NotEmpty(t, report.Choices)
	assert.Equal(t, stat.Faster, report.Choices[0].Verdict)
	assert.Equal(t, tune.Refused, report.Variant("half").Status)
}

func TestTuneFindsTheEditForEachKernel(t *testing.T) {
	report := tuned(t, "tuned", "edits.cu")
	got := map[string]tune.Edit{}
	for _, s := range report.Symbols {
		got[s.Name] = s.To
	}
	assert.Equal(t, map[string]tune.Edit{"known": tune.MadeConst, "uploaded": tune.CompileTime, "weights": tune.ToShared, "parameter 1 of by_value": tune.GridConstant}, got)
	assert.Len(t, report.Variant(report.Recommended).Moves, 3)
	assert.Equal(t, "uploaded at compile time", report.Suggested)
}

func TestTuneRefusesEachWrongVariantAndNoRightOne(t *testing.T) {
	for _, scene := range []string{"file", "trap", "launch", "velocity", "price", "passed"} {
		t.Run(scene, func(t *testing.T) {
			report := tuned(t, "tuned", "wrong.cu", "--variant", "wrong=-DWRONG", "--variant", "rounded=-DROUNDED", "--", scene)
			assert.Equal(t, tune.Refused, report.Variant("wrong").Status)
			assert.Equal(t, tune.Measured, report.Variant("rounded").Status)
		})
	}
}

func TestTuneAdvisesNothingForAProgramWithNoResult(t *testing.T) {
	report := tuned(t, "tuned", "wrong.cu", "--variant", "wrong=-DWRONG", "--", "nothing")
	assert.Equal(t, tune.Unverified, report.Variant("wrong").Status)
}

func TestTuneSeesResultsByEveryRoute(t *testing.T) {
	testenv.GPU(t)
	var want []byte
	for i := range uint32(64) {
		want = binary.LittleEndian.AppendUint32(want, i+1)
	}
	computed := func(t *testing.T, program, route string) (pieces [][]byte, unseen []string) {
		report, err := trace.Tracer{Dir: t.TempDir(), KeepResults: true}.Run(exec.CommandContext(t.Context(), program, route))
		require.NoError(t, err)
		assert.Zero(t, report.ExitStatus)
		assert.Empty(t, report.Results.Errors)
		assert.Contains(t, report.Results.Loaded, program)
		for _, piece := range report.Results.Pieces {
			data, err := os.ReadFile(piece.Path)
			require.NoError(t, err)
			if piece.Computed {
				pieces = append(pieces, data[piece.Offset:][:piece.Bytes])
			}
		}
		return pieces, report.Results.Unseen
	}
	seen := func(program, route string) {
		t.Run(route, func(t *testing.T) {
			pieces, unseen := computed(t, program, route)
			assert.Contains(t, pieces, want)
			assert.Empty(t, unseen)
		})
	}
	program := compile(t, "tuned/routes.cu")
	for _, route := range []string{"plain", "default", "symbol", "async", "pinned", "per-thread", "rows", "volume", "array", "graph",
		"mapped", "registered", "managed", "managed-freed", "managed-reset"} {
		seen(program, route)
	}
	seen(compile(t, "tuned/routes.cu", "-DMANAGED_VARIABLE"), "variable")

	_, unseen := computed(t, program, "graph-pageable")
	assert.NotEmpty(t, unseen)
}
