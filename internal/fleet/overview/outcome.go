package overview

import (
	"cmp"
	"fmt"
	"strings"

	"gpubench/internal/answer/standout"
	"gpubench/internal/render/document"
)

// Outcome is the verdict on a whole fleet, or on a comparison of two. An Alarm
// outranks Undecided, and only an outcome with neither has passed.
type Outcome struct {
	// Alarm names the nodes that stand out, regressed or failed.
	Alarm string
	// Undecided names the nodes that were not judged, and says how to get a verdict.
	Undecided string

	// unjudged is the part of Undecided that fits a title.
	unjudged string
}

// obstacle is what kept a node from being judged.
type obstacle struct {
	// state follows the names of the nodes, and remedy is whole sentences.
	state, remedy string
}

// The obstacles in one fleet.
var (
	stillPending = obstacle{"pending", "Run `gpubench fleet --out DIR`, which submits what is missing and waits for it."}
	tooFewAlike  = obstacle{"not compared", fmt.Sprintf("A model with fewer than %d GPUs gets no verdict from one fleet: "+
		"measure more of them, judge each against its own past with `gpubench compare OLD NEW`, "+
		"or leave those nodes out of a new --out folder or of the files for `gpubench report --fleet`.", standout.MinAlike)}
	nothingShared = obstacle{"without comparable figures", "Measure the nodes of one model again, with the same run flags and enough --processes for an interval."}
)

// The obstacles in a comparison.
var (
	missingBefore = obstacle{"without earlier results", "Give a node a baseline with `gpubench fleet --out OLD --nodes NAME`."}
	missingAfter  = obstacle{"without new results", "Measure a node, or wait for it, with `gpubench fleet --out NEW --nodes NAME`."}
	failedTwice   = obstacle{"failed both times", "Mend a node, and run `gpubench fleet` on both folders again."}
	unlikeBefore  = obstacle{"not comparable with the earlier results", "Both need the same GPUs, back end and run flags, and enough --processes for an interval: " +
		"move nodes/NAME out of the folder that differs, and run `gpubench fleet` on that folder again."}
)

// leaveOut is the remedy for any obstacle in a comparison.
const leaveOut = "To compare the rest without a node, delete its entry from jobs.json in each folder that has one."

// unjudged collects the nodes that were not judged, by their obstacle.
type unjudged struct {
	order []obstacle
	nodes map[obstacle][]string
}

func (u *unjudged) add(node string, o obstacle) {
	if u.nodes == nil {
		u.nodes = map[obstacle][]string{}
	}
	if u.nodes[o] == nil {
		u.order = append(u.order, o)
	}
	u.nodes[o] = append(u.nodes[o], node)
}

// outcome is that of a report on so many nodes. otherwise holds the remedies that suit any obstacle.
func (u *unjudged) outcome(alarm string, nodes int, otherwise ...string) Outcome {
	if nodes == 0 {
		const empty = "not checked: there are no nodes"
		return Outcome{Undecided: empty + ". Measure some with `gpubench fleet`.", unjudged: empty}
	}
	if len(u.order) == 0 {
		return Outcome{Alarm: alarm}
	}
	var clauses, remedies []string
	for _, o := range u.order {
		clauses = append(clauses, some(u.nodes[o])+" "+o.state)
		remedies = append(remedies, o.remedy)
	}
	brief := "not checked: " + strings.Join(clauses, "; ")
	return Outcome{Alarm: alarm, Undecided: brief + ". " + strings.Join(append(remedies, otherwise...), " "), unjudged: brief}
}

// Passed reports whether every node was judged, and none was found at fault.
func (o Outcome) Passed() bool { return o.Alarm == "" && o.Undecided == "" }

// headline words the outcome for a title, and a pass in the words given.
func (o Outcome) headline(pass string) string { return cmp.Or(o.Alarm, o.unjudged, pass) }

// advice is Undecided as a paragraph, or nothing.
func (o Outcome) advice() document.Block {
	var texts []string
	if o.Undecided != "" {
		texts = append(texts, strings.ToUpper(o.Undecided[:1])+o.Undecided[1:])
	}
	return document.Paragraphs(document.Plain, texts...)
}
