package bench

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gpubench/bench/result"
	"gpubench/cuda"
)

// Scope is everything that decides which cases there are. Each worker plans for
// itself from the same scope, so parent and worker can name a case by its index.
// A test of an experiment can use one to get its cases with no worker.
type Scope struct {
	API      cuda.API
	Devices  []cuda.Device
	Contexts int
	Sizes    []int
	Full     bool
	Only     string
	// NoDetail leaves out the cases that are marked Detail.
	NoDetail bool
}

// Planned is a declared case with its experiment and name.
type Planned struct {
	Case
	Experiment string
	Name       string
}

// Plan returns the cases of experiments that Only selects, and every case of always.
func (s Scope) Plan(experiments []Experiment, always ...Experiment) ([]Planned, []result.Experiment, error) {
	only, err := regexp.Compile(s.Only)
	if err != nil {
		return nil, nil, err
	}
	var cases []Planned
	var abouts []result.Experiment
	names, matched := map[string]bool{}, false
	for i, experiment := range slices.Concat(experiments, always) {
		p := Plan{API: s.API, Devices: s.Devices, Contexts: s.Contexts, Full: s.Full, sizes: s.Sizes, about: result.Experiment{Name: experiment.Name}}
		experiment.Plan(&p)
		if err := p.checkQuestions(); err != nil {
			return nil, nil, err
		}
		before := len(cases)
		for _, c := range p.cases {
			c.Skip = cmp.Or(c.Skip, s.API.Require(c.Calls...))
			c.Series = cmp.Or(c.Series, experiment.Name)
			name := c.name(experiment.Name)
			if err := c.check(name, names[name]); err != nil {
				return nil, nil, fmt.Errorf("case %q: %w", name, err)
			}
			names[name] = true
			selected := only.MatchString(name) && (!c.Detail || !s.NoDetail)
			matched = matched || selected
			if selected || i >= len(experiments) {
				cases = append(cases, Planned{Case: c, Experiment: experiment.Name, Name: name})
			}
		}
		if len(cases) > before {
			abouts = append(abouts, p.about)
		}
	}
	if !matched {
		return nil, nil, fmt.Errorf("--only %q matches no case: `gpubench list` prints their names", s.Only)
	}
	return cases, abouts, result.CheckQuestions(abouts)
}

// checkQuestions finds an arm that no answer could compare.
func (p *Plan) checkQuestions() error {
	for _, q := range p.about.Questions {
		for _, arm := range []string{q.Arm, q.Against} {
			if !slices.ContainsFunc(p.cases, func(c Case) bool {
				return cmp.Or(c.Series, p.about.Name) == q.Series && cmp.Or(c.Arm, c.Label) == arm &&
					(len(c.Metrics) == 0 || strings.HasSuffix(c.Metrics[0].Unit, result.TimeUnit))
			}) {
				return fmt.Errorf("question %q: series %q has no arm %q that measures %s", q.ID, q.Series, arm, result.TimeUnit)
			}
		}
	}
	return nil
}

// goSuffix is an ending that Go's tools would read as GOMAXPROCS.
var goSuffix = regexp.MustCompile(`-\d+$`)

// check finds the mistakes that a declaration can hold.
func (c *Case) check(name string, taken bool) error {
	switch {
	case taken:
		return errors.New("another case has the same name")
	case name == "" || !unicode.IsUpper([]rune(name)[0]):
		return errors.New("an experiment's name starts with a capital letter")
	case strings.ContainsFunc(name, unicode.IsSpace) || goSuffix.MatchString(name):
		return errors.New("a name holds no space and does not end in -digits")
	case c.Skip == nil && (c.Prepare == nil) == (c.Script == nil):
		return errors.New("it needs either Prepare or Script")
	}
	for _, m := range c.Metrics {
		if m.Unit == "" || strings.ContainsFunc(m.Unit, unicode.IsSpace) {
			return fmt.Errorf("the unit %q is empty or holds a space", m.Unit)
		}
	}
	return nil
}

// measures returns what the case measures.
func (c *Planned) measures() []Metric {
	if len(c.Metrics) == 0 {
		return []Metric{{Unit: result.TimeUnit, Better: result.Lower}}
	}
	return c.Metrics
}
