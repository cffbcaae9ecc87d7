package standout

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/parallel"
	"gpubench/internal/testing/testenv"
)

func h100(t testing.TB, name string) *result.Run {
	run, err := result.Load(testenv.H100(t, name))
	require.NoError(t, err)
	run.Environment.Host = name
	return run
}

func named(gpus []*Profile) (names []string) {
	for _, g := range Judge(gpus) {
		for _, f := range g.Findings {
			names = append(names, f.GPU.Node)
		}
	}
	return names
}

func TestOnlyTheSlowedH100RunStandsOut(t *testing.T) {
	const slowed = "symbol-plus-1000ns"
	var gpus []*Profile
	for _, name := range []string{"repeat-1", "repeat-2", slowed, "repeat-3", "default", "busy-neighbour", "opencl"} {
		if gpus = append(gpus, NewProfile(h100(t, name))); len(gpus) >= MinAlike {
			assert.Equal(t, []string{slowed}, named(gpus), "among %d", len(gpus))
		}
	}
	group := Judge(gpus)[0]
	assert.Contains(t, group.Describe(group.Findings[0]),
		"The extra time of a copy to a symbol over a copy to allocated memory (Answer/symbol-vs-memcpy) is 1.47 µs, against a typical 433 ns.")
	assert.Contains(t, gpus[5].Fault, "in use by 1 other process")
	assert.Empty(t, named(slices.Delete(gpus, 2, 3)))
}

// simulator makes nodes with the noise of the H100 repeats. A node draws whole
// processes from one of them, which keeps what cases share within a process.
type simulator struct {
	runs []*result.Run
	// medians holds each process's median, by run and case.
	medians [][][]float64
}

// betweenNodes is the deviation of a node's speed. The repeats differ by 1%, and
// the default run, on the same GPU, is 4% slower than they are.
const betweenNodes = 0.025

func newSimulator(t testing.TB) *simulator {
	s := &simulator{}
	for _, name := range []string{"repeat-1", "repeat-2", "repeat-3"} {
		run := h100(t, name)
		var medians [][]float64
		for i := range run.Cases {
			medians = append(medians, summary.Main(&run.Cases[i]).Values())
		}
		s.runs, s.medians = append(s.runs, run), append(s.medians, medians)
	}
	return s
}

// fleet draws n nodes. plant, if set, changes a time of the i-th.
func (s *simulator) fleet(seed uint64, n int, plant func(i int, c *result.Case, ns float64) float64) []*Profile {
	gpus := make([]*Profile, n)
	parallel.Each(n, func(node int) {
		random := rand.New(rand.NewPCG(seed, uint64(node)))
		from, speed := random.IntN(len(s.runs)), math.Exp(betweenNodes*random.NormFloat64())
		run := *s.runs[from]
		run.Cases, run.Environment.Host = slices.Clone(run.Cases), fmt.Sprint("n", node)
		drawn := make([]int, run.Processes)
		for i := range drawn {
			drawn[i] = random.IntN(len(drawn))
		}
		for i, medians := range s.medians[from] {
			c := &run.Cases[i]
			if len(medians) < len(drawn) {
				continue
			}
			m := result.Metric{Unit: c.Metrics[0].Unit, Better: c.Metrics[0].Better, Processes: make([]result.Samples, len(drawn))}
			for process, source := range drawn {
				v := speed * medians[source]
				if plant != nil {
					v = plant(node, c, v)
				}
				m.Processes[process] = result.Samples{Process: process, Steady: []float64{v}}
			}
			c.Metrics = []result.Metric{m}
		}
		gpus[node] = NewProfile(&run)
	})
	return gpus
}

// slowSymbol adds to the cudaMemcpyToSymbol of the first few nodes.
func slowSymbol(nodes int, added float64) func(int, *result.Case, float64) float64 {
	return func(i int, c *result.Case, ns float64) float64 {
		if i < nodes && strings.Contains(c.Name, "call=cudaMemcpyToSymbol/") {
			return ns + added
		}
		return ns
	}
}

func slowAll(nodes int, factor float64) func(int, *result.Case, float64) float64 {
	return func(i int, _ *result.Case, ns float64) float64 {
		if i < nodes {
			return ns * factor
		}
		return ns
	}
}

func fivePercent(string, string) float64 { return 0.05 }

// changes names the GPUs that got worse, and says whether the fleet as a whole did.
func changes(before, after []*Profile) (worse []string, whole bool) {
	var pairs []Pair
	for i := range before {
		pairs = append(pairs, Pair{before[i], after[i]})
	}
	trend := Compare(pairs, fivePercent)[0]
	for _, c := range trend.Changes {
		if Worse(c.Gaps) {
			worse = append(worse, c.After.Node)
		}
	}
	return worse, Worse(trend.Gaps)
}

func TestSimulatedFleets(t *testing.T) {
	s := newSimulator(t)
	healthy := s.fleet(1, 100, nil)
	assert.Empty(t, named(healthy))
	assert.Equal(t, []string{"n0"}, named(s.fleet(2, 7, slowSymbol(1, 550))), "an overhead of 960 ns among 410")
	assert.Equal(t, []string{"n0", "n1", "n2"}, named(s.fleet(3, 40, slowAll(3, 1.3))))

	for seed := range uint64(20) {
		assert.Equal(t, []string{"n0", "n1"}, named(s.fleet(seed, 4, slowAll(2, 2))), "an even split")
		assert.Equal(t, []string{"n0", "n1", "n2"}, named(s.fleet(seed, 6, slowSymbol(3, 550))), "an even split")
	}

	before := healthy[:20]
	for name, test := range map[string]struct {
		plant func(int, *result.Case, float64) float64
		nodes int
		whole bool
	}{
		"nothing changed":         {nil, 0, false},
		"one node slowed":         {slowSymbol(1, 550), 1, false},
		"half the nodes slowed":   {slowSymbol(10, 550), 10, true},
		"all faster, by a fourth": {slowAll(20, 0.75), 0, false},
	} {
		worse, whole := changes(before, s.fleet(4, 20, test.plant))
		assert.Len(t, worse, test.nodes, name)
		assert.Equal(t, test.whole, whole, name)
	}
	worse, whole := changes(before, s.fleet(4, 20, slowAll(20, 1.08)))
	assert.True(t, whole, "the nodes together show a change that few show alone")
	assert.Less(t, len(worse), len(before)/2)
}

func TestWhatDiffersIsNamed(t *testing.T) {
	gpus := newSimulator(t).fleet(1, 5, slowSymbol(1, 1000))
	odd := h100(t, "repeat-1")
	odd.Environment.DriverRelease, odd.Environment.CPU = "575.57.08", "Older CPU"
	library := odd.Environment.Library
	odd.Environment.Library = "/opt/other/libcudart.so"
	device := odd.Environment.Devices[0]
	device.Before.PCIeWidth, device.After.PCIeWidth, device.After.SMClockMHz = 8, 8, 1200
	device.Before.SMClockMHz, device.Before.PCIeGeneration = 345, 1 // as it idles
	gpus[0].Setup = setupOf(odd)
	assert.Equal(t, []Difference{{"driver", "575.57.08", "580.178.04"}, {"library", "/opt/other/libcudart.so", library},
		{"PCIe link", "generation 5 ×8", "generation 5 ×16"},
		{"SM clock", "1200 MHz", "1980 MHz"}, {"CPU", "Older CPU", "Intel(R) Xeon(R) Processor"}}, Judge(gpus)[0].Findings[0].Differences)
}

func TestTheControlExplainsButDoesNotName(t *testing.T) {
	control, copied := Gap{Measure{Name: "Control/work=host", Unit: "ns", Control: true}, 9, 1}, Gap{Measure{Name: "Copy", Unit: "ns"}, 2, 1}
	assert.Empty(t, significantGaps([]Gap{control}, 2))
	assert.Equal(t, "Copy is 2 ns, not 1 ns; the time of fixed work on the host (Control/work=host) is 9 ns, not 1 ns.", Leading(significantGaps([]Gap{control, copied}, 2), "not"))
}

// BenchmarkCalibrateFleet counts false alarms in 200 healthy fleets of each size,
// and how often a slowed node is found.
func BenchmarkCalibrateFleet(b *testing.B) {
	const fleets = 200
	s := newSimulator(b)
	for _, nodes := range []int{4, 100} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			counts := map[string]int{}
			count := func(what string, happened bool) {
				if counts[what] += 0; happened {
					counts[what]++
				}
			}
			for b.Loop() {
				clear(counts)
				last := s.fleet(fleets, nodes, nil)
				for seed := range uint64(fleets) {
					gpus := s.fleet(seed, nodes, nil)
					count("false-alarms-%", len(named(gpus)) > 0)
					worse, whole := changes(last, gpus)
					count("false-regressions-%", whole || len(worse) > 0)
					last = gpus
					count("found-300ns-%", slices.Contains(named(append(s.fleet(seed, 1, slowSymbol(1, 300)), gpus[1:]...)), "n0"))
					count("found-20pc-%", slices.Contains(named(append(s.fleet(seed, 1, slowAll(1, 1.2)), gpus[1:]...)), "n0"))
				}
			}
			for what, n := range counts {
				b.ReportMetric(100*float64(n)/fleets, what)
			}
			assert.LessOrEqual(b, max(counts["false-alarms-%"], counts["false-regressions-%"]), fleets/20)
		})
	}
}
