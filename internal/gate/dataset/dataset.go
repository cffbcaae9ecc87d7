// Package dataset brings results files and other tools' output to the one form
// that comparisons and histories work on: named series of observations, with
// the setup that they were measured on.
package dataset

import (
	"math"
	"strconv"
	"strings"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/stat"
)

// Set is the observations of one run. Its JSON form is part of a history entry,
// so a key that has been released never changes.
type Set struct {
	// Name is the file's name, for messages.
	Name string `json:"-"`
	// ID is a digest of the content, the same in every encoding.
	ID string `json:"-"`
	// Warnings name what could not be read, each with its file and line.
	Warnings []string `json:"-"`
	// Remedy says how to get more observations, where that is not by more
	// processes or more lines of text.
	Remedy string `json:"-"`
	// Unwatched says that other programs could have used the device unseen.
	Unwatched bool `json:"-"`
	// FromLog says that the input was text, so that the reasons in Skips are quotes as in Failure.
	FromLog bool `json:"-"`

	// Time is when the run began, or zero if the input does not say.
	Time   time.Time `json:"time,omitzero"`
	Target Target    `json:"target"`
	// Facts describe the rest of the setup.
	Facts Facts `json:"facts,omitempty"`
	// Disturbed is read through Disturbance.
	Disturbed string `json:"disturbed,omitempty"`
	// Rejected says that a gate judged the run, and it did not pass.
	Rejected bool `json:"rejected,omitempty"`
	// Independent says that each observation comes from a process of its own.
	Independent bool      `json:"independent,omitempty"`
	Failures    []Failure `json:"failures,omitempty"`
	// Findings names what trace found that gives wrong results, each as "ID" or "ID: symbol".
	Findings []string `json:"findings,omitempty"`
	Skips    []Skip   `json:"-"`
	Series   []Series `json:"series"`
}

// Series is the observations of one benchmark in one unit.
type Series struct {
	Pkg string `json:"pkg,omitempty"`
	// Name lacks the prefix "Benchmark" and keeps any GOMAXPROCS suffix.
	Name   string           `json:"name"`
	Unit   string           `json:"unit"`
	Better result.Direction `json:"better"`
	// Exact says that the unit is declared free of noise.
	Exact bool `json:"exact,omitempty"`
	Role  Role `json:"role,omitempty"`
	// Pairing is set for a paired answer.
	Pairing *Pairing `json:"pairing,omitempty"`
	// Spread is set where the one value is the centre of samples whose noise is known.
	Spread *Spread `json:"spread,omitempty"`
	// Machine is how much slower the machine was for this series than for the set's
	// controls, as a logarithm. Only a baseline has series from several runs.
	Machine float64 `json:"machine,omitempty"`
	// Values is never empty.
	Values []float64 `json:"values"`
	// Paces says for each value how slow the machine was, as result.Samples.Pace does, or is empty.
	Paces []float64 `json:"paces,omitempty"`
	// Repeats has the same benchmark from further runs, where a baseline or a second measurement has any.
	Repeats []Sample `json:"repeats,omitempty"`
	// Gains is set on a baseline's series that the latest passes beat, too briefly to replace it.
	Gains []Sample `json:"gains,omitempty"`
	// Processes numbers the process of each value, where that is known.
	Processes []int `json:"-"`
}

// Sample is one run's part of a Series, whose fields these are.
type Sample struct {
	Spread  *Spread   `json:"spread,omitempty"`
	Machine float64   `json:"machine,omitempty"`
	Values  []float64 `json:"values"`
	Paces   []float64 `json:"paces,omitempty"`
}

// Samples returns each run of the series, beginning with its own.
func (s *Series) Samples() []Sample {
	return append([]Sample{{s.Spread, s.Machine, s.Values, s.Paces}}, s.Repeats...)
}

// SetSamples replaces the runs of the series. There is at least one.
func (s *Series) SetSamples(samples []Sample) {
	first := samples[0]
	s.Spread, s.Machine, s.Values, s.Paces, s.Repeats = first.Spread, first.Machine, first.Values, first.Paces, samples[1:]
}

// StandardError returns that of the centre as a share of it, or nil if the samples are too few to tell.
func (s *Spread) StandardError() *float64 {
	if s == nil || s.Samples < stat.MinForInterval {
		return nil
	}
	return new(s.Relative / math.Sqrt(float64(s.Samples)))
}

// Spread is all that some tools keep of the samples behind a mean.
type Spread struct {
	// Relative is their standard deviation over the mean.
	Relative float64 `json:"relative"`
	Samples  int     `json:"samples"`
}

// Role marks a series that measures the harness or the machine.
type Role string

// The roles.
const (
	// Floor is the cost of timing nothing.
	Floor Role = "floor"
	// Control is fixed work on the host.
	Control Role = "control"
)

// Failure is a benchmark that failed, or with no Name a package or a whole run.
type Failure struct {
	Pkg   string `json:"pkg,omitempty"`
	Name  string `json:"name,omitempty"`
	Cause string `json:"cause"`
	// Quote is what a log said of it. A log may hold a secret, so only a terminal shows this.
	Quote string `json:"-"`
}

// Skip is a case that was not measured.
type Skip struct{ Name, Reason string }

// Floor returns the time of an empty call in ns, or 0 where the run lacks it.
func (s *Set) Floor() float64 {
	for _, series := range s.Series {
		if series.Role == Floor && series.Unit == result.TimeUnit {
			return max(stat.Median(series.Values), 0)
		}
	}
	return 0
}

// Disturbance says how other programs used the device, or is empty. The first
// histories kept that only as a fact.
func (s *Set) Disturbance() string {
	if s.Disturbed == "" && s.Facts[facts.OtherProcesses] != "" {
		return "the device was in use by other processes"
	}
	return s.Disturbed
}

// Key identifies a series across runs.
type Key struct{ Pkg, Name, Unit string }

// Keys returns the key of each series. A GOMAXPROCS suffix that every name has
// is left out, so that a runner with more cores continues the same series. So is
// the package of gpubench's own benchmarks, which only some formats carry.
func (s *Set) Keys() []Key {
	suffix := ""
	if procs := s.procs(); procs > 1 {
		suffix = "-" + strconv.Itoa(procs)
	}
	keys := make([]Key, len(s.Series))
	onePackage := true
	for i, series := range s.Series {
		keys[i] = Key{series.Pkg, strings.TrimSuffix(series.Name, suffix), series.Unit}
		onePackage = onePackage && series.Pkg == s.Series[0].Pkg
	}
	if onePackage && s.Target.Backend != "" {
		for i := range keys {
			keys[i].Pkg = ""
		}
	}
	return keys
}

// procs returns the GOMAXPROCS that every series shares, or 0.
func (s *Set) procs() int {
	shared := 0
	for i, series := range s.Series {
		_, procs := SplitProcs(series.Name)
		if i > 0 && procs != shared {
			return 0
		}
		shared = procs
	}
	return shared
}

// maxProcs is the largest number that is taken for a GOMAXPROCS suffix.
const maxProcs = 1000

// SplitProcs splits the GOMAXPROCS suffix from a name. Go writes none for one
// processor, so "dev-1" is a whole name and "dev-1-2" is "dev-1" on two.
func SplitProcs(name string) (base string, procs int) {
	if dash := strings.LastIndexByte(name, '-'); dash > 0 && dash < len(name)-1 && name[dash+1] > '0' {
		if n, err := strconv.Atoi(name[dash+1:]); err == nil && n > 1 && n <= maxProcs {
			return name[:dash], n
		}
	}
	return name, 1
}
