package reports

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/testing/synthetic"
)

func TestAReportNamesTheExperimentsThatTookFewerProcesses(t *testing.T) {
	run := synthetic.Small(1)
	assert.Empty(t, fewerProcesses(run))
	for _, c := range run.Cases {
		if c.Experiment == "ColdStart" {
			c.Metrics[0].Processes = c.Metrics[0].Processes[:4]
		}
	}
	assert.Contains(t, written(t, formats["html"], run), "6 processes, but ColdStart in 4<")
	run.Partial = true
	assert.Empty(t, fewerProcesses(run), "the interruption is the cause")
}
