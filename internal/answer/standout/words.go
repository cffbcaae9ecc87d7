package standout

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/answer/naming"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Describe words what stands out, as a clause about "it" and then sentences.
func (g *Group) Describe(f Finding) string {
	text := Tally(f.Gaps, g.Compared[f.GPU]) + ". " + Leading(f.Gaps, "against a typical")
	if len(f.Differences) == 0 {
		return text + " Its recorded set-up is the same as that of the other GPUs."
	}
	return text + " Its set-up differs: " + List(f.Differences, "most common") + "."
}

// Tally counts gaps, of which there is at least one: "it is worse in 3 of 122 measurements".
func Tally(gaps []Gap, compared int) string {
	better := len(slices.DeleteFunc(slices.Clone(gaps), Gap.Worse))
	var sides []string
	if better < len(gaps) {
		sides = append(sides, fmt.Sprint("worse in ", len(gaps)-better))
	}
	if better > 0 {
		sides = append(sides, fmt.Sprint("better in ", better))
	}
	return "it is " + strings.Join(sides, " and ") + " of " + units.Count(compared, "measurement")
}

// Leading gives the most significant of the gaps in a sentence, with the most significant
// bad one and the control, if those are others. against leads to the other measurement.
func Leading(gaps []Gap, against string) string {
	shown := []Gap{gaps[0]}
	if i := slices.IndexFunc(gaps, Gap.harms); i > 0 {
		shown = append(shown, gaps[i])
	}
	if last := gaps[len(gaps)-1]; last.Control {
		shown = append(shown, last)
	}
	var clauses []string
	for i, g := range shown {
		subject, meaning := safe.Clip(g.Name, 200), g.meaning()
		if i == 0 {
			meaning = prose.Capital(meaning)
		}
		if meaning != "" {
			subject = meaning + " (" + subject + ")"
		}
		clauses = append(clauses, fmt.Sprintf("%s is %s, %s %s", subject, g.Format(g.Value), against, g.Format(g.Other)))
	}
	return strings.Join(clauses, "; ") + "."
}

// meaning says what the measure is, or is empty where its name says so.
func (m Measure) meaning() string {
	if m.Control {
		return "the time of fixed work on the host"
	}
	return naming.Meaning(m.Name)
}

// List words differences: "driver 575 (before: 580); …", where other is "before".
func List(differences []Difference, other string) string {
	var clauses []string
	for _, d := range differences {
		clauses = append(clauses, fmt.Sprintf("%s %s (%s: %s)", d.What, safe.Clip(d.Own, 80), other, safe.Clip(d.Other, 80)))
	}
	return strings.Join(clauses, "; ")
}
