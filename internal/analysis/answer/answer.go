// Package answer draws conclusions from a run: one sentence and one figure for
// each question that gpubench exists to answer.
package answer

import (
	"gpubench/internal/stat"
)

// Answer is one conclusion.
type Answer struct {
	// ID is stable: scripts select answers by it.
	ID string `json:"id"`
	// Question is what the answer answers.
	Question string       `json:"question"`
	Verdict  stat.Verdict `json:"verdict"`
	// Value is nil where there is no figure, and Low and High where there is no
	// interval.
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	Unit  string   `json:"unit"`
	// Text gives the figure and its interval, and what to do about it. An
	// inconclusive answer says what to change.
	Text string `json:"text"`
	// Details holds supporting findings, a sentence each.
	Details []string `json:"details,omitempty"`
	// Choices holds the cheapest way for each range of a sweep, where the
	// answer is a choice.
	Choices []Choice `json:"choices,omitempty"`
	// Series is the id of the series whose plot shows the answer.
	Series string `json:"series"`
	// Pair is set where the figure is one case against another. A gate judges it.
	Pair *Pair `json:"-"`
}

// Choice is the cheapest arm over a range of sizes or device counts.
type Choice struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Arm   string `json:"arm"`
	Label string `json:"label"`
	// Ties lists the arms that could not be told from it.
	Ties []string `json:"ties,omitempty"`
}

// Measured is the verdict of an answer that is a quantity and not a difference.
const Measured stat.Verdict = "measured"

// setFigure fills in Value, Low and High.
func (a *Answer) setFigure(e stat.Estimate) {
	if e.N > 0 {
		a.Value = &e.Value
	}
	if e.Bounded() {
		a.Low, a.High = &e.Low, &e.High
	}
}
