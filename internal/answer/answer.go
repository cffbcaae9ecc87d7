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
	// Text answers the question, says what to do, gives the figure and its interval,
	// and ends with the condition. An inconclusive answer says what to change.
	Text string `json:"text"`
	// Reply, Advice, Finding and Condition are those four parts of Text. There is no
	// Reply where the advice is the answer, and no Condition where there is no advice.
	Reply     string `json:"reply,omitempty"`
	Advice    string `json:"advice,omitempty"`
	Finding   string `json:"-"`
	Condition string `json:"condition,omitempty"`
	// Code is CUDA that follows the advice.
	Code string `json:"code,omitempty"`
	// Rules holds the table of constant against global memory.
	Rules []Rule `json:"rules,omitempty"`
	// Details holds supporting findings, a sentence each.
	Details []string `json:"details,omitempty"`
	// Choices holds the way to use in each range of a sweep, where the
	// answer is a choice.
	Choices []Choice `json:"choices,omitempty"`
	// Pipelined holds the same for steps that the host does not wait for.
	Pipelined []Choice `json:"pipelined_choices,omitempty"`
	// Filling and FillingPipelined hold those two for a kernel that fills the device.
	Filling          []Choice `json:"filling_choices,omitempty"`
	FillingPipelined []Choice `json:"filling_pipelined_choices,omitempty"`
	// Series is the id of the series whose plot shows the answer.
	Series string `json:"series"`
	// Pair is set where the figure is one case against another. A gate judges it.
	Pair    *Pair   `json:"-"`
	Display Display `json:"-"`
}

// Choice is the arm to use over a range of sizes or device counts.
type Choice struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Arm   string `json:"arm"`
	Label string `json:"label"`
	// Ties lists the arms that could not be told from it.
	Ties []string `json:"ties,omitempty"`
}

// say sets the parts of Text that follow the Reply, of which any may be empty.
func (a *Answer) say(advice, finding, condition string) {
	a.Advice, a.Finding, a.Condition = advice, finding, condition
	if advice == "" {
		a.Finding, a.Condition = sentences(finding, condition), ""
	}
}

func (a *Answer) whole() string { return sentences(a.Reply, a.Advice, a.Finding, a.Condition) }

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
