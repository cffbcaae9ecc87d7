package regress

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/gate/dataset"
)

// paced makes ten processes of a time that follows half of the host's 3% swings.
func paced(r *rand.Rand, centre float64, known bool) *dataset.Set {
	s := times("Copy", 0, 10)
	for i := range s.Values {
		host := 0.03 * r.NormFloat64()
		s.Values[i], s.Processes = centre*math.Exp(host/2+0.003*r.NormFloat64()), append(s.Processes, i)
		if known {
			s.Paces = append(s.Paces, 500*math.Exp(host))
		}
	}
	return setOf(s)
}

func TestThePaceSettlesWhatTheHostsDriftLeavesOpen(t *testing.T) {
	options := Options{Interleaved: true}
	assert.NoError(t, options.Thresholds.Set("1%"))
	count := func(change float64, known bool, verdict Verdict) (n int) {
		r := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			n += compare(t, paced(r, 8000, known), paced(r, 8000*(1+change), known), options).Count(verdict)
		}
		return n
	}
	assert.Less(t, count(0, false, Same), 60)
	assert.Greater(t, count(0, true, Same), 140)
	assert.LessOrEqual(t, count(0, true, Regressed), 5)
	assert.Greater(t, count(0.018, true, Regressed), count(0.018, false, Regressed)+30)
}
