package gate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
)

func TestAModestGainMovesTheBaselineOnceItHasLasted(t *testing.T) {
	for name, c := range map[string]struct {
		unit   string
		values []float64
		last   int
	}{
		"three passes":         {"ns/op", []float64{100, 90, 90, 90, 100}, 1},
		"two and two":          {"ns/op", []float64{100, 90, 90, 100, 90, 90, 100}, 0},
		"one is not clear":     {"ns/op", []float64{100, 90, 94, 90, 100}, 0},
		"the most luck":        {"ns/op", []float64{100, 86, 100}, 0},
		"too large for luck":   {"ns/op", []float64{100, 84, 100}, 1},
		"a lucky third":        {"ns/op", []float64{100, 92, 92, 86, 92}, 0},
		"and an ordinary next": {"ns/op", []float64{100, 92, 92, 86, 92, 100}, 1},
		"a size has no luck":   {"B/op", []float64{1000, 900, 1000}, 1},
		"a rate, two passes":   {"MB/s", []float64{100, 110, 110, 100}, 0},
		"a rate, three":        {"MB/s", []float64{100, 110, 110, 110, 100}, 1},
	} {
		p, status := newProject(t), 0
		for _, v := range c.values {
			require.Zero(t, status, name)
			status = p.status(strings.ReplaceAll(steady(v, "A-8"), "ns/op", c.unit))
		}
		assert.Equal(t, c.last, status, name)
	}
}

func TestAWidenedThresholdMakesNoLargeGainWait(t *testing.T) {
	assert.Equal(t, []int{0, 0, 0, 0, 0, 0, 0, 0, 1}, newProject(t).statuses(100, 104, 100, 104, 100, 104, 100, 56, 104))
}

func TestWhichPassesCountTowardsAGain(t *testing.T) {
	t.Run("not the same run again", func(t *testing.T) {
		p := newProject(t)
		p.statuses(100)
		run, err := dataset.Read(strings.NewReader(steady(90, "A")), "run")
		require.NoError(t, err)
		for range lastingPasses {
			require.Zero(t, p.judge(run))
			assert.Contains(t, strings.Join(p.last.Notes, "\n"), "holds for 1 improved row until 3 recorded passes agree")
		}
		assert.Equal(t, []int{0}, p.statuses(100))
	})
	t.Run("not those before an accepted run", func(t *testing.T) {
		p := newProject(t)
		p.statuses(100, 90, 90)
		p.Accept = true
		p.statuses(100)
		p.Accept = false
		assert.Equal(t, []int{0, 0}, p.statuses(90, 100))
	})
	t.Run("not those of a faster machine", func(t *testing.T) {
		p := newProject(t)
		for _, day := range [][2]float64{{100, 100}, {90, 90}, {90, 90}, {100, 90}, {100, 100}} {
			assert.Zero(t, p.status(steady(10*day[0], "Control/work=host")+steady(day[1], "A")))
		}
	})
	t.Run("those between which the row was missing", func(t *testing.T) {
		p := newProject(t)
		p.Options.AllowMissing = true
		p.status(steady(100, "A", "B"))
		for range lastingPasses {
			require.Zero(t, p.status(steady(90, "A"))+p.status(steady(100, "B")))
		}
		assert.Equal(t, []int{1}, p.statuses(100))
	})
}

func TestAPairedAnswerMovesAtOnceIfClearOfItsMargin(t *testing.T) {
	for margin, want := range map[float64]bool{60: true, 70: false} {
		moves, waiting := weighGain(new(regress.Comparison), &regress.Row{
			Verdict: regress.Improved, Unit: "ns/op", Old: new(1000.0), New: new(900.0), Threshold: 0.05, Margin: margin,
			OldSeries: new(dataset.Series), NewSeries: &dataset.Series{Pairing: new(dataset.Pairing)},
		}, "run")
		assert.Equal(t, want, moves, margin)
		assert.Empty(t, waiting)
	}
}

func TestAFasterBaseCaseHidesNoLaterSlowdownOfItsAnswer(t *testing.T) {
	p := newProject(t)
	day := func(base, subject float64) int {
		run, err := dataset.Read(strings.NewReader(steady(base, "Base")+steady(subject, "Subject")+steady(subject-base, "Answer/a")), "run")
		require.NoError(t, err)
		run.Series[2].Pairing = &dataset.Pairing{Base: "Base", Subject: "Subject", BaseTime: base}
		return p.judge(run)
	}
	assert.Equal(t, []int{0, 0, 1}, []int{day(20000, 21000), day(17700, 21000), day(17700, 21700)})
}

func TestARealLuckyRunFailsNoneThatFollow(t *testing.T) {
	for _, first := range []string{"baseline", "unchanged-2"} {
		p := newProject(t)
		require.Zero(t, p.recording("h100", first))
		require.Zero(t, p.recording("h100", "unchanged-9"))
		require.NotZero(t, p.last.Count(regress.Improved))
		for _, name := range []string{"unchanged-0", "unchanged-1", "unchanged-3"} {
			assert.Zero(t, p.recording("h100", name), "%s after %s", name, first)
		}
	}
}
