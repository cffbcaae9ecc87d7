package reports

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/testing/testenv"
)

func briefIn(lines int) writer {
	return func(w io.Writer, runs ...*result.Run) error { return Brief(w, lines, runs[0]) }
}

func TestBriefKeepsEveryAnswerAndWarningWithinItsLines(t *testing.T) {
	run := recorded(t, "native")
	run.Warnings = []string{"The clock was slow."}
	for _, limit := range []int{200, 42, 20} {
		text := written(t, briefIn(limit), run)
		assert.LessOrEqual(t, strings.Count(text, "\n"), limit)
		assert.Contains(t, text, "Warning: The clock was slow.")
		words := strings.Join(strings.Fields(text), " ")
		for _, a := range answer.All(run) {
			assert.Equal(t, limit == 200 || !a.Display.Background, strings.Contains(words, a.Question[:20]), limit)
			if limit > 20 {
				assert.Contains(t, words, a.Advice, limit)
				assert.Contains(t, words, a.Condition, limit)
			}
		}
	}
}

// A terminal, whose progress bar leaves no lines, has 48 for the answers.
func TestOnATerminalTheAnswersOfADefaultRunStandApart(t *testing.T) {
	text := written(t, briefIn(48), recorded(t, "costs"))
	assert.Equal(t, 6, strings.Count(text, "\n\n"), text)
}

func TestBlankLinesGoBeforeTheFiguresDo(t *testing.T) {
	text := written(t, briefIn(45), recorded(t, "costs"))
	assert.NotContains(t, text, "\n\n")
	for _, figure := range []string{"by 348 ns", "takes 211 ms longer", "0.436× to 0.953×", "is 13.1× as long"} {
		assert.Contains(t, text, figure)
	}
}

func TestTheReadmeOpensWithARecordedRun(t *testing.T) {
	readme, err := os.ReadFile(testenv.Root("README.md"))
	require.NoError(t, err)
	_, shown, _ := strings.Cut(string(readme), "```text\n")
	shown, _, _ = strings.Cut(shown, "```")
	require.NotEmpty(t, shown)
	printed := written(t, briefIn(48), recorded(t, "costs"))
	for line := range strings.Lines(shown) {
		assert.Contains(t, printed, strings.TrimRight(line, " …\n"))
	}
}

func TestFailuresAreTheLastToBeCut(t *testing.T) {
	text := written(t, briefIn(0), awkwardRun(1))
	assert.Equal(t, written(t, briefIn(minLines), awkwardRun(1)), text)
	assert.LessOrEqual(t, strings.Count(text, "\n"), minLines)
	assert.Regexp(t, `(?s)emulated.*self-test failed.*1 case failed.*leaves out \d+ parts. See the full report`, text)
	assert.NotContains(t, text, "\x1b")
}

func TestADisturbedRunSaysSoBeforeAnyFigure(t *testing.T) {
	run := recorded(t, "busy-neighbour")
	for name, write := range map[string]writer{"brief": briefIn(40), "text": Text, "markdown": Markdown, "html": HTML} {
		before, _, _ := strings.Cut(written(t, write, run), "Is cudaMemcpyToSymbol")
		assert.Contains(t, before, "This run was disturbed: device 0 was in use by 1 other process", name)
	}
	for _, p := range galleryOf(t, run).all {
		assert.Equal(t, "disturbed", p.Badge)
	}
	assert.NotContains(t, written(t, HTML, recorded(t, "opencl")), "disturbed")
}

// A lone read of constant memory is faster in this run, and many kernels are slower with it.
func TestNoVerdictContradictsTheAdviceUnderIt(t *testing.T) {
	text := written(t, briefIn(200), recorded(t, "costs"))
	assert.Contains(t, text, "(const-vs-global)\n  > Use constant memory for a table of up to 256 B")
	assert.Contains(t, text, "(symbol-vs-memcpy: slower)")
}
