package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/testenv"
)

func TestAWarmCacheThatCompilesAgainIsWarnedOf(t *testing.T) {
	run, err := result.Load(testenv.H100(t, "default"))
	require.NoError(t, err)
	warnings := jitWarnings(run)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "31 ms with a warm JIT cache and 31 ms with a cold one")

	for _, p := range run.Measured(catalog.SeriesJITWarm, catalog.ArmFirstSymbol)[0].Metrics[0].Processes {
		p.Steady[0] /= 40
	}
	assert.Empty(t, jitWarnings(run))
}
