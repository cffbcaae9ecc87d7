package stat

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// launchTimes returns the series of successive launches in a Kernel Tuner cache.
func launchTimes(t *testing.T, name string) (series [][]float64) {
	data, err := os.ReadFile(testenv.FieldData(t, "kernel-tuner", name))
	require.NoError(t, err)
	var file struct {
		Cache map[string]struct{ Times []float64 }
	}
	require.NoError(t, json.Unmarshal(data, &file))
	for _, entry := range file.Cache {
		series = append(series, entry.Times)
	}
	require.NotEmpty(t, series)
	return series
}

func TestWarmupOnARealGPU(t *testing.T) {
	for _, times := range launchTimes(t, "vector_add_NVIDIA_RTX_A4000.json") {
		count, _ := Warmup(times)
		assert.GreaterOrEqual(t, count, 1, "%v", times)
		assert.InDelta(t, 0.025, Median(times[count:]), 0.001)
	}
}

func TestTiesOnARealGPU(t *testing.T) {
	for _, times := range launchTimes(t, "real_cache.json") {
		count, settled := Warmup(times)
		assert.Equal(t, 1, count)
		assert.True(t, settled)
		assert.False(t, TwoModes(times))
		assert.Zero(t, Outliers(times[count:]))
	}
}

func TestTwoModesOnRealGPUs(t *testing.T) {
	for gpu, want := range map[string]bool{"a100-pcie-40gb": true, "h100-80gb-hbm3": false, "tesla-v100-pcie-16gb": false} {
		data, err := os.ReadFile(testenv.FieldData(t, "mt4g", gpu, "l2-latency.txt"))
		require.NoError(t, err)
		var cycles []float64
		for _, field := range strings.Fields(string(data)) {
			value, err := strconv.ParseFloat(field, 64)
			require.NoError(t, err)
			cycles = append(cycles, value)
		}
		assert.Equal(t, want, TwoModes(cycles), gpu)
	}
}
