package regress

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// around returns n values close to centre.
func around(centre float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = centre * (1 + 0.001*float64(i%5-2))
	}
	return values
}

func series(name, unit string, values []float64) dataset.Series {
	better := result.Lower
	if strings.HasSuffix(unit, "/s") {
		better = result.Higher
	}
	return dataset.Series{Name: name, Unit: unit, Better: better, Values: values}
}

func times(name string, centre float64, n int) dataset.Series {
	return series(name, result.TimeUnit, around(centre, n))
}

func withRole(s dataset.Series, role dataset.Role) dataset.Series {
	s.Role = role
	return s
}

func setOf(all ...dataset.Series) *dataset.Set { return &dataset.Set{Name: "f", Series: all} }

func parse(t *testing.T, text string) *dataset.Set {
	t.Helper()
	set, err := dataset.Read(strings.NewReader(text), "f")
	require.NoError(t, err)
	return set
}

func compare(t testing.TB, before, after *dataset.Set, options Options) *Comparison {
	t.Helper()
	c, err := Compare(before, after, options)
	require.NoError(t, err)
	return c
}

func verdictsOf(c *Comparison) []Verdict {
	var all []Verdict
	for _, row := range c.Rows {
		all = append(all, row.Verdict)
	}
	return all
}

// noisy returns rows of n log-normal values.
func noisy(random *rand.Rand, rows, n int, noise float64) *dataset.Set {
	set := setOf()
	for i := range rows {
		s := times(fmt.Sprint("R", i), 1000, n)
		for j := range s.Values {
			s.Values[j], s.Processes = 1000*math.Exp(noise*random.NormFloat64()), append(s.Processes, j)
		}
		set.Series = append(set.Series, s)
	}
	return set
}

func scaled(values []float64, factor float64) []float64 {
	values = slices.Clone(values)
	for i := range values {
		values[i] *= factor
	}
	return values
}

func TestOneRow(t *testing.T) {
	repeat := func(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }
	for name, test := range map[string]struct {
		unit          string
		before, after []float64
		want          Verdict
	}{
		"slower":               {"ns/op", around(100, 8), around(106, 8), Regressed},
		"within the threshold": {"ns/op", around(100, 8), around(102, 8), Same},
		"near the threshold":   {"ns/op", around(100, 8), around(104, 8), Inconclusive},
		"faster":               {"ns/op", around(100, 8), around(80, 8), Improved},
		"higher rate":          {"MB/s", around(100, 8), around(300, 8), Improved},
		"lower rate":           {"MB/s", around(300, 8), around(100, 8), Regressed},
		"all ties":             {"ns/op", repeat(512, 4), repeat(768, 4), Regressed},
		"zero to zero":         {"allocs/op", repeat(0, 6), repeat(0, 6), Same},
		"from zero":            {"allocs/op", repeat(0, 6), repeat(1, 6), Regressed},
		"to zero":              {"allocs/op", repeat(1, 6), repeat(0, 6), Improved},
		"negative":             {"ns/op", around(-100, 6), around(-50, 6), Regressed},
		"one run":              {"ns/op", around(100, 1), around(900, 1), Inconclusive},
		"three runs":           {"ns/op", around(100, 3), around(100, 3), Inconclusive},
		"one slow process":     {"ns/op", around(100, 10), append(around(100, 9), 900), Same},
		"too noisy":            {"ns/op", []float64{60, 80, 99, 100, 130, 150}, []float64{65, 85, 100, 101, 120, 140}, Inconclusive},
		"a median changes mode": {"ns/op", append(repeat(100, 110), repeat(108, 90)...),
			append(repeat(100, 70), repeat(108, 130)...), Inconclusive},
	} {
		c := compare(t, setOf(series("X", test.unit, test.before)), setOf(series("X", test.unit, test.after)), Options{})
		assert.Equal(t, test.want, c.Rows[0].Verdict, name)
		assert.Equal(t, test.want != Regressed && name != "one run", c.Passed, name)
		assert.Equal(t, test.before[0] == 0, c.Rows[0].Change == nil, name)
	}
}

func TestDeclaredUnits(t *testing.T) {
	before := parse(t, "Unit size-bytes assume=exact\nBenchmarkX\t1\t100 size-bytes\t10 MHz\n")
	c := compare(t, before, parse(t, "BenchmarkX\t1\t110 size-bytes\t20 MHz\n"), Options{})
	assert.Equal(t, []Verdict{Regressed, Inconclusive}, verdictsOf(c))
	assert.Equal(t, NotGated, c.Rows[1].Reason)
}

func TestNoiseSeldomFailsTheGate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	twoModes := func(n int) *dataset.Set {
		set := noisy(random, 100, n, 0.003)
		for _, s := range set.Series {
			for i := range s.Values {
				s.Values[i] *= 1 + 0.3*float64(random.IntN(2))
			}
		}
		return set
	}
	for _, n := range []int{4, 6, 10} {
		for name, draw := range map[string]func(int) *dataset.Set{
			"log-normal": func(n int) *dataset.Set { return noisy(random, 100, n, 0.1) }, "two modes": twoModes,
		} {
			red := 0
			for trial := range 100 {
				if compare(t, draw(n), draw(n), Options{Interleaved: trial%2 == 0}).Count(Regressed) > 0 {
					red++
				}
			}
			assert.LessOrEqual(t, red, 8, "%s, %d runs", name, n)
		}
	}
}

func TestDefaultAndQuickRunsCanFailAmongHundredsOfRows(t *testing.T) {
	for n, factor := range map[int]float64{10: 1.1, 6: 1.2} {
		random, caught := rand.New(rand.NewPCG(3, 4)), 0
		for range 20 {
			before, after := noisy(random, 600, n, 0.015), noisy(random, 600, n, 0.015)
			after.Series[0].Values = scaled(after.Series[0].Values, factor)
			if compare(t, before, after, Options{}).Rows[0].Verdict == Regressed {
				caught++
			}
		}
		assert.GreaterOrEqual(t, caught, 19, "%d processes", n)
	}
}

func TestPairingSeesThroughDrift(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	before, after := noisy(random, 50, 10, 0.005), noisy(random, 50, 10, 0.005)
	for i := range before.Series {
		for process := range 10 {
			before.Series[i].Values[process] *= 1 + 0.05*float64(process)
			after.Series[i].Values[process] *= 1 + 0.05*float64(process)
		}
	}
	after.Series[0].Values = scaled(after.Series[0].Values, 1.1)
	assert.Equal(t, Inconclusive, compare(t, before, after, Options{}).Rows[0].Verdict)
	c := compare(t, before, after, Options{Interleaved: true})
	assert.Equal(t, Regressed, c.Rows[0].Verdict)
	assert.Equal(t, 49, c.Count(Same))
}

func TestAChangeBelowTheFloorIsTheSame(t *testing.T) {
	run := func(short, long float64) *dataset.Set {
		return setOf(withRole(times("Floor", 40, 8), dataset.Floor), times("Short", short, 8),
			series("Short", "MB/s", around(4e3/short, 8)), times("Long", long, 8), series("Long", "cycles/load", around(short, 8)))
	}
	assert.Equal(t, []Verdict{Same, Same, Same, Regressed, Regressed}, verdictsOf(compare(t, run(100, 100), run(135, 145), Options{})))
}

func TestTheControlDiscountsOnlyWhatItCouldExplain(t *testing.T) {
	run := func(control, rows float64) *dataset.Set {
		return setOf(times("Idle-8", 500*control, 8), times("A-8", 100*rows, 8), series("A-8", "MB/s", around(100/rows, 8)),
			series("A-8", "B/op", around(100*rows, 8)), series("A-8", "cycles/load", around(100*rows, 8)))
	}
	options := Options{Control: regexp.MustCompile("^Idle$")}
	for _, test := range []struct {
		control, rows float64
		timed, other  Verdict
	}{
		{1.2, 1.2, Inconclusive, Regressed}, {1.2, 1.1, Inconclusive, Regressed}, {1.2, 1.5, Regressed, Regressed},
		{0.8, 1.1, Regressed, Regressed}, {0.8, 0.8, Inconclusive, Improved}, {0.8, 1, Inconclusive, Same}, {1.2, 0.9, Improved, Improved},
	} {
		c := compare(t, run(1, 1), run(test.control, test.rows), options)
		assert.Equal(t, []Verdict{Inconclusive, test.timed, test.timed, test.other, test.other}, verdictsOf(c), "%+v", test)
		assert.InDelta(t, test.control-1, *c.ControlChange, 1e-9)
	}
	_, err := Compare(run(1, 1), run(1, 1), Options{Control: regexp.MustCompile("Typo")})
	assert.ErrorContains(t, err, `--control "Typo" matches no time or rate`)
}

func TestTheControlDoesNotExcuseARowThatIgnoresTheHost(t *testing.T) {
	run := func(machine, device float64) *dataset.Set {
		host := scaled([]float64{970, 980, 990, 995, 1000, 1000, 1005, 1010, 1020, 1030}, machine)
		set := setOf(withRole(series("Host", "ns/op", host), dataset.Control), series("HostBound", "ns/op", host), times("DeviceBound", device, 10))
		set.Independent = true
		return set
	}
	c := compare(t, run(1, 3000), run(1.12, 3300), Options{})
	assert.Equal(t, []Verdict{Inconclusive, Inconclusive, Regressed}, verdictsOf(c))
	assert.Equal(t, MachineMoved, c.Rows[1].Reason)
	assert.Equal(t, Regressed, compare(t, run(1, 3000), run(1.12, 3000), Options{Interleaved: true}).Rows[1].Verdict)
}

// spells simulates ten processes on a machine that runs at half speed for a share
// of the time, and often changes speed between two cases. Row i spends hosts[i]
// of its time on the host.
func spells(random *rand.Rand, slow float64, hosts ...float64) *dataset.Set {
	set := setOf()
	hosts = append(slices.Clip(hosts), 1)
	for i := range hosts {
		set.Series = append(set.Series, times(fmt.Sprint("R", i), 0, 10))
	}
	for process := range 10 {
		usual := random.Float64() < slow
		for i, host := range hosts {
			cost, slowed := 1.0, usual
			if random.IntN(4) == 0 {
				slowed = random.Float64() < slow
			}
			if slowed {
				cost += host
			}
			set.Series[i].Values[process] = 3000 * cost * math.Exp(0.005*random.NormFloat64())
		}
	}
	set.Series[len(hosts)-1].Role, set.Independent = dataset.Control, true
	return set
}

func TestSlowSpellsSeldomPassForARegression(t *testing.T) {
	random, hosts := rand.New(rand.NewPCG(11, 12)), slices.Repeat([]float64{0, 0.07, 0.15, 0.5, 1}, 40)
	for _, slow := range [][2]float64{{0.3, 0.3}, {0.9, 0.1}, {0, 1}} {
		red := 0
		for range 100 {
			if compare(t, spells(random, slow[0], hosts...), spells(random, slow[1], hosts...), Options{}).Count(Regressed) > 0 {
				red++
			}
		}
		assert.LessOrEqual(t, red, 5, slow)
	}
}

func TestThresholds(t *testing.T) {
	options := Options{Noise: map[dataset.Key]stat.Noise{{Name: "D", Unit: "ns/op"}: {Deviation: 0.06, Runs: 10}}}
	for _, text := range []string{"^A/=50%", "A/n=2$=2.5%", " 8 %"} {
		require.NoError(t, options.Thresholds.Set(text))
	}
	run := func(v float64) *dataset.Set {
		return setOf(times("A/n=1-4", v, 8), times("A/n=2-4", v, 8), times("C-4", v, 8), times("D-4", v, 8))
	}
	assert.Equal(t, []Verdict{Same, Regressed, Same, Inconclusive}, verdictsOf(compare(t, run(100), run(104), options)))
	c := compare(t, run(100), run(110), options)
	assert.Equal(t, []Verdict{Same, Regressed, Regressed, Inconclusive}, verdictsOf(c))
	assert.Equal(t, Unproven, c.Rows[3].Reason)
	assert.Equal(t, Improved, compare(t, run(100), run(30), options).Rows[3].Verdict)
	for _, text := range []string{"", "5", "0.05", "-1%", "NaN%", "5,5%", "(=5%"} {
		assert.Error(t, new(Thresholds).Set(text), text)
	}
}

func TestAddedMissingAndFailedRowsStayOutOfTheMean(t *testing.T) {
	before := setOf(times("A", 100, 6), times("Gone", 1, 6), times("Broken", 1, 6))
	after := setOf(times("A", 102, 6), times("New", 1e6, 6))
	after.Skips = []dataset.Skip{{Name: "Gone", Reason: "one device"}}
	before.Failures = []dataset.Failure{{Name: "New"}}
	c := compare(t, before, after, Options{})
	assert.Equal(t, []Verdict{Same, Added, Missing, Missing}, verdictsOf(c))
	assert.Equal(t, "skipped: one device", c.Rows[2].Note)
	assert.True(t, c.Passed)

	after.Failures = []dataset.Failure{{Name: "Broken", Cause: "wrong byte"}, {Cause: "stopped"}}
	c = compare(t, before, after, Options{})
	assert.Equal(t, []Verdict{Same, Added, Missing, Failed, Failed}, verdictsOf(c))
	assert.False(t, c.Passed)
	require.Len(t, c.Means, 1)
	assert.InDelta(t, 0.02, c.Means[0].Change, 1e-9)
}

func TestRowsMatchAcrossCoresAndLostPackages(t *testing.T) {
	before := parse(t, "pkg: m\nBenchmarkA-4\t1\t1 ns/op\n")
	for text, want := range map[string][]Verdict{
		"pkg: m\nBenchmarkA-16\t1\t1 ns/op\n":                           {Inconclusive},
		"BenchmarkA\t1\t1 ns/op\n":                                      {Inconclusive},
		"pkg: other\nBenchmarkA-4\t1\t1 ns/op\n":                        {Added, Missing},
		"pkg: m\nBenchmarkA-4\t1\t1 ns/op\nBenchmarkA-16\t1\t1 ns/op\n": {Inconclusive, Added},
	} {
		assert.Equal(t, want, verdictsOf(compare(t, before, parse(t, text), Options{})), text)
	}
}

func TestDifferentTargetsAreRefused(t *testing.T) {
	const row = "BenchmarkA\t1\t1 ns/op\n"
	before := parse(t, "backend: cuda\ndevice: P\ndriver: 12.4\n"+row)
	for header, want := range map[string]string{
		"backend: emu\n":             "the second is emulated",
		"emulated: true\n":           "the second is emulated",
		"backend: driver\n":          "the back ends differ: cuda and driver",
		"backend: cuda\ndevice: Q\n": "the devices differ: P and Q",
	} {
		_, err := Compare(before, parse(t, header+row), Options{})
		assert.ErrorContains(t, err, want)
		assert.Contains(t, compare(t, before, parse(t, header+row), Options{Force: true}).Notes[0], want)
	}
	c := compare(t, before, parse(t, "backend: cuda\ndevice: P\ndriver: 13.0\n"+row), Options{})
	assert.Equal(t, []dataset.Change{{What: "driver", Old: "12.4", New: "13.0"}}, c.Changes)
}

var writers = map[string]func(*Comparison, io.Writer) error{
	"text": (*Comparison).Text, "json": (*Comparison).JSON, "markdown": (*Comparison).Markdown, "html": (*Comparison).HTML,
}

func TestEveryFormatIsLabelledAndKeepsTextAsText(t *testing.T) {
	const hostile = "<script>x</script>|[a](b)\x1b[2J"
	run := func(v float64) *dataset.Set {
		set := setOf(series(hostile, hostile, around(v, 6)), series("Zero", "allocs/op", around(v-100, 6)))
		set.Name, set.Target, set.Facts = hostile, dataset.Target{Device: hostile, Emulated: true}, dataset.Facts{"cpu": fmt.Sprint(hostile, v)}
		return set
	}
	c := compare(t, run(100), run(102), Options{})
	for format, write := range writers {
		var out strings.Builder
		require.NoError(t, write(c, &out))
		assert.Contains(t, out.String(), "emulated", format)
		assert.NotRegexp(t, `\x1b|\bNaN\b|\bInf\b`, regexp.MustCompile(`(?s)</main>.*`).ReplaceAllString(out.String(), ""), format)
		if format != "text" {
			assert.NotContains(t, out.String(), "<script>x", format)
		}
		if format != "json" {
			assert.Contains(t, out.String(), "+2 allocs/op", format)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add([]byte(strings.Repeat("BenchmarkA\t1\t0 ns/op\t1 MB/s\nBenchmarkControl/work=host\t1\t3 ns/op\n", 6)),
		[]byte(strings.Repeat("BenchmarkA\t1\t1e30 ns/op\t-1 MB/s\nBenchmarkControl/work=host\t1\t4 ns/op\n", 6)))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		before, errA := dataset.Read(bytes.NewReader(a), "a")
		after, errB := dataset.Read(bytes.NewReader(b), "b")
		if errA != nil || errB != nil || len(before.Series) == 0 {
			t.Skip()
		}
		c := compare(t, before, after, Options{Force: true})
		for format, write := range writers {
			var out bytes.Buffer
			require.NoError(t, write(c, &out))
			require.True(t, format != "json" || json.Valid(out.Bytes()))
		}
		require.Zero(t, compare(t, before, before, Options{}).Count(Regressed))
	})
}
