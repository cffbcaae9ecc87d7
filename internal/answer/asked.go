package answer

import (
	"fmt"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// askedAnswer answers a question that an experiment declared.
func askedAnswer(run *result.Run, q result.Question) []Answer {
	a := Answer{ID: q.ID, Question: fmt.Sprintf("Is %s slower than %s?", q.Arm, q.Against), Unit: "ns", Series: q.Series}
	all := contrasts(run, timed(run, q.Series), q.Arm, q.Against)
	if len(all) == 0 {
		return unanswered(run, a, q.Arm, q.Against)
	}
	c := Typical(all, func(c contrast) int { return c.base.X.Value })
	a.Question, a.Finding = fmt.Sprintf("Is %s slower than %s?", c.subject.Label, c.base.Label), c.sentence()
	a.setDifference(c)
	a.Reply = c.reply() + "."
	if c.verdict == stat.Inconclusive {
		a.Finding += " " + remedy(c.difference)
	}
	for _, other := range all {
		if other.base != c.base {
			a.Details = append(a.Details, other.sentence())
		}
	}
	return []Answer{a}
}

// sentence words the contrast after its place in its series, if it has one.
func (c contrast) sentence() string {
	place, x := c.base.Panel, c.base.X
	if x.InBytes {
		place += ", " + units.Size(x.Value)
	} else if x.Key != "" {
		place += fmt.Sprintf(", %s=%d", x.Key, x.Value)
	}
	if place == "" {
		return c.String() + "."
	}
	return fmt.Sprintf("At %s, %s.", strings.TrimPrefix(place, ", "), c)
}
