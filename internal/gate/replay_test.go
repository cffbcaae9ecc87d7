package gate

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/testenv"
)

// sitting is real runs from one machine: unchanged ones, and ones with 100 ns added to cudaMemcpyToSymbol.
type sitting struct {
	name              string
	unchanged, slowed []*dataset.Set
}

// sittingOf reads runs. Where none was slowed, it adds the 100 ns to copies of the unchanged ones.
func sittingOf(t testing.TB, name string, paths []string) sitting {
	t.Helper()
	s := sitting{name: name}
	var planted []*dataset.Set
	for _, path := range paths {
		run, err := result.Load(path)
		require.NoError(t, err)
		if strings.HasPrefix(filepath.Base(path), "slowed") {
			s.slowed = append(s.slowed, dataset.FromRun(run, path))
			continue
		}
		s.unchanged = append(s.unchanged, dataset.FromRun(run, path))
		for _, c := range run.Cases {
			if c.Status != result.OK || !strings.Contains(c.Name, "call=cudaMemcpyToSymbol/") {
				continue
			}
			for _, p := range c.Metrics[0].Processes {
				for i := range p.Steady {
					p.Steady[i] += 100
				}
			}
		}
		planted = append(planted, dataset.FromRun(run, path+" plus 100 ns"))
	}
	if s.slowed == nil {
		s.slowed = planted
	}
	return s
}

// sittings returns those in testdata, and the repeats of Copy and Update.
func sittings(t testing.TB) []sitting {
	t.Helper()
	first, err := filepath.Glob("testdata/*/baseline.json.gz")
	require.NoError(t, err)
	deeper, err := filepath.Glob("testdata/*/*/baseline.json.gz")
	require.NoError(t, err)
	var all []sitting
	for _, path := range append(first, deeper...) {
		paths, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*.json.gz"))
		require.NoError(t, err)
		all = append(all, sittingOf(t, filepath.Dir(path), paths))
	}
	return append(all, sittingOf(t, "H100 repeats", []string{testenv.H100(t, "repeat-1"), testenv.H100(t, "repeat-2"), testenv.H100(t, "repeat-3")}))
}

// score counts the unchanged runs that did not pass, and the slowed ones that regressed.
type score struct{ unchanged, alarms, slowed, caught float64 }

// replay records each unchanged run as the first baseline, and then every other run, in so many orders.
func (s sitting) replay(t testing.TB, orders int, total *score) {
	t.Helper()
	random, before := rand.New(rand.NewPCG(1, 2)), *total
	for _, first := range s.unchanged {
		rest := slices.DeleteFunc(slices.Concat(s.unchanged, s.slowed), func(run *dataset.Set) bool { return strings.HasPrefix(run.Name, first.Name) })
		for range orders {
			p := newProject(t)
			require.Zero(t, p.judge(first))
			random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
			for _, run := range rest {
				status := p.judge(run)
				if slices.Contains(s.slowed, run) {
					total.slowed++
					total.caught += float64(min(p.last.Count(regress.Regressed), 1))
					continue
				}
				total.unchanged++
				if status != 0 {
					total.alarms++
					t.Logf("%s after %s: %s %s", run.Name, first.Name, p.last.Causes, p.last.Undecided)
				}
			}
		}
	}
	t.Logf("%s: %g false alarms in %g, and %g caught of %g", s.name,
		total.alarms-before.alarms, total.unchanged-before.unchanged, total.caught-before.caught, total.slowed-before.slowed)
}

func (s score) check(t testing.TB) {
	t.Helper()
	assert.LessOrEqual(t, s.alarms/s.unchanged, 0.01, "false alarms")
	assert.GreaterOrEqual(t, s.caught/s.slowed, 0.9, "caught")
}

func TestRealRunsFromEveryFirstBaseline(t *testing.T) {
	var total score
	for _, s := range sittings(t) {
		s.replay(t, 1, &total)
	}
	total.check(t)
}

// BenchmarkCalibrateReplay is that test in ten orders, with the H200's repeats too.
func BenchmarkCalibrateReplay(b *testing.B) {
	repeats, err := filepath.Glob(testenv.FieldData(b, "h200") + "/repeat-*")
	require.NoError(b, err)
	var total score
	for _, s := range append(sittings(b), sittingOf(b, "H200 repeats", repeats)) {
		s.replay(b, 10, &total)
	}
	b.ReportMetric(total.unchanged, "unchanged")
	b.ReportMetric(total.alarms, "false-alarms")
	b.ReportMetric(total.slowed, "slowed")
	b.ReportMetric(total.caught, "caught")
	total.check(b)
}
