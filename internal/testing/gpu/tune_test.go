package gpu

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/tune"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

func TestTuneMovesAScatteredTableAndRefusesAWrongVariant(t *testing.T) {
	testenv.GPU(t)
	nvcc(t)
	out := t.TempDir()
	cmd := e2e.Command(t, "tune", "src/main.cu", "src/tables.cu", "--nvcc", "-rdc=true -Iinclude", "--variant", "half=-DWRONG", "--out", out)
	cmd.Dir = filepath.Join(sources(t), "project")
	outcome := e2e.Finish(t, cmd)
	require.Zero(t, outcome.Status, outcome.Stdout+outcome.Stderr)
	t.Log(outcome.Stdout)

	text, err := os.ReadFile(filepath.Join(out, "tune.json"))
	require.NoError(t, err)
	var report tune.Report
	require.NoError(t, json.Unmarshal(text, &report))
	assert.Equal(t, "cipher::box to global", report.Recommended)
	require.Len(t, report.Choices, 1)
	assert.Equal(t, stat.Faster, report.Choices[0].Verdict)
	assert.Equal(t, tune.Refused, report.Variant("half").Status)
}
