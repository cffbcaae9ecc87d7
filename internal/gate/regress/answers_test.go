package regress

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/files"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/testing/testenv"
)

func TestAPairedAnswerSeesWhatItsCasesCannot(t *testing.T) {
	run := func(subject, base float64, size string) *dataset.Set {
		answer := times("Answer/x", subject-base, 10)
		answer.Pairing = &dataset.Pairing{Subject: "S" + size, Base: "B" + size, BaseTime: base}
		return setOf(withRole(times("Floor", 110, 10), dataset.Floor), times("S"+size, subject, 10), times("B"+size, base, 10), answer)
	}
	for _, test := range []struct {
		subject, base float64
		want          []Verdict
	}{
		{8500, 8000, []Verdict{Same, Same, Regressed}},
		{8420, 8000, []Verdict{Same, Same, Same}},
		{8300, 8000, []Verdict{Same, Same, Improved}},
		{8400, 7000, []Verdict{Same, Improved, Regressed}},
		{9400, 7000, []Verdict{Regressed, Improved, Regressed}},
		{8400, 9000, []Verdict{Same, Regressed, Improved}},
	} {
		assert.Equal(t, test.want, verdictsOf(compare(t, run(8400, 8000, ""), run(test.subject, test.base, ""), Options{}))[1:], "%+v", test)
	}
	assert.True(t, compare(t, run(8001, 8000, ""), run(8020, 8000, ""), Options{}).Passed, "twenty times nearly nothing")
	c := compare(t, run(8400, 8000, "/size=4"), run(9400, 8000, "/size=8"), Options{})
	assert.Equal(t, []Verdict{Same, Added, Added, Added, Missing, Missing}, verdictsOf(c))
}

func TestRealRunsRaiseNoAlarmAndGetTrueReasons(t *testing.T) {
	var unchanged []*dataset.Set
	for _, name := range []string{"repeat-1", "repeat-2", "repeat-3", "default"} {
		unchanged = append(unchanged, load(t, testenv.H100(t, name)))
	}
	slowed := load(t, testenv.H100(t, "symbol-plus-1000ns"))
	for _, before := range unchanged {
		for _, after := range append(slices.Clip(unchanged), slowed) {
			c := compare(t, before, after, Options{Strict: true, AllowMissing: true})
			require.Equal(t, after != slowed, c.Passed, "%s to %s: %s", before.Name, after.Name, c.Headline())
			for _, row := range c.Rows {
				if strings.HasPrefix(row.Name, "Answer/symbol-vs-memcpy") && row.Old != nil {
					assert.Equal(t, after == slowed, row.Verdict == Regressed)
				}
				if row.Verdict == Regressed {
					assert.True(t, strings.Contains(row.Name, "ToSymbol") || row.answer(), row.Name)
				}
			}
		}
	}
}

func TestASlowerCallIsNamedInOneSentence(t *testing.T) {
	c := compare(t, load(t, testenv.H100(t, "repeat-1")), load(t, testenv.H100(t, "symbol-plus-1000ns")), Options{})
	require.Len(t, c.Causes, 1)
	assert.Regexp(t, `^cudaMemcpyToSymbol got worse: typically \+(1(\.0\d*)? µs|9\d\d\S* ns)/op`, c.Causes[0])
	var out strings.Builder
	require.NoError(t, c.Markdown(&out))
	assert.True(t, files.Summary.Mark("", strings.NewReader(out.String())), out.String())
}

func TestEachCauseHasItsSentenceAndFasterRowsAreNoWarning(t *testing.T) {
	run := func(parse, large, lucky float64) *dataset.Set {
		set := setOf(series("Lucky", "ns/op", scaled([]float64{70, 80, 100, 100, 120, 130}, lucky)))
		for _, name := range []string{"Parse", "Print", "Sort", "Hash"} {
			factor := 1.0
			if name == "Parse" {
				factor = parse
			}
			set.Series = append(set.Series, times(name+"/small", 100*factor, 8), times(name+"/medium", 100*factor, 8))
		}
		set.Series = append(set.Series, times("Sort/large", 1000*large, 8))
		return set
	}
	c := compare(t, run(1, 1, 1), run(1.5, 2, 0.9), Options{})
	assert.Equal(t, []string{
		"Benchmarks with Parse in their names got worse: typically +50 ns/op (+50%). The change is clear in 2 of 2 benchmarks, and counts as a regression in 2.",
		"Sort/large got worse: +999 ns/op (+100%).",
	}, c.Causes)
	assert.Contains(t, c.Headline(), "1 inconclusive (none looks worse)")

	before, after := run(1, 1, 1), run(1.5, 1, 1)
	small := slices.IndexFunc(before.Series, func(s dataset.Series) bool { return s.Name == "Parse/small" })
	before.Series[small], after.Series[small] = times("Parse/small", 1e4, 8), times("Parse/small", 1.5e4, 8)
	assert.Contains(t, compare(t, before, after, Options{}).Causes[0], "typically +50%.", "no amount is typical of 50 ns and 5 µs")
}
