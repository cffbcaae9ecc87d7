package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadQuestionsAreNamed(t *testing.T) {
	prepare := func(*Env) (Trial, error) { return Trial{}, nil }
	for cause, ask := range map[string]func(*Plan){
		`no arm "c"`:      func(p *Plan) { p.Ask("id", "s", "a", "c") },
		`no arm "cycles"`: func(p *Plan) { p.Ask("id", "s", "cycles", "a") },
		"lower-case":      func(p *Plan) { p.Ask("My id", "s", "a", "b") },
		"of its own":      func(p *Plan) { p.Ask("id", "s", "a", "b"); p.Ask("id", "s", "b", "a") },
	} {
		_, _, err := Scope{}.Plan([]Experiment{{Name: "Mine", Plan: func(p *Plan) {
			for arm, metrics := range map[string][]Metric{"a": nil, "b": {{Unit: "device-ns/op"}}, "cycles": {{Unit: "cycles/op"}}} {
				p.Add(Case{Axes: []Axis{{"way", arm}}, Series: "s", Arm: arm, Metrics: metrics, Prepare: prepare})
			}
			ask(p)
		}}})
		assert.ErrorContains(t, err, cause)
	}
}

func TestAQuestionMayNameTheDefaultSeriesAndArms(t *testing.T) {
	_, abouts, err := Scope{}.Plan([]Experiment{{Name: "Mine", Plan: func(p *Plan) {
		for _, label := range []string{"a", "b"} {
			p.Add(Case{Axes: []Axis{{"way", label}}, Label: label, Script: &Script{}})
		}
		p.Ask("id", "Mine", "a", "b")
	}}})
	if assert.NoError(t, err) {
		assert.Len(t, abouts[0].Questions, 1)
	}
}
