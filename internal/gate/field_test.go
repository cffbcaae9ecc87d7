package gate

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/testing/testenv"
)

func TestSequencesThatMisledOtherGates(t *testing.T) {
	for name, want := range map[string][]int{
		"gains-widen":               {0, 0, 0, 0, 0, 0, 1},
		"history-learns-regression": {0, 1, 1, 1},
	} {
		paths, err := filepath.Glob(testenv.FieldData(t, "..", "cases", name, "run*.txt"))
		require.NoError(t, err)
		p := newProject(t)
		var got []int
		for _, path := range paths {
			run, err := dataset.Load(path)
			require.NoError(t, err)
			got = append(got, p.judge(run))
		}
		assert.Equal(t, want, got, name)
	}
}
