package overview

import (
	"cmp"
	"fmt"
	"strings"

	"gpubench/internal/answer/standout"
	"gpubench/internal/render/document"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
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
	// state follows the names of the nodes in brackets, and remedy is whole sentences.
	state, remedy string
}

// enoughProcesses is what a measurement needs to have a confidence interval.
var enoughProcesses = fmt.Sprint("--processes of at least ", stat.MinForInterval)

// The obstacles in one fleet.
var (
	stillPending  = obstacle{"pending", "Run `gpubench fleet` with the same --out folder, which submits what is missing and waits for it."}
	tooFewOfModel = obstacle{"too few GPUs of the same model", fmt.Sprintf("Finding a GPU that stands out takes at least %d of one model. "+
		"Measure more of them, or compare each with its own earlier results by `gpubench compare OLD NEW`. "+
		"To judge only the rest, leave those nodes out of a new --out folder or of the files for `gpubench report --fleet`.", standout.MinAlike)}
	nothingShared = obstacle{"no comparable measurements", "Measure the nodes of one model again, with the same run flags and " + enoughProcesses + "."}
)

// The obstacles in a comparison.
var (
	missingBefore = obstacle{"no earlier results", "Measure such a node for the older folder, which on Slurm is `gpubench fleet --out OLD --nodes NAME`."}
	missingAfter  = obstacle{"no new results", "Measure such a node for the newer folder. On Slurm, `gpubench fleet --out NEW --nodes NAME` does that, or waits for its job."}
	failedTwice   = obstacle{"failed both times", "Repair such a node, and run `gpubench fleet` on both folders again."}
	setupChanged  = obstacle{"not comparable with the earlier results", "Both need the same GPUs, back end and run flags, and " + enoughProcesses + ": " +
		"move nodes/NAME out of the folder that differs, and run `gpubench fleet` on that folder again."}
)

// leaveOut is the remedy for any obstacle in a comparison.
const leaveOut = "To compare the rest without a node, delete its entry from each jobs.json, or if you gathered the results yourself, move its folders away."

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
		clauses = append(clauses, someNames(u.nodes[o])+" ("+o.state+")")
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
		texts = append(texts, prose.Capital(o.Undecided))
	}
	return document.Paragraphs(document.Plain, texts...)
}
