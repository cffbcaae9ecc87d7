package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/answer/catalog"
)

func TestAQuickRunOnOneDeviceGivesEveryAnswerFromFewerCases(t *testing.T) {
	machine := []string{"--backend", "emu", "--emu", "devices=1"}
	listed := func(flags ...string) string {
		return Gpubench(t, slices.Concat([]string{"list"}, machine, flags)...).Stdout
	}
	assert.Less(t, strings.Count(listed("--quick"), "\n"), strings.Count(listed(), "\n")/2)
	assert.Equal(t, listed("--only", "^Copy/"), listed("--quick", "--only", "^Copy/"), "--only chooses among all cases")

	answers := Measure(t, 0, append(machine, "--quick")...).Answers(t)
	assert.ElementsMatch(t, []string{
		catalog.AnswerSymbolVsMemcpy, catalog.AnswerFirstCall, catalog.AnswerConstVsGlobal, catalog.AnswerConstCache,
		catalog.AnswerDivergence, catalog.AnswerBroadcast, catalog.AnswerUpdate, catalog.AnswerReadLatency,
	}, slices.Collect(maps.Keys(answers)))
	for id, a := range answers {
		assert.Equal(t, id != catalog.AnswerConstVsGlobal, a.Low != nil, "%s: only the rule for reads needs a real GPU", id)
		assert.Empty(t, a.Advice, "%s: the times are made up", id)
	}
}

func TestOneDeviceBroadcastsAmongTwoContextsUnlessToldNotTo(t *testing.T) {
	flags := []string{"--backend", "emu", "--emu", "devices=1", "--only", "^Broadcast/", "--processes", "1"}
	assert.Contains(t, Measure(t, 0, flags...).Answers(t)[catalog.AnswerBroadcast].Text, "in 2 contexts")
	assert.NotContains(t, Measure(t, 0, append(flags, "--contexts", "1")...).Answers(t)[catalog.AnswerBroadcast].Text, "2 contexts")
}
