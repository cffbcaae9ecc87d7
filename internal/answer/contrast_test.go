package answer

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
)

// hostRun builds runs whose times are known.
type hostRun struct {
	result.Run
}

func newHostRun(processes int) *hostRun { return &hostRun{result.Run{Processes: processes}} }

// add plants a case that takes ns, a little more in each later process. Its label is its arm.
func (r *hostRun) add(series, panel, arm string, x int, ns float64) *result.Case {
	return r.addEach(series, panel, arm, x, func(process int) float64 { return ns + float64(process) })
}

func (r *hostRun) addEach(series, panel, arm string, x int, ns func(process int) float64) *result.Case {
	m := result.Metric{Unit: result.TimeUnit, Better: result.Lower}
	for process := range r.Processes {
		m.Processes = append(m.Processes, result.Samples{Process: process, Steady: []float64{ns(process)}})
	}
	r.Cases = append(r.Cases, result.Case{
		Name: fmt.Sprintf("%s/%s/%d", series, arm, x), Series: series, Panel: panel, Arm: arm, Label: arm,
		X: result.Sweep{Key: "x", Value: x}, Status: result.OK, Metrics: []result.Metric{m},
	})
	return &r.Cases[len(r.Cases)-1]
}

func sole(t *testing.T, answers []Answer) Answer {
	t.Helper()
	require.Len(t, answers, 1)
	answers[0].Text = answers[0].whole()
	return answers[0]
}

func TestADifferenceWithinAnEmptyCallIsWordedAsNone(t *testing.T) {
	assert.Equal(t, "differs from b by 40 ns, or 0.5% (95% interval 10 ns to 70 ns), which does not count, since it may be less than an empty call takes",
		differenceWords(stat.Same, stat.Estimate{Value: 40, Low: 10, High: 70, N: 10}, "b", 8000))
}

func TestRankingTellsTiesFromGaps(t *testing.T) {
	run := newHostRun(10)
	run.add("s", "", "far", 1, 9000)
	run.add("s", "", "best", 1, 5000)
	run.addEach("s", "", "twin", 1, func(p int) float64 { return 5010 + 50*float64(p%2*2-1) })
	run.add("s", "", "near", 1, 5050)
	run.addEach("s", "", "noisy", 1, func(p int) float64 { return 5100 + 2000*float64(p%2*2-1) })
	run.add("s", "", "next", 1, 7000)

	assert.Equal(t, "best, at 5 µs (95% interval 5 µs to 5.01 µs). It ties with twin. It is less than 5% ahead of near. "+
		"This run is too noisy to show that it beats noisy. The closest way that is clearly slower is next, by 2 µs, or 40%.", rank(&run.Run, timed(&run.Run, "s")).String())
}

// Whatever is missing, failed, zero or unpaired, every figure is a number.
func TestHostAnswersStayFinite(t *testing.T) {
	type sweep struct {
		series string
		arms   []string
	}
	sweeps := []sweep{
		{catalog.SeriesUpload, []string{catalog.ArmToConstant, catalog.ArmToAddress, catalog.ArmToMalloc}},
		{catalog.SeriesUploadBusy, []string{catalog.ArmToConstant, catalog.ArmKernel}},
		{catalog.SeriesSymbolFirst, []string{catalog.ArmFirst, catalog.ArmSecond, catalog.ArmSettling, catalog.ArmSteady}},
		{catalog.SeriesMemcpyFirst, []string{catalog.ArmFirst, catalog.ArmSecond}},
		{catalog.SeriesPhases, startArms},
		{catalog.SeriesEager, startArms},
		{catalog.SeriesContexts, []string{"a", "b"}},
		{catalog.SeriesBroadcast, []string{catalog.ArmSerial, catalog.ArmFanOut}},
		{catalog.SeriesUpdatePipelined, []string{catalog.ArmBySymbol, catalog.ArmByParams}},
		{catalog.SeriesUpdateFilling, []string{catalog.ArmByBuffer, catalog.ArmByParams}},
		{catalog.SeriesLatency, []string{catalog.ArmConstant, catalog.ArmGlobal}},
		{catalog.SeriesCaches, []string{catalog.CacheConstant, catalog.CacheUniform}},
		{catalog.SeriesUpdate, []string{catalog.ArmBySymbol, catalog.ArmByParams}},
	}
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		run := newHostRun(rapid.SampledFrom([]int{1, 2, 7}).Draw(t, "processes"))
		xs := rapid.SliceOfN(rapid.IntRange(0, 4), 1, 4).Draw(t, "xs")
		time := rapid.SampledFrom([]float64{0, 1, 1000, 1e9})
		for _, s := range sweeps {
			for _, arm := range s.arms {
				for _, x := range xs {
					c := run.addEach(s.series, "", arm, x, func(int) float64 { return time.Draw(t, "ns") })
					switch m := &c.Metrics[0]; rapid.IntRange(0, 9).Draw(t, "fate") {
					case 7:
						c.Status = result.Failed
					case 8:
						m.Processes = m.Processes[1:]
					case 9:
						m.Processes = m.Processes[:1]
					}
				}
			}
		}
		encoded, err := json.Marshal(All(&run.Run))
		require.NoError(t, err)
		assert.NotRegexp(t, `NaN|Inf|%!`, string(encoded))
	})
}
