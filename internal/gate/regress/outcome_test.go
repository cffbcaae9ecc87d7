package regress

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer/facts"
	"gpubench/internal/files"
	"gpubench/internal/gate/dataset"
)

func TestOnlyWhatCouldHaveFailedPasses(t *testing.T) {
	one := func(v float64, n int) *dataset.Set { return setOf(times("A", v, n)) }
	skipped := setOf(withRole(times("Host", 1, 8), dataset.Control))
	skipped.Skips = []dataset.Skip{{Name: "A", Reason: "no such call"}}
	neutral := parse(t, "BenchmarkA\t1\t1 widgets\n")
	for name, test := range map[string]struct {
		before, after *dataset.Set
		plain, strict string
	}{
		"unchanged":         {one(100, 6), one(100, 6), "", ""},
		"four runs":         {one(100, 4), one(100, 4), "", ""},
		"one run, the same": {one(100, 1), one(101, 1), "", "too few values for any measurement to show a regression: measure 6 times"},
		"one run, faster":   {one(100, 1), one(10, 1), "", "too few values for any measurement"},
		"one run, slower":   {one(100, 1), one(1000, 1), "too few values to judge 1 measurement", "measure 6 times on each side"},
		"a short old run":   {one(100, 1), one(1000, 9), "too few values", "accept a baseline that has as many"},
		"no row in common":  {one(100, 8), setOf(times("B", 100, 8)), "f has A in ns/op, and f has B in ns/op", "nothing was compared"},
		"only controls":     {skipped, skipped, "A: no such call", "nothing was compared"},
		"no direction":      {neutral, neutral, "better=higher", "nothing was compared"},
	} {
		for strict, want := range map[bool]string{false: test.plain, true: test.strict} {
			c := compare(t, test.before, test.after, Options{Strict: strict})
			assert.Contains(t, c.Undecided, want, name)
			assert.Equal(t, want == "", c.Passed, name)
			assert.Equal(t, want == "", strings.HasPrefix(c.Headline(), "No regression"), name)
			assert.NotEmpty(t, c.Rows, name)
		}
	}
}

func TestADisturbedRunIsJudgedOnlyByForce(t *testing.T) {
	quiet, busy := setOf(times("A", 100, 6)), setOf(times("A", 200, 6))
	busy.Disturbed = "a neighbour"
	for _, sides := range [][2]*dataset.Set{{quiet, busy}, {busy, quiet}} {
		_, err := Compare(sides[0], sides[1], Options{})
		assert.ErrorContains(t, err, "was disturbed")
		assert.Contains(t, compare(t, sides[0], sides[1], Options{Force: true}).Notes[0], "a neighbour")
	}
}

func TestAChangeOfTimingMethodIsNeitherBetterNorWorse(t *testing.T) {
	run := func(timing string, v, cycles float64) *dataset.Set {
		set := setOf(times("A", v, 8), series("A", "MB/s", around(1e4/v, 8)), series("B", "cycles/load", around(cycles, 8)))
		set.Facts = dataset.Facts{facts.Timing: timing}
		return set
	}
	c := compare(t, run("", 100, 30), run("native", 70, 30), Options{})
	assert.Equal(t, []Verdict{Inconclusive, Inconclusive, Same}, verdictsOf(c))
	assert.Equal(t, Retimed, c.Rows[0].Reason)
	assert.True(t, c.Passed)
	assert.Contains(t, c.Headline(), "the timing method changed")
	assert.Equal(t, []dataset.Change{{What: "timing", Old: "go", New: "native"}}, c.Changes)

	c = compare(t, run("native", 100, 30), run("go", 145, 30), Options{})
	assert.Zero(t, c.Count(Regressed))
	assert.Contains(t, c.Undecided, "measure both sides with the same timing method")
	assert.Equal(t, 1, compare(t, run("go", 100, 30), run("native", 70, 40), Options{}).Count(Regressed), "the device counts cycles")
	assert.Equal(t, 2, compare(t, run("", 70, 30), run("go", 100, 30), Options{}).Count(Regressed))
}

func TestACountThatGoTestTruncatesIsNoRegression(t *testing.T) {
	run := func(bytes float64, allocs ...float64) *dataset.Set {
		return setOf(series("A", allocsUnit, slices.Repeat(allocs, 12/len(allocs))), series("A", bytesUnit, slices.Repeat([]float64{bytes}, 12)))
	}
	for name, test := range map[string]struct {
		before, after *dataset.Set
		want          Verdict
	}{
		"7.99 to 8.00":        {run(511, 7), run(512, 8), Inconclusive},
		"wavering":            {run(512, 7, 7, 7, 7, 7, 8), run(520, 8), Inconclusive},
		"0.99 to 1.00":        {run(8, 0, 0, 0, 0, 0, 1), run(8, 1), Inconclusive},
		"with its bytes":      {run(512, 7), run(520, 8), Regressed},
		"two more":            {run(512, 7), run(512, 9), Regressed},
		"the first":           {run(0, 0), run(1, 1), Regressed},
		"7.5, so not go test": {run(512, 7), run(512, 7.5), Regressed},
	} {
		c := compare(t, test.before, test.after, Options{})
		assert.Equal(t, test.want, c.Rows[0].Verdict, name)
		assert.Equal(t, test.want != Regressed, c.Passed, name)
	}
}

func TestOneProcessASideNeedsALargerChange(t *testing.T) {
	run := func(mean, noise float64, samples int) *dataset.Set {
		s := series("A", "gpu-ns/op", []float64{mean})
		s.Spread = &dataset.Spread{Relative: noise, Samples: samples}
		return setOf(s)
	}
	for _, test := range []struct {
		mean, noise float64
		want        Verdict
	}{{110, 0.01, Regressed}, {90, 0, Improved}, {107, 0, Inconclusive}, {101, 0.2, Inconclusive}, {150, 0.2, Regressed}} {
		c := compare(t, run(100, test.noise, 1e6), run(test.mean, test.noise, 1e6), Options{Strict: true})
		assert.Equal(t, test.want, c.Rows[0].Verdict, "%+v", test)
		assert.Contains(t, c.Notes[0], "is assumed and not measured")
	}
	assert.Contains(t, compare(t, run(100, 0.01, 3), run(200, 0.01, 3), Options{}).Undecided, "too few values")
	assert.Equal(t, 1, compare(t, setOf(series("A", "gpu-ns/op", around(100, 8))), run(120, 0.01, 8), Options{}).Count(Regressed))
}

func TestNoRowPassesThatIsEstimatedMuchWorse(t *testing.T) {
	run := func(factor float64) *dataset.Set {
		return setOf(series("A", "ns/op", scaled([]float64{40, 60, 90, 110, 150, 250}, factor)))
	}
	assert.True(t, compare(t, run(1), run(1.24), Options{}).Passed)
	c := compare(t, run(1), run(1.3), Options{})
	assert.Zero(t, c.Count(Regressed))
	assert.Contains(t, c.Undecided, "a regression of over 25% could be neither proved nor ruled out in 1 measurement, such as A")
	var lenient Options
	require.NoError(t, lenient.Thresholds.Set("A=40%"))
	assert.True(t, compare(t, run(1), run(1.3), lenient).Passed)
	assert.False(t, compare(t, run(1), run(1.5), lenient).Passed)
}

func TestThresholdsByUnitAndOnesThatMatchNothing(t *testing.T) {
	run := func(v float64) *dataset.Set {
		return setOf(times("A-8", v, 8), series("A-8", "MB/s", around(1e4/v, 8)), times("B-8", v, 8), series("B-8", "gpu-ns/op", around(v, 8)))
	}
	for rule, want := range map[string][]Verdict{
		"ns/op=50%":     {Same, Regressed, Same, Regressed},
		"B=50%":         {Regressed, Regressed, Same, Same},
		"^A ns/op$=50%": {Same, Regressed, Regressed, Regressed},
		"Typo=50%":      {Regressed, Regressed, Regressed, Regressed},
	} {
		var options Options
		require.NoError(t, options.Thresholds.Set(rule))
		c := compare(t, run(100), run(120), options)
		assert.Equal(t, want, verdictsOf(c), rule)
		assert.Equal(t, !slices.Contains(want, Same), strings.Contains(strings.Join(c.Warnings, ""), `"Typo" matches no benchmark`), rule)
	}
}

func TestMarkdownFitsACommentAndKeepsTheWorstRows(t *testing.T) {
	run := func(factor float64) *dataset.Set {
		set := setOf(times("Worst", 100*factor*factor, 6))
		set.Facts = dataset.Facts{}
		for i := range 900 {
			name := fmt.Sprint(strings.Repeat("_", 150), i)
			set.Series = append(set.Series, times(name, []float64{100 * factor, 100 / factor, 100}[i%3], 6))
			set.Facts[facts.Key(name)] = fmt.Sprint(factor)
		}
		return set
	}
	var out strings.Builder
	require.NoError(t, compare(t, run(1), run(2), Options{}).Markdown(&out))
	assert.Less(t, out.Len(), 65_536)
	assert.Greater(t, out.Len(), 50_000)
	assert.Contains(t, out.String(), "| Worst |")
	assert.Regexp(t, `(?s)Regressed \(301\).*\d+ more rows, left out to fit.*“Improved \(300\)”, “Same \(300\)”. See the other formats`, out.String())
	assert.True(t, files.CompareMarkdown.Mark("", strings.NewReader(out.String())))
}
