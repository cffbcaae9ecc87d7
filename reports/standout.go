package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// What it takes to stand out.
const (
	// fewestAlike is the fewest runs among which one can be called the odd one.
	fewestAlike = 3
	// leastGap is the least factor between a run's interval and the typical one.
	leastGap = 1.10
	// leastDeviations is the least distance from the typical run, in MADs among the runs.
	leastDeviations = 6
	// A run is named for this many cases, or for this share of those compared:
	// one case among hundreds can stand out by chance.
	fewestCases = 3
	leastShare  = 0.25
)

// standout is a run that differs from its like.
type standout struct {
	Run  int    `json:"run"`
	Name string `json:"name"`
	Host string `json:"host,omitempty"`
	// Cases names the cases in which it does.
	Cases []string `json:"cases"`
	Text  string   `json:"text"`
}

// alike groups the runs by device model and back end.
func (r *report) alike() [][]*source {
	var found groups[[3]string, []*source]
	for _, run := range r.runs {
		group := found.at([3]string{run.DeviceName(), run.Environment.Backend, run.Kind()})
		*group = append(*group, run)
	}
	var all [][]*source
	for _, group := range found.all() {
		if len(*group) >= fewestAlike {
			all = append(all, *group)
		}
	}
	return all
}

// oddCase is a case in which one run differs from the typical one.
type oddCase struct {
	*entry
	value, typical float64
}

func (o oddCase) ratio() float64 { return o.value / o.typical }

// findStandouts fills in r.standouts, and marks their measurements.
func (r *report) findStandouts() {
	for _, group := range r.alike() {
		odd, compared := map[*source][]oddCase{}, map[*source]int{}
		for _, e := range r.entries {
			peers := slices.DeleteFunc(slices.Clone(group), func(run *source) bool { return !e.comparable(run) })
			if len(peers) < fewestAlike {
				continue
			}
			r.compared = true
			typical, spread := e.typical(peers)
			for _, run := range peers {
				compared[run]++
				if own := e.byRun[run.index].main().Estimate; apart(own, typical, spread, e.floor(run)) {
					odd[run] = append(odd[run], oddCase{e, own.Value, typical.Value})
				}
			}
		}
		failed := failedAlone(group)
		for _, run := range group {
			if n := len(odd[run]); n < fewestCases && float64(n) < leastShare*float64(compared[run]) {
				odd[run] = nil
			}
			if len(odd[run])+len(failed[run]) > 0 {
				run.standsOut = true
				r.standouts = append(r.standouts, newStandout(run, len(group), compared[run], odd[run], failed[run]))
			}
		}
	}
}

func (e *entry) comparable(run *source) bool {
	m := e.byRun[run.index]
	return m.Case != nil && m.Metrics[0].Better != result.Neutral && m.Arm != catalog.ArmFloor &&
		m.main().Bounded() && m.main().Low > 0
}

// floor is the difference that the harness cannot resolve.
func (e *entry) floor(run *source) float64 {
	if e.Metrics[0].Unit == result.TimeUnit {
		return run.floor
	}
	return 0
}

// typical returns the median of the peers' estimates, and the MAD of their logarithms.
func (e *entry) typical(peers []*source) (typical stat.Estimate, spread float64) {
	var values, lows, highs, logs []float64
	for _, run := range peers {
		s := e.byRun[run.index].main()
		values, lows, highs = append(values, s.Value), append(lows, s.Low), append(highs, s.High)
		logs = append(logs, math.Log(s.Value))
	}
	return stat.Estimate{Value: stat.Median(values), Low: stat.Median(lows), High: stat.Median(highs)}, stat.MAD(logs)
}

func apart(own, typical stat.Estimate, spread, floor float64) bool {
	return (own.Low > leastGap*typical.High || own.High*leastGap < typical.Low) &&
		math.Abs(math.Log(own.Value/typical.Value)) > leastDeviations*spread &&
		math.Abs(own.Value-typical.Value) > floor
}

// failedAlone names, for each run, the cases that it failed and that most of the group measured.
func failedAlone(group []*source) map[*source][]string {
	measuredBy := map[string]int{}
	for _, run := range group {
		for i := range run.Cases {
			measuredBy[run.Cases[i].Name] += oneIf(run.summaries[i] != nil)
		}
	}
	failed := map[*source][]string{}
	for _, run := range group {
		for i := range run.Cases {
			if c := &run.Cases[i]; c.Status == result.Failed && 2*measuredBy[c.Name] > len(group) {
				failed[run] = append(failed[run], c.Name)
			}
		}
	}
	return failed
}

func newStandout(run *source, alike, compared int, odd []oddCase, failed []string) standout {
	s := standout{Run: run.index + 1, Name: run.name, Host: run.Environment.Host, Cases: failed}
	worse := 0
	for _, o := range odd {
		o.byRun[run.index].standsOut = true
		s.Cases = append(s.Cases, o.byRun[run.index].Name)
		worse += oneIf(o.ratio() > 1 == (o.Metrics[0].Better == result.Lower))
	}
	text := fmt.Sprintf("%s stands out among %d runs on %s: ", run.label(), alike, safe.Clip(run.DeviceName(), 80)) + join(", and ",
		ifKnown(len(failed), "it failed "+units.Count(len(failed), "case")+" that most passed"),
		ifKnown(worse, fmt.Sprintf("it is worse in %d of %s", worse, units.Count(compared, "case"))),
		ifKnown(len(odd)-worse, fmt.Sprintf("it is better in %d of %s", len(odd)-worse, units.Count(compared, "case")))) + "."
	if len(odd) > 0 {
		most := slices.MaxFunc(odd, func(a, b oddCase) int {
			return cmp.Compare(math.Abs(math.Log(a.ratio())), math.Abs(math.Log(b.ratio())))
		})
		format := quantityOf(most.Metrics[0].Unit).format
		text += fmt.Sprintf(" The widest gap is %s in %s: %s against a typical %s.",
			times(most.ratio()), most.byRun[run.index].Name, format(most.value), format(most.typical))
	}
	s.Text = safe.Clip("R"+text[1:], longestText)
	return s
}

// standoutNotes names the runs that stand out, or says why none is named.
func (r *report) standoutNotes() []string {
	var notes []string
	for _, s := range r.standouts {
		notes = append(notes, s.Text)
	}
	switch {
	case len(notes) > 0 || !r.several():
		return notes
	case !r.compared:
		return []string{fmt.Sprintf("No run is checked against its like: that takes %d runs with intervals, on one device model and back end. "+
			"To judge one run against another, use gpubench compare.", fewestAlike)}
	}
	return []string{"No run stands out from its like."}
}
