package standout

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Describe words what stands out, as a clause about "it" and then sentences.
func (g *Group) Describe(f Finding) string {
	text := Tally(f.Gaps, g.Compared[f.GPU]) + ". " + Leading(f.Gaps, "against a typical")
	if len(f.Differences) == 0 {
		return text + " Nothing recorded of its set-up differs."
	}
	return text + " What differs: " + List(f.Differences, "against the usual") + "."
}

// Tally counts gaps, of which there is at least one: "it is worse in 3 of 122 figures".
func Tally(gaps []Gap, compared int) string {
	better := len(slices.DeleteFunc(slices.Clone(gaps), Gap.Worse))
	var sides []string
	if better < len(gaps) {
		sides = append(sides, fmt.Sprint("worse in ", len(gaps)-better))
	}
	if better > 0 {
		sides = append(sides, fmt.Sprint("better in ", better))
	}
	return "it is " + strings.Join(sides, " and ") + " of " + units.Count(compared, "figure")
}

// Leading gives the most telling of the gaps in a sentence, with the most telling
// bad one and the control, if those are others. against leads to the other figure.
func Leading(gaps []Gap, against string) string {
	shown := []Gap{gaps[0]}
	if i := slices.IndexFunc(gaps, Gap.harms); i > 0 {
		shown = append(shown, gaps[i])
	}
	if last := gaps[len(gaps)-1]; last.Control {
		last.Name = "the host's own loop (" + last.Name + ")"
		shown = append(shown, last)
	}
	var clauses []string
	for _, g := range shown {
		clauses = append(clauses, fmt.Sprintf("%s is %s, %s %s", safe.Clip(g.Name, 200), g.Format(g.Value), against, g.Format(g.Other)))
	}
	return strings.Join(clauses, "; ") + "."
}

// List words differences: "driver 575, against the usual 580; …".
func List(differences []Difference, against string) string {
	var clauses []string
	for _, d := range differences {
		clauses = append(clauses, fmt.Sprintf("%s %s, %s %s", d.What, safe.Clip(d.Own, 80), against, safe.Clip(d.Other, 80)))
	}
	return strings.Join(clauses, "; ")
}
