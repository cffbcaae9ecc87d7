package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// settling is how the first copies of a fresh process compare with its later ones.
type settling struct {
	copies *result.Case
	// slow counts the copies before the edge, and is 0 where there is none.
	slow int
	// extra is what each of those takes longer than a later one, which takes steady.
	extra  stat.Estimate
	steady float64
}

// settlingOf reports false where the series' program did not time its copies one by one.
func settlingOf(run *result.Run, series string) (settling, bool) {
	c := armOf(timed(run, series), catalog.ArmSettling)
	if c == nil {
		return settling{}, false
	}
	var curve []float64
	for _, samples := range summary.InOrder(&c.Metrics[0]) {
		curve = append(curve, stat.Median(samples))
	}
	s := settling{copies: c, slow: stat.SlowStart(curve)}
	early, late := summary.PerProcess{}, summary.PerProcess{}
	for _, p := range c.Metrics[0].Processes {
		if samples := slices.Concat(p.Warmup, p.Steady); s.slow > 0 && s.slow < len(samples) {
			early[p.Process], late[p.Process] = stat.Median(samples[:s.slow]), stat.Median(samples[s.slow:])
		}
	}
	extra, verdict := judgeDifference(run, early, late)
	if verdict != stat.Slower {
		return settling{copies: c}, true
	}
	s.extra, s.steady = extra, late.Estimate().Value
	return s, true
}

// edge words the bytes that pass before the copies settle.
func (s settling) edge() string { return units.RoughSize(float64(s.slow * catalog.SettlingBytes)) }

// clause continues the reply on the first call.
func (s settling) clause() string {
	if s.slow == 0 {
		return ""
	}
	return fmt.Sprintf(" The next %d copies of %s are also %s slower than later ones.",
		s.slow, units.Size(catalog.SettlingBytes), units.Percent(s.extra.Value/s.steady))
}

func (s settling) sentence() string {
	if s.slow == 0 {
		return fmt.Sprintf("For %s, the first calls were not shown to be slower than later ones.", s.copies.Label)
	}
	return fmt.Sprintf("For %s, each of the first %d calls, which copy %s in all, takes %s longer than a later call (%s).",
		s.copies.Label, s.slow, s.edge(), figure(s.extra, units.Time), units.Time(s.steady))
}

// settlingPicture shows the time of each copy by both calls, to well past the edge.
func settlingPicture(run *result.Run) Picture {
	const minCalls = 128
	p := Picture{
		Title:  "The time of each copy in a fresh process",
		Suffix: "settling",
		Shows:  CallByCall,
		Curves: []Curve{{Series: catalog.SeriesSymbolFirst, Arm: catalog.ArmSettling}, {Series: catalog.SeriesMemcpyFirst, Arm: catalog.ArmSettling}},
		XLabel: "copies so far",
		Calls:  minCalls,
		Scale:  FromZero,
		Bare:   true,
	}
	if s, _ := settlingOf(run, catalog.SeriesSymbolFirst); s.slow > 0 {
		p.Calls, p.Marks = max(minCalls, 2*s.slow), []Mark{{float64(s.slow), s.edge()}}
	}
	return p
}
