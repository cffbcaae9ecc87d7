package answer

import (
	"cmp"
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// Ways that tie are chosen in this order: the fewer things can go wrong, the earlier.
var safestFirst = []string{
	catalog.ArmByParams, catalog.ArmByGraphParams, catalog.ArmByBuffer, catalog.ArmBySymbol,
	catalog.ArmByBufferAsync, catalog.ArmBySymbolAsync, catalog.ArmByGraph,
}

// updateConditions holds what keeps a way correct, where that is not plain.
var updateConditions = []struct {
	arms []string
	text string
}{
	{
		[]string{catalog.ArmByBufferAsync, catalog.ArmBySymbolAsync},
		"An asynchronous copy reads its pinned source later: wait before you rewrite that, or give each step in flight its own.",
	}, {
		[]string{catalog.ArmByGraph},
		"A graph's copy reads its pinned source when it runs: wait before you rewrite that, or give each step in flight its own source and graph.",
	}, {
		[]string{catalog.ArmByBuffer, catalog.ArmBySymbol, catalog.ArmByBufferAsync, catalog.ArmBySymbolAsync, catalog.ArmByGraph},
		"Keep the copies and the kernels in one queue, so that no copy overtakes a kernel.",
	}, {
		[]string{catalog.ArmByGraphParams},
		"Build the graph once (not timed); call GraphExecKernelNodeSetParams before each replay.",
	}, {
		paramArms,
		"The call copies kernel parameters, so their source can be rewritten at once.",
	},
}

var paramArms = []string{catalog.ArmByParams, catalog.ArmByGraphParams}

// usualParamBytes of parameters fit on every CUDA device.
const usualParamBytes = 4 * units.KiB

// updateMode is Update with the host waiting for each step, or for many.
type updateMode struct {
	rankings []ranking
	// typical is the ranking at the typical size.
	typical ranking
	ranges  []winningRange
}

func updateModeOf(run *result.Run, series string) (m updateMode) {
	for _, arms := range comparisons(timed(run, series)) {
		m.rankings = append(m.rankings, rank(run, arms))
	}
	if len(m.rankings) > 0 {
		m.typical = Typical(m.rankings, func(r ranking) int { return r.best.X.Value })
	}
	if slices.ContainsFunc(m.rankings, func(r ranking) bool { return len(r.ties)+len(r.behind) > 0 }) {
		m.ranges = winningRanges(m.rankings)
	}
	return m
}

func updateAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerUpdate,
		Question: "How should N bytes of parameters reach my kernel?",
		Verdict:  Measured,
		Unit:     "ns",
		Series:   catalog.SeriesUpdate,
	}
	waited, queued := updateModeOf(run, catalog.SeriesUpdate), updateModeOf(run, catalog.SeriesUpdatePipelined)
	if len(waited.rankings)+len(queued.rankings) == 0 {
		return unanswered(run, a)
	}
	if len(waited.rankings) > 0 {
		a.setFigure(timeOf(waited.typical.best))
	}
	a.Choices, a.Pipelined = waited.choices(), queued.choices()
	a.Details = slices.Concat(waited.details("Step by step"), queued.details("Pipelined"))
	finding := sentences(waited.finding(run, "Step by step"), queued.finding(run, "Pipelined")) +
		cmp.Or(failedRivals(run, catalog.SeriesUpdate), failedRivals(run, catalog.SeriesUpdatePipelined))
	if len(a.Choices)+len(a.Pipelined) == 0 {
		a.Verdict = stat.Inconclusive
		a.say("", finding, "No size was measured in two ways: run all of Update to compare them.")
		return []Answer{a}
	}
	advice := sentences(waited.advice("If the host waits for each step, use"), queued.advice("If it queues steps without waiting, use"))
	if same := waited.advice("Use"); same == queued.advice("Use") {
		advice = same
	}
	condition := conditionsOf(run, slices.Concat(a.Choices, a.Pipelined))
	if len(a.Pipelined) == 0 {
		condition = sentences(condition, "This run measured no steps queued without waiting, where another way may win.")
	}
	for _, r := range slices.Concat(waited.rankings, queued.rankings) {
		if best := timeOf(r.best); !best.Bounded() && a.Verdict == Measured {
			a.Verdict, condition = stat.Inconclusive, sentences(condition, remedy(best))
		}
	}
	a.say(advice, finding, condition)
	return []Answer{a}
}

func conditionsOf(run *result.Run, choices []Choice) (text string) {
	for _, condition := range updateConditions {
		if slices.ContainsFunc(choices, func(c Choice) bool { return slices.Contains(condition.arms, c.Arm) }) {
			text = sentences(text, condition.text)
		}
	}
	largest := 0
	for _, c := range choices {
		if slices.Contains(paramArms, c.Arm) {
			largest = max(largest, c.To)
		}
	}
	if largest == 0 || !origin.Backend(run.Environment.Backend).NVIDIA {
		return text
	}
	text = sentences(text, "They lie in constant memory: see const-vs-global.")
	if largest > usualParamBytes {
		text = sentences(text, "Over 4 KiB they need sm_70 and CUDA 12.1.")
	}
	return text
}

func (m updateMode) choices() (choices []Choice) {
	for _, r := range m.ranges {
		choices = append(choices, r.choice())
	}
	return choices
}

// advice names the winner of each range of sizes.
func (m updateMode) advice(opening string) string {
	var ranges []string
	for _, choice := range m.choices() {
		sizes := " at " + units.Size(choice.From)
		if choice.To != choice.From {
			sizes = " from " + units.Size(choice.From) + " to " + units.Size(choice.To)
		}
		ranges = append(ranges, choice.Label+sizes)
	}
	if len(ranges) == 0 {
		return ""
	}
	return opening + " " + listWords(ranges) + "."
}

// finding sets the way advised at the typical size, which may only tie with the
// cheapest, against the plain symbol copy. A graph is more work to adopt, so it is
// also set against plain kernel parameters.
func (m updateMode) finding(run *result.Run, opening string) string {
	way, name := m.typical.best, "the cheapest way"
	if way == nil {
		return ""
	}
	for _, r := range m.ranges {
		if c := caseAt(r.winner, way.X.Value); c != nil {
			way, name = c, "the way advised"
		}
	}
	against := func(lead, arm string) string {
		plain := caseAt(readCurve(run, way.Series, arm), way.X.Value)
		if c, ok := contrastOf(run, way, plain); ok && plain != way {
			return lead + differenceWords(c.verdict, c.difference, plain.Label, timeOf(plain).Value)
		}
		return ""
	}
	text := fmt.Sprintf("%s, at %s, %s takes %s, kernel included", opening, units.Size(way.X.Value), name, figure(timeOf(way), units.Time)) +
		against(", and ", catalog.ArmBySymbol)
	if way.Arm == catalog.ArmByGraph || way.Arm == catalog.ArmByGraphParams {
		text += against(". It ", catalog.ArmByParams)
	}
	return text + "."
}

func (m updateMode) details(opening string) (details []string) {
	for _, r := range m.rankings {
		details = append(details, fmt.Sprintf("%s, at %s: %s.", opening, units.Size(r.best.X.Value), r))
	}
	return details
}

// winningRange is a stretch of a sweep over which no arm beats the winner.
type winningRange struct {
	// winner holds the winning arm's case at each point.
	winner []*result.Case
	// tied holds, for each other arm, its cases that tie with the winner's.
	tied [][]*result.Case
}

// winningRanges covers rankings, which are by ascending X, with as few ranges
// as their ties allow. Noise between tied arms therefore splits no range.
func winningRanges(rankings []ranking) []winningRange {
	var ranges []winningRange
	for len(rankings) > 0 {
		var r winningRange
		leaders := rankings[0].leaders()
		slices.SortStableFunc(leaders, func(a, b *result.Case) int {
			return cmp.Compare(slices.Index(safestFirst, a.Arm), slices.Index(safestFirst, b.Arm))
		})
		for _, leader := range leaders {
			if lead := leadOf(leader.Arm, rankings); len(lead) > len(r.winner) {
				r.winner = lead
			}
		}
		var others []*result.Case
		for i, c := range r.winner {
			others = append(others, slices.DeleteFunc(rankings[i].leaders(), func(l *result.Case) bool { return l == c })...)
		}
		r.tied = groupCases(others, func(c *result.Case) string { return c.Arm })
		ranges, rankings = append(ranges, r), rankings[len(r.winner):]
	}
	return ranges
}

// leadOf returns the arm's cases for as long as it stays among the leaders.
func leadOf(arm string, rankings []ranking) []*result.Case {
	var lead []*result.Case
	for _, r := range rankings {
		c := armOf(r.leaders(), arm)
		if c == nil {
			break
		}
		lead = append(lead, c)
	}
	return lead
}

func (r winningRange) choice() Choice {
	first, last := r.winner[0], r.winner[len(r.winner)-1]
	choice := Choice{From: first.X.Value, To: last.X.Value, Arm: first.Arm, Label: first.Label}
	for _, arm := range r.tied {
		choice.Ties = append(choice.Ties, arm[0].Arm)
	}
	return choice
}
