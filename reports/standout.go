package reports

import (
	"fmt"

	"gpubench/bench/result"
	odd "gpubench/internal/answer/standout"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// standout is a run that differs from others on the same model of GPU.
type standout struct {
	Run  int    `json:"run"`
	Name string `json:"name"`
	Host string `json:"host,omitempty"`
	// Cases names the cases in which it does, and the answers, as "Answer/ID".
	Cases []string `json:"cases"`
	Text  string   `json:"text"`
}

// findStandouts fills in r.standouts, and marks their measurements.
func (r *report) findStandouts() {
	if len(r.runs) < odd.MinAlike {
		return
	}
	profiles := make([]*odd.Profile, len(r.runs))
	sources := map[*odd.Profile]*source{}
	hasFurtherGPUs := map[string]bool{}
	for i, run := range r.runs {
		profiles[i] = odd.NewProfile(run.Run)
		sources[profiles[i]] = run
		if profiles[i].Ordinal > 0 {
			hasFurtherGPUs[profiles[i].Node] = true
		}
	}
	for _, group := range odd.Judge(profiles) {
		if len(group.GPUs) < odd.MinAlike {
			continue
		}
		r.compared = r.compared || len(group.Compared) > 0
		var runs []*source
		for _, p := range group.GPUs {
			runs = append(runs, sources[p])
		}
		failed := failedAlone(runs)
		for i, p := range group.GPUs {
			run, label := runs[i], runs[i].label()
			if hasFurtherGPUs[p.Node] {
				label += fmt.Sprintf(", on GPU %d,", p.Ordinal)
			}
			if finding := group.Finding(p); finding != nil || len(failed[run]) > 0 {
				r.addStandout(run, label, group, finding, failed[run])
			}
		}
	}
}

// failedAlone names, for each run, the cases that it failed and that most of the group measured.
func failedAlone(group []*source) map[*source][]string {
	measuredBy := map[string]int{}
	for _, run := range group {
		for i := range run.Cases {
			if run.summaries[i] != nil {
				measuredBy[run.Cases[i].Name]++
			}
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

func (r *report) addStandout(run *source, label string, group *odd.Group, finding *odd.Finding, failed []string) {
	s := standout{Run: run.index + 1, Name: run.name, Host: run.Environment.Host, Cases: failed}
	account, apart := "", map[string]bool{}
	if finding != nil {
		account = group.Describe(*finding)
		for _, gap := range finding.Gaps {
			s.Cases = append(s.Cases, gap.Name)
			apart[gap.Name] = true
		}
	}
	if len(failed) > 0 {
		account = prose.Join(", and ", "it failed "+units.Count(len(failed), "case")+" that most runs passed", account)
		if finding == nil {
			account += "."
		}
	}
	for _, e := range r.entries {
		if m := &e.byRun[run.index]; m.Case != nil {
			m.standsOut = apart[m.Name]
		}
	}
	s.Text = safe.Clip(fmt.Sprintf("%s stands out among %d runs on %s: %s", label, len(group.GPUs), safe.Clip(run.DeviceName(), 80), account), maxText)
	run.standsOut = true
	r.standouts = append(r.standouts, s)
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
		return []string{fmt.Sprintf("No run was checked for standing out: that takes %d runs with confidence intervals, on GPUs of the same model and with one back end. "+
			"To judge one run against another, use gpubench compare.", odd.MinAlike)}
	}
	return []string{"No run stands out from the other GPUs of the same model."}
}
