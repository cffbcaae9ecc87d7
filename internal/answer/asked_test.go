package answer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/stat"
)

func TestAnExperimentsOwnQuestionIsAnswered(t *testing.T) {
	run := newHostRun(10)
	run.Experiments = []result.Experiment{{Questions: []result.Question{
		{ID: "mine", Series: "fill", Arm: "new", Against: "old"},
		{ID: "left-out", Series: "other", Arm: "new", Against: "old"},
	}}}
	for size, extra := range map[int]float64{4: 3000, 4096: -2000} {
		run.addEach("fill", "", "new", size, func(p int) float64 { return 5000 + 3000*float64(p) + extra })
		run.addEach("fill", "", "old", size, func(p int) float64 { return 5000 + 3000*float64(p) })
	}
	a := sole(t, All(&run.Run))
	assert.Equal(t, "mine", a.ID)
	assert.Equal(t, stat.Faster, a.Verdict)
	assert.Equal(t, -2000.0, *a.High)
	assert.Contains(t, a.Text, "new is faster than old by 2 µs")
	assert.Len(t, a.Details, 1)
	assert.Contains(t, a.Details[0], "new is slower than old by 3 µs")

	for i := range run.Cases {
		run.Cases[i].Status = result.Failed
	}
	assert.Contains(t, sole(t, All(&run.Run)).Text, "failed")
}
