package reports

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
	"gpubench/internal/text/wrap"
)

// Brief writes a run's answers and warnings in at most so many lines, and at
// least 12. Where all do not fit it leaves out figures first, and failures last.
func Brief(w io.Writer, lines int, run *result.Run) error {
	return render(w, []*result.Run{run}, func(w io.Writer, r *report) error {
		_, err := io.WriteString(w, strings.Join(r.briefly(max(lines, fewestLines)), ""))
		return err
	})
}

const fewestLines = 12

// brevity is how much a brief leaves out. Each step adds to those before it.
type brevity int

const (
	whole brevity = iota
	firstFinding
	noGaps
	oneParagraph
	noRules
	noFinding
	oneLineEach
)

func (r *report) briefly(limit int) (lines []string) {
	for level := whole; level <= oneLineEach; level++ {
		var out strings.Builder
		t := terminal{bufio.NewWriter(&out)}
		t.brief(r, level)
		_ = t.out.Flush() // to memory
		if lines = strings.SplitAfter(out.String(), "\n"); len(lines)-1 <= limit {
			return lines
		}
	}
	return append(lines[:limit-1], fmt.Sprintf("%d more lines are in the full report.\n", len(lines)-limit))
}

// brief puts what went wrong before the answers, so that it is the last to be cut.
func (t terminal) brief(r *report, level brevity) {
	say := func(indent, text string) {
		if level == oneLineEach {
			text = safe.Clip(text, wrap.Width-len(indent))
		}
		if text != "" {
			t.say(indent, text)
		}
	}
	gap := func() {
		if level < noGaps {
			t.put("\n")
		}
	}
	run := r.runs[0]
	say("", join(" · ", r.title(), run.Environment.Backend+" back end", units.Count(len(r.entries), "case")+" in "+run.ProcessCount(), "--verbose adds the tables"))
	for _, notice := range append(r.alarms(), r.notices()...) {
		say("! ", notice)
	}
	problems := r.problems()
	for _, p := range atMost(problemLines(problems, true), 3) {
		say("! ", p)
	}
	if len(r.questions) == 0 {
		gap()
		say("", noAnswers)
	}
	for i, q := range r.questions {
		if i > 0 || level == whole {
			gap()
		}
		say("", q.heading())
		ruled := level < noRules && len(q.Rules) > 0
		switch {
		case q.Advice == "" && level < noFinding:
			say("  ", q.Text)
		case q.Advice == "":
			say("  ", firstSentence(q.Text))
		case level < oneParagraph:
			say(adviceMark, q.Advice)
			say("    ", q.grounds(level, ruled))
		default:
			say(adviceMark, join(" ", q.Advice, q.grounds(level, ruled)))
		}
		if ruled {
			t.rules(q)
		}
	}
	if level == whole {
		gap()
	}
	for _, warning := range atMost(r.warnings(), 5) {
		say("Warning: ", warning)
	}
	if skips := problemLines(problems, false); len(skips) == 1 {
		say("", skips[0])
	} else if len(skips) > 1 {
		skipped := len(run.Cases) - len(r.entries) - run.countCases(result.Failed)
		say("", fmt.Sprintf("%s skipped, for %d reasons that the full report gives.", units.Count(skipped, "case"), len(skips)))
	}
}

func problemLines(problems []problem, failed bool) (lines []string) {
	for _, p := range problems {
		if p.Failed == failed && failed {
			lines = append(lines, p.Heading+": "+safe.Clip(p.Reason, 300)+" ("+some(p.Names, 1)+")")
		} else if p.Failed == failed {
			lines = append(lines, p.Heading+": "+p.Reason)
		}
	}
	return lines
}

func atMost(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit-1:limit-1], fmt.Sprintf("%d more are in the full report.", len(lines)-limit+1))
}

const adviceMark = "  > "

// grounds is what follows the advice. It always holds the condition, and a table of rules can stand for the finding.
func (q *question) grounds(level brevity, ruled bool) string {
	switch {
	case level < firstFinding:
		return join(" ", q.Finding, q.Condition)
	case level < noFinding && !ruled:
		return join(" ", firstSentence(q.Finding), q.Condition)
	}
	return q.Condition
}

func firstSentence(text string) string {
	if first, _, more := strings.Cut(text, ". "); more {
		return first + "."
	}
	return text
}
