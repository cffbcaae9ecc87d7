package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/synthetic"
)

// cluster returns runs from the like hosts node-1 to node-n.
func cluster(n int) []*result.Run {
	runs := make([]*result.Run, n)
	for i := range runs {
		runs[i] = synthetic.Small(uint64(i + 1))
	}
	return runs
}

// scale multiplies the samples of the cases whose names hold part.
func scale(run *result.Run, part string, factor float64) {
	for _, c := range run.Cases {
		if !strings.Contains(c.Name, part) {
			continue
		}
		for _, p := range c.Metrics[0].Processes {
			for i := range p.Steady {
				p.Steady[i] *= factor
			}
		}
	}
}

func oddHosts(t *testing.T, runs []*result.Run) (hosts []string) {
	for _, s := range galleryOf(t, runs...).standouts {
		hosts = append(hosts, s.Host)
	}
	return hosts
}

func TestASlowNodeIsNamedInEveryReport(t *testing.T) {
	runs := cluster(3)
	scale(runs[1], "Copy/", 1.3)
	assert.Equal(t, []string{"node-2"}, oddHosts(t, runs))
	for _, name := range []string{"text", "markdown", "html", "json"} {
		assert.Regexp(t, `node-2.* stands out among 3 runs on Synthetic device: it is worse in 11 of`, written(t, formats[name], runs...), name)
	}
	assert.Regexp(t, `9[.\d]* µs ±\d% \* 11[.\d]* µs ±\d% [89][.\d]* µs`, flowing(t, runs...))
	for _, record := range csvRecords(t, runs...) {
		assert.Equal(t, record["host"] == "node-2" && record["experiment"] == "Copy", record["stands_out"] == "true")
	}
}

func TestWhoStandsOut(t *testing.T) {
	for name, test := range map[string]struct {
		change func(runs []*result.Run)
		want   []string
	}{
		"nobody":                        {func([]*result.Run) {}, nil},
		"within a tenth":                {func(r []*result.Run) { scale(r[0], "/", 1.08) }, nil},
		"a little, in one case of many": {func(r []*result.Run) { scale(r[0], catalog.ArmLibrary, 1.2) }, nil},
		"far, in one case of many":      {func(r []*result.Run) { scale(r[0], catalog.ArmLibrary, 2) }, []string{"node-1"}},
		"two slow, one fast": {func(r []*result.Run) {
			scale(r[0], "Update/", 2)
			scale(r[3], "Update/", 2)
			scale(r[5], "Update/", 0.5)
		}, []string{"node-1", "node-4", "node-6"}},
		"too few to take so much for noise": {func(r []*result.Run) {
			for i, run := range r {
				scale(run, "/", 1+0.2*float64(i))
			}
		}, []string{"node-1", "node-2", "node-6", "node-7", "node-8"}},
		"another model": {func(r []*result.Run) {
			scale(r[0], "/", 3)
			r[0].Environment.Devices[0].Name = "Older device"
		}, nil},
		"fails alone": {func(r []*result.Run) {
			r[2].Cases[5].Status, r[2].Cases[5].Failure = result.Failed, &result.Failure{Message: "wrong data"}
		}, []string{"node-3"}},
	} {
		runs := cluster(8)
		test.change(runs)
		assert.Equal(t, test.want, oddHosts(t, runs), name)
	}
}

func TestSilenceIsExplained(t *testing.T) {
	assert.Contains(t, flowing(t, cluster(3)...), "No run stands out")
	assert.Contains(t, flowing(t, cluster(2)...), "that takes 3 runs")
}

func TestAMixedReportMarksOnlyTheEmulatedRun(t *testing.T) {
	card, emulated := ownRun(), ownRun()
	emulated.Emulated = true
	text := flowing(t, card, emulated)
	assert.Contains(t, text, "case run 1 run 2 [emulated]")
	assert.Contains(t, text, "run 2: These results are emulated")
}

func TestBackEndsThatNameACaseDifferentlyShareItsRow(t *testing.T) {
	runtime, driver := ownRun(), ownRun()
	driver.Environment.Backend, driver.Cases[0].Name, driver.Cases[0].Label = "driver", "Memset/call=cuMemset", "cuMemset"
	scale(driver, "/", 2)
	assert.Contains(t, flowing(t, runtime, driver), "a plain fill / cuMemset 1.08 µs ±3% 2.16 µs ±3%")
}
