package gate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
)

// world makes runs of 20 rows in ten processes, with a known truth. Its noises are deviations of logarithms.
type world struct {
	// processes and runs are the noise within a run and among runs.
	processes, runs float64
	// host is the noise of the pace at both levels. Row i follows i/20 of it.
	host float64
	// cost is the true factor of the first row in a job.
	cost func(job int) float64
	// calm is the share of the noises that the first row is spared.
	calm float64
	// accepted is how many of the first jobs are accepted.
	accepted int
}

func (w world) run(random *rand.Rand, job int) *dataset.Set {
	const rows, processes = 20, 10
	set := &dataset.Set{Name: "run", ID: fmt.Sprintf("%016x", job), Independent: true}
	var paces []float64
	day := w.host * random.NormFloat64()
	for range processes {
		paces = append(paces, math.Exp(day+w.host*random.NormFloat64()))
	}
	for row := range rows {
		s := dataset.Series{Name: fmt.Sprint("R", row), Unit: result.TimeUnit, Better: result.Lower}
		noise := 1.0
		if row == 0 {
			noise -= w.calm
		}
		level := 1000 * math.Exp(noise*w.runs*random.NormFloat64())
		if row == 0 && w.cost != nil {
			level *= w.cost(job)
		}
		for _, pace := range paces {
			s.Values = append(s.Values, level*math.Pow(pace, float64(row)/rows)*math.Exp(noise*w.processes*random.NormFloat64()))
		}
		if w.host > 0 {
			s.Paces = paces
		}
		set.Series = append(set.Series, s)
	}
	return set
}

// red returns the share of the jobs from first on that did not pass, in several projects.
func (w world) red(t *testing.T, first, jobs int) float64 {
	t.Helper()
	const projects = 10
	red := 0
	for seed := range uint64(projects) {
		p, random := newProject(t), rand.New(rand.NewPCG(seed, 26))
		for job := range jobs {
			p.Accept = job < w.accepted
			if p.judge(w.run(random, job)) != 0 && job >= first {
				red++
			}
		}
	}
	return float64(red) / float64(projects*(jobs-first))
}

func from(first int, factor float64) func(int) float64 {
	return func(job int) float64 {
		if job < first {
			return 1
		}
		return factor
	}
}

func TestRatesInSimulatedProjects(t *testing.T) {
	luckyThird := func(job int) float64 { return from(2, 0.83)(job) * from(3, 1/0.83)(job) }
	creep := func(job int) float64 { return math.Pow(1.01, float64(job)) }
	for name, c := range map[string]struct {
		world
		first, jobs int
		low, high   float64
	}{
		"quiet":                        {world{processes: 0.01, runs: 0.005}, 1, 12, 0, 0.01},
		"noisy processes":              {world{processes: 0.08, runs: 0.02}, 1, 12, 0, 0.05},
		"a host that wanders":          {world{processes: 0.01, runs: 0.005, host: 0.15}, 1, 12, 0, 0.01},
		"noisy runs, once measured":    {world{processes: 0.01, runs: 0.02}, 8, 16, 0, 0.15},
		"noisier runs, ten accepted":   {world{processes: 0.01, runs: 0.04, accepted: 10}, 10, 20, 0, 0.15},
		"after a lucky run":            {world{processes: 0.01, runs: 0.005, cost: luckyThird}, 3, 10, 0, 0.01},
		"a step of 10%":                {world{processes: 0.02, runs: 0.01, cost: from(6, 1.1)}, 6, 10, 0.95, 1},
		"such a step, on that host":    {world{processes: 0.01, runs: 0.005, host: 0.15, cost: from(6, 1.1)}, 6, 10, 0.95, 1},
		"a step in the one calm row":   {world{processes: 0.12, runs: 0.05, calm: 0.95, cost: from(12, 1.1)}, 12, 16, 0.95, 1},
		"such a row, among noisy runs": {world{processes: 0.01, runs: 0.04, calm: 0.95, accepted: 12, cost: from(12, 1.1)}, 12, 16, 0.95, 1},
		"a step of 40% in much noise":  {world{processes: 0.1, runs: 0.03, cost: from(6, 1.4)}, 6, 10, 0.95, 1},
		"creep of 1% a run":            {world{processes: 0.01, runs: 0.005, cost: creep}, 14, 18, 0.95, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			red := c.red(t, c.first, c.jobs)
			t.Logf("%.1f%% did not pass", 100*red)
			assert.GreaterOrEqual(t, red, c.low)
			assert.LessOrEqual(t, red, c.high)
		})
	}
}
