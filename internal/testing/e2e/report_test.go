package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportRemakesWhatARunWrote(t *testing.T) {
	m := Measure(t, 0, "--backend", "emu", "--quick", "--only", "^Broadcast", "--devices", "0,1", "--verbose")
	dir := t.TempDir()
	again := Gpubench(t, "report", m.Path, "--out", dir)
	require.Zero(t, again.Status, again.Stderr)
	assert.Equal(t, m.Stdout, again.Stdout)

	for _, name := range []string{"report.html", "plots/1-broadcast.png", "plots/control.png"} {
		first, err := os.ReadFile(filepath.Join(m.Dir, name))
		require.NoError(t, err)
		second, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(first, second), name)
	}
}
