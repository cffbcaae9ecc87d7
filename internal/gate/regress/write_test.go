package regress

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/testing/testenv"
)

func written(t *testing.T, c *Comparison, format string) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, writers[format](c, &out))
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestATerminalLeavesOutOnlyManyUnchangedMeasurements(t *testing.T) {
	run := func(unchanged int, factor float64) *dataset.Set {
		set := setOf(times("Slower", 100*factor, 8), times("Faster", 100/factor, 8),
			series("Unproven", "ns/op", scaled([]float64{60, 80, 99, 100, 130, 150}, factor)), withRole(times("Host", 100, 8), dataset.Control))
		for i := range unchanged {
			set.Series = append(set.Series, times(fmt.Sprint("Steady", i), 100, 8))
		}
		return set
	}
	few := written(t, compare(t, run(19, 1), run(19, 1.2), Options{}), "text")
	assert.Contains(t, few, "Steady18")
	assert.NotContains(t, few, "Not listed")

	c := compare(t, run(20, 1), run(20, 1.2), Options{})
	many := written(t, c, "text")
	assert.Regexp(t, `Regressed \(1\) .* Slower .* Improved \(1\) .* Faster .* Unproven .* Not listed: 21 measurements`, many)
	assert.NotContains(t, many, "Steady")
	for _, format := range []string{"markdown", "html", "json"} {
		assert.Contains(t, written(t, c, format), "Steady19", format)
	}
}

func TestTheKeyExplainsWhatTheTablesShow(t *testing.T) {
	c := compare(t, load(t, testenv.H100(t, "repeat-1")), load(t, testenv.H100(t, "symbol-plus-1000ns")), Options{})
	for _, format := range []string{"text", "markdown", "html"} {
		assert.Regexp(t, `multiplied by the 100 measurements tested.*pooled=12:.*averaged over 12 kinds`, written(t, c, format), format)
	}
	assert.Contains(t, written(t, c, "text"), "433 ns/op 1.48 µs/op +1.05 µs/op +1.04 µs/op (+975 ns/op to +1.11 µs/op)")

	same := written(t, compare(t, setOf(times("A", 100, 8)), setOf(times("A", 100, 8)), Options{}), "text")
	assert.Contains(t, same, estimateColumn+":")
	assert.NotContains(t, same, pColumn)
}

func TestEveryReasonIsExplained(t *testing.T) {
	for _, reason := range reasons[1:] {
		assert.NotEmpty(t, explanations[reason], reason)
	}
}

func TestAValueHasThreeDigitsAndItsUnit(t *testing.T) {
	assert.Equal(t, "2.72 µs/op", Value(2723.5, "ns/op"))
	assert.Equal(t, "10.4 gpu-ms/op", Value(10.44e6, "gpu-ns/op"))
	assert.Equal(t, "1048576 B/op", Value(1<<20, "B/op"))
	assert.Equal(t, "-975 ns/op", Absolute(-975.2, "ns/op"))
}
