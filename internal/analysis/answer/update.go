package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

func updateAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerUpdate,
		Question: "How should N bytes of parameters reach my kernel?",
		Verdict:  Measured,
		Unit:     "ns",
		Series:   catalog.SeriesUpdate,
	}
	var rankings []ranking
	rivals, doubt := false, ""
	for _, arms := range comparisons(timed(run, catalog.SeriesUpdate)) {
		r := rank(run, arms)
		rankings = append(rankings, r)
		a.Details = append(a.Details, fmt.Sprintf("At %s: %s.", units.Size(r.best.X.Value), r))
		rivals = rivals || len(arms) > 1
		if best := timeOf(r.best); !best.Bounded() {
			doubt = remedy(best)
		}
	}
	if len(rankings) == 0 {
		return unanswered(run, a)
	}
	typical := Typical(rankings, func(r ranking) int { return r.best.X.Value }).best
	a.setFigure(timeOf(typical))
	a.Text = fmt.Sprintf("At %s the cheapest way takes %s, kernel included.%s",
		units.Size(typical.X.Value), figure(timeOf(typical), units.Time), failedRivals(run, a.Series))
	if !rivals {
		a.Verdict = stat.Inconclusive
		a.Text += " No size was measured in two ways: run all of Update to compare them."
		return []Answer{a}
	}
	for _, r := range winningRanges(rankings) {
		a.Text += " " + r.advice()
		a.Choices = append(a.Choices, r.choice())
	}
	if doubt != "" {
		a.Verdict = stat.Inconclusive
		a.Text += " " + doubt
	}
	return []Answer{a}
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
		for _, leader := range rankings[0].leaders() {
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

// advice names the winner of a range of sizes, and where other ways tie with it.
func (r winningRange) advice() string {
	choice := r.choice()
	sizes := "At " + units.Size(choice.From)
	if choice.To != choice.From {
		sizes = "From " + units.Size(choice.From) + " to " + units.Size(choice.To)
	}
	return sizes + ", use " + choice.Label + r.tieWords() + "."
}

// tieWords names a lone tie, and leaves several to the details.
func (r winningRange) tieWords() string {
	if len(r.tied) == 0 {
		return ""
	}
	who := "other ways tie"
	if len(r.tied) == 1 {
		who = r.tied[0][0].Label + " ties"
	}
	var sizes []string
	tied := slices.Concat(r.tied...)
	for _, c := range r.winner {
		if slices.ContainsFunc(tied, func(t *result.Case) bool { return t.X == c.X }) {
			sizes = append(sizes, units.Size(c.X.Value))
		}
	}
	if len(sizes) == len(r.winner) {
		return "; " + who
	}
	return "; " + who + " at " + listWords(sizes)
}
