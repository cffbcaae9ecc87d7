package result

import (
	"errors"
	"fmt"
	"math"
	"regexp"

	"gpubench/internal/backend/origin"
	"gpubench/internal/text/textfile"
)

// Limits on a results file, far above any real run.
const (
	maxCases     = 100_000
	maxMetrics   = 100
	maxQuestions = 100
	maxProcesses = 100_000
	maxNameBytes = 4096
	maxBytes     = 1 << 50
	// A sample is 0 or has a magnitude between these, so that squares and ratios stay finite.
	minSample, maxSample = 1e-30, 1e30
)

func checkRun(r *Run) error {
	switch {
	case r.Environment.Backend == "":
		return errors.New("environment.backend: is missing")
	case r.Environment.Backend == origin.Emu && !r.Emulated:
		return errors.New(`emulated: must be true, since the back end is "emu"`)
	case r.Processes < 0 || r.Processes > maxProcesses:
		return fmt.Errorf("processes: %d is not between 0 and %d", r.Processes, maxProcesses)
	case r.Seconds < 0 || r.Seconds > 1e9:
		return fmt.Errorf("seconds: %g is not the length of a run", r.Seconds)
	case len(r.Cases) > maxCases:
		return fmt.Errorf("cases: %d are more than the limit of %d", len(r.Cases), maxCases)
	}
	first := make(map[string]int, len(r.Cases))
	for i := range r.Cases {
		c := &r.Cases[i]
		err := checkCase(c)
		if j, seen := first[c.Name]; seen {
			err = fmt.Errorf("name: is also that of cases[%d]", j)
		}
		if err != nil {
			return fmt.Errorf("case %s: cases[%d].%w", textfile.Excerpt(c.Name), i, err)
		}
		first[c.Name] = i
	}
	return CheckQuestions(r.Experiments)
}

var questionID = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// CheckQuestions returns an error unless a results file can hold the experiments' questions.
func CheckQuestions(experiments []Experiment) error {
	asked := map[string]bool{}
	for _, e := range experiments {
		for _, q := range e.Questions {
			if !questionID.MatchString(q.ID) || asked[q.ID] {
				return fmt.Errorf("question %s: needs an id of its own, of up to 64 lower-case letters, digits and hyphens", textfile.Excerpt(q.ID))
			}
			asked[q.ID] = true
			if len(asked) > maxQuestions {
				return fmt.Errorf("questions: more than the limit of %d", maxQuestions)
			}
		}
	}
	return nil
}

func checkCase(c *Case) error {
	switch {
	case c.Name == "" || len(c.Name) > maxNameBytes:
		return fmt.Errorf("name: must have 1 to %d bytes", maxNameBytes)
	case c.Status != OK && c.Status != Skipped && c.Status != Failed:
		return fmt.Errorf("status: %s is not ok, skipped or failed", textfile.Excerpt(string(c.Status)))
	case c.Status == Failed && c.Failure == nil:
		return errors.New("failure: is missing from a failed case")
	case c.Bytes < 0 || int64(c.Bytes) > maxBytes:
		return fmt.Errorf("bytes: %d is not a size", c.Bytes)
	case c.X.Value < 0 || int64(c.X.Value) > maxBytes:
		return fmt.Errorf("x.value: %d is not a size or a count", c.X.Value)
	case len(c.Metrics) > maxMetrics:
		return fmt.Errorf("metrics: %d are more than the limit of %d", len(c.Metrics), maxMetrics)
	}
	for i := range c.Metrics {
		m := &c.Metrics[i]
		err := checkMetric(m)
		if c.Metric(m.Unit) != m {
			err = fmt.Errorf("unit: the case has %s twice", textfile.Excerpt(m.Unit))
		}
		if err != nil {
			return fmt.Errorf("metrics[%d].%w", i, err)
		}
	}
	return nil
}

func checkMetric(m *Metric) error {
	if m.Unit == "" || len(m.Unit) > maxNameBytes {
		return fmt.Errorf("unit: must have 1 to %d bytes", maxNameBytes)
	}
	if m.Better != Lower && m.Better != Higher && m.Better != Neutral {
		return fmt.Errorf("better: %s is not lower, higher or neutral", textfile.Excerpt(string(m.Better)))
	}
	seen := make(map[int]bool, len(m.Processes))
	for i, p := range m.Processes {
		err := checkSamples(p)
		if seen[p.Process] {
			err = fmt.Errorf("process: the metric has process %d twice", p.Process)
		}
		if err != nil {
			return fmt.Errorf("processes[%d].%w", i, err)
		}
		seen[p.Process] = true
	}
	return nil
}

func checkSamples(p Samples) error {
	if p.Process < 0 || p.Process >= maxProcesses {
		return fmt.Errorf("process: %d is not between 0 and %d", p.Process, maxProcesses-1)
	}
	if p.Throttled < 0 {
		return fmt.Errorf("throttled: %d is not a count", p.Throttled)
	}
	if err := checkValues("warmup", p.Warmup); err != nil {
		return err
	}
	return checkValues("steady", p.Steady)
}

func checkValues(key string, samples []float64) error {
	for i, v := range samples {
		if size := math.Abs(v); size > maxSample || size != 0 && size < minSample {
			return fmt.Errorf("%s[%d]: %g is outside the range of a sample, %g to %g", key, i, v, minSample, maxSample)
		}
	}
	return nil
}
