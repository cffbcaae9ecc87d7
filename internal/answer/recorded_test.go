package answer

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/testenv"
	"gpubench/internal/text/units"
)

// recorded returns the answers to a recorded run by id, after checking what none may say.
func recorded(t *testing.T, name string) map[string]Answer {
	t.Helper()
	run, err := result.Load(testenv.H100(t, name))
	require.NoError(t, err)
	answers := map[string]Answer{}
	for _, a := range All(run) {
		answers[a.ID] = a
		text := a.Text + " " + strings.Join(a.Details, " ")
		assert.True(t, strings.HasPrefix(a.Text, sentences(a.Reply, a.Advice)) && strings.HasSuffix(a.Text, a.Condition), a.Text)
		for _, interval := range regexp.MustCompile(`interval (.+?) to (.+?)\)`).FindAllStringSubmatch(text, -1) {
			assert.NotEqual(t, interval[1], interval[2], "%s of %s", a.ID, name)
		}
		assert.NotContains(t, text, "does not fit")
	}
	return answers
}

func TestAnswersToEveryRecording(t *testing.T) {
	for _, name := range []string{"repeat-1", "repeat-2", "repeat-3", "symbol-plus-1000ns", "busy-neighbour"} {
		answers := recorded(t, name)
		assert.NotNil(t, answers[catalog.AnswerSymbolVsMemcpy].Value, name)
		if name != "busy-neighbour" { // which has only Copy
			assert.Contains(t, answers[catalog.AnswerUpdate].Condition, "did not compare the ways for a kernel that fills the GPU", name)
		}
	}
}

// This run has no throughput by table size, and no pipelined steps.
func TestAnswersToARunWithFewerSeriesSayOnlyWhatItSupports(t *testing.T) {
	answers := recorded(t, "default")

	read := answers[catalog.AnswerReadLatency]
	assert.Contains(t, strings.Join(read.Details, " "), "L1 (which ends between 192 KiB and 256 KiB), 276 cycles in near L2")
	assert.NotContains(t, answers[catalog.AnswerConstCache].Text, "256 B")

	upload := answers[catalog.AnswerSymbolVsMemcpy]
	assert.Contains(t, upload.Advice, "call cudaGetSymbolAddress once")
	assert.Regexp(t, `^Yes, by 470 ns per call \(95% interval \d+ ns to \d+ ns\), or 5\.6%\. Nearly all of that goes to handling the symbol\.$`, upload.Reply)
	assert.NotContains(t, strings.Join(upload.Details, " "), "8.55 GB/s")

	update := answers[catalog.AnswerUpdate]
	assert.Regexp(t, "^For a kernel that does little work, when the host waits after each launch, use [^.]*.$", update.Advice)
}

func TestARunWithoutTheCostsOfReadsGivesNoRule(t *testing.T) {
	for _, name := range []string{"default", "h200-settling"} {
		a := recorded(t, name)[catalog.AnswerConstVsGlobal]
		assert.Equal(t, "This run lacks the cases that the answer needs: run again with --only Read.", a.Text)
		assert.Empty(t, a.Rules)
	}
}

func TestOpenCLGivesNoRuleAboutConstantMemory(t *testing.T) {
	answers := recorded(t, "opencl")
	for _, id := range []string{catalog.AnswerConstVsGlobal, catalog.AnswerConstCache, catalog.AnswerDivergence} {
		assert.Empty(t, answers[id].Advice, id)
		assert.Empty(t, answers[id].Rules, id)
	}
	assert.Contains(t, answers[catalog.AnswerConstVsGlobal].Text, "so this run gives no rule")
	assert.NotContains(t, answers[catalog.AnswerUpdate].Text, "constant memory")
	assert.NotContains(t, strings.Join(answers[catalog.AnswerReadLatency].Details, " "), "DRAM", "that sweep ended inside L2")
}

func TestAnswersToRunsWithTables(t *testing.T) {
	for _, name := range []string{"tables", "h200", "native", "h200-settling", "costs"} {
		t.Run(name, func(t *testing.T) { checkHopper(t, recorded(t, name)) })
	}
}

// Plain CUDA C++ on that machine had 59 or 60 slow copies.
func TestAnswersToARunWithSettlingAndBothKernels(t *testing.T) {
	answers := recorded(t, "h200-settling")
	assert.Contains(t, answers[catalog.AnswerFirstCall].Finding, "each of the first 58 calls")
	assert.Contains(t, answers[catalog.AnswerBroadcast].Finding, "a kernel in each then read the right values")
	update := answers[catalog.AnswerUpdate]
	for _, choices := range [][]Choice{update.Filling, update.FillingPipelined} {
		require.Len(t, choices, 2)
		assert.Equal(t, []string{catalog.ArmByParams, catalog.ArmByBuffer}, []string{choices[0].Arm, choices[1].Arm})
		assert.Equal(t, 4*units.KiB, choices[1].From)
	}
}

// checkHopper holds the answers to what mt4g, gpu-benches and plain CUDA programs find on that architecture.
func checkHopper(t *testing.T, answers map[string]Answer) {
	assert.Contains(t, strings.Join(answers[catalog.AnswerReadLatency].Details, "\n"), "At 512 B, a read takes")

	cache := answers[catalog.AnswerConstCache]
	assert.InDelta(t, 2048, *cache.Value, 0)
	assert.Contains(t, cache.Advice, "beyond 256 B")
	details := strings.Join(cache.Details, "\n")
	for _, want := range []string{
		`uniform cache holds 256 B, has lines of 64 B(,| and) fetches 64 B`, `second constant cache holds all the data.* fetches 256 B`,
		`L1 holds 2[12]\d KiB.* lines of 128 B and fetches 32 B`, `near half of L2 holds 2\d`, `with its far half, holds [45]\d`,
		`L1 also serves reads of .*__ldg and a texture`, `first constant cache does not serve`,
	} {
		assert.Regexp(t, want, details)
	}

	update := answers[catalog.AnswerUpdate]
	require.NotEmpty(t, update.Pipelined)
	assert.Contains(t, []string{catalog.ArmByParams, catalog.ArmByGraphParams}, update.Pipelined[0].Arm)
}

// On the device, 64 KiB add a hundredth to a call's time. The rates fitted to that differ by chance.
func TestAFitGivesNoRateThatItCannotTell(t *testing.T) {
	run, err := result.Load(testenv.H100(t, "native"))
	require.NoError(t, err)
	fits := func(series string) string { return strings.Join(Fits(run, series, timed(run, series)[0].Panel), " ") }
	assert.Contains(t, fits(catalog.SeriesOnDevice), "too small to measure well")
	assert.NotContains(t, fits(catalog.SeriesOnDevice), "B/s")
	assert.Contains(t, fits(catalog.SeriesUpload), "4.77 GB/s")
}
