package gate

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/regress"
)

func version1(t *testing.T) *project {
	t.Helper()
	p := newProject(t)
	require.NoError(t, os.CopyFS(p.Dir, os.DirFS("testdata/version1")))
	return p
}

func TestABaselineOfVersion1KeepsJudgingEveryRow(t *testing.T) {
	p := version1(t)
	runs := sittingOf(t, "H100", []string{"testdata/h100/unchanged-0.json.gz", "testdata/h100/unchanged-1.json.gz"})
	for i, run := range runs.unchanged {
		require.Equal(t, 1, p.judge(runs.slowed[i]))
		require.Zero(t, p.judge(run))
		assert.Len(t, p.last.Rows, 28)
		assert.Zero(t, p.last.Count(regress.Added)+p.last.Count(regress.Missing))
		assert.Equal(t, []float64{6274, 6325.5}, p.last.Rows[0].OldSeries.Values[:2])
		assert.Equal(t, 10*(i+1), p.last.Rows[0].OldCount, "a pass joins it")
		assert.Empty(t, p.last.Changes)
	}
}

func TestARowOfVersion1StaysWithItsTimingMethod(t *testing.T) {
	const setup = "backend: cuda\ndevice: P\ncpu: X\n"
	p := version1(t)
	assert.Equal(t, 1, p.status(setup+"timing: native\n"+steady(2000, "A")))
	assert.Zero(t, p.status(setup+"timing: native\n"+steady(1000, "A")+steady(2000, "B")))
	assert.Equal(t, 1, p.last.Count(regress.Added))
	assert.Equal(t, 1, p.status(setup+steady(1000, "A")+steady(2000, "B")))
}
