package gpu

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

var nvidiaBackends = []string{"cuda", "driver"}

func TestEveryBroadcastVerifiesInContexts(t *testing.T) {
	testenv.GPU(t)
	for _, backend := range nvidiaBackends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel() // nothing is judged by its time
			m := e2e.Measure(t, 0, "--backend", backend, "--devices", "0", "--only", "^Broadcast/", "--contexts", "4", "--processes", "1")
			var ways []string
			for _, c := range m.Run.Cases {
				if c.Series != catalog.SeriesBroadcastContexts && c.Series != catalog.SeriesSetContext {
					continue
				}
				if strings.Contains(c.Reason, "exclusive compute mode") {
					testenv.Skip(t, c.Reason)
				}
				require.Equal(t, result.OK, c.Status, "%s: %s", c.Name, c.Reason)
				if c.X.Value == 4 {
					ways = append(ways, c.Arm)
				}
			}
			assert.ElementsMatch(t, []string{
				catalog.ArmSerial, catalog.ArmDeferred, catalog.ArmFanOut, catalog.ArmThreads, catalog.ArmPeer, catalog.ArmPeerStaged,
			}, ways)
			answers := m.Answers(t)
			assert.NotNil(t, answers[catalog.AnswerBroadcastContexts].Value)
			assert.Contains(t, answers[catalog.AnswerBroadcast].Reply, "Only one device was measured", "contexts pass for devices")
		})
	}
}

func TestEveryRuleHoldsThatNeedsOneCard(t *testing.T) {
	testenv.GPU(t)
	skipReason := regexp.MustCompile(`(?m)^ +why: (.*)`)
	for _, backend := range nvidiaBackends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel() // nothing is judged by its time
			o := e2e.Gpubench(t, "check", "--backend", backend, "--devices", "0")
			t.Log(o.Stdout)
			require.Zero(t, o.Status, o.Stderr)
			if strings.Contains(o.Stdout, "exclusive compute mode") {
				testenv.Skip(t, "the GPU allows no second context")
			}
			assert.Contains(t, o.Stdout, "saw: a kernel in context 2 of device 0 still reads zeros")
			// Peer access takes a second card, and the driver has no symbol calls to refuse anything.
			want := map[string]string{"cuda": "^needs two devices", "driver": "^needs (two devices|symbol copy calls)"}[backend]
			for _, skip := range skipReason.FindAllStringSubmatch(o.Stdout, -1) {
				assert.Regexp(t, want, skip[1])
			}
			assert.Equal(t, 1, strings.Count(o.Stdout, "needs two devices"))
		})
	}
}
