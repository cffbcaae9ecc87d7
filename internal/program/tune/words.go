package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/inspect"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// The terminal shows so many kernels of a variant, and the page all.
const maxKernelsShown = 6

func ratio(v float64) string { return fmt.Sprintf("%.3f×", v) }

func (e Effect) interval() string {
	if e.Low == nil {
		return "too few runs"
	}
	return fmt.Sprintf("%.3f to %.3f", *e.Low, *e.High)
}

func (e Effect) String() string { return ratio(e.Ratio) + " (" + e.interval() + ")" }

func (e Effect) ofTheTime() string { return ratio(e.Ratio) + " the time (" + e.interval() + ")" }

func keyword(space inspect.Space) string {
	if space == inspect.Constant {
		return "__constant__"
	}
	return "__device__"
}

func (r *Report) lede() string {
	return fmt.Sprintf("%s on %s: %s in %s, of a run of %s.", safe.Command(r.Command), cmp.Or(strings.Join(r.Devices, ", "), "the GPU"),
		units.Time(r.Original.DeviceNS), units.Count(len(r.Original.Kernels), "kernel"), units.Time(r.Original.WallNS))
}

// headline is the answer for the whole program.
func (r *Report) headline() string {
	var sentences []string
	saves := func(v Variant) string {
		return fmt.Sprintf("all kernels take %s, which saves %s a run.", v.Total.ofTheTime(), units.Time(max(0, 1-v.Total.Ratio)*r.Original.DeviceNS))
	}
	has := func(advice Advice) bool {
		return slices.ContainsFunc(r.Symbols, func(s Symbol) bool { return s.Advice == advice })
	}
	switch best := r.Variant(r.Recommended); {
	case len(best.Moves) > 1:
		sentences = append(sentences, "Move "+best.Name+" memory. Measured together, "+saves(best))
	case len(best.Moves) == 1:
		sentences = append(sentences, "Move "+best.Name+" memory: "+saves(best))
	case has(Undecided):
		sentences = append(sentences, "No move was shown to be both right and faster.")
	case has(Keep):
		sentences = append(sentences, "Keep every symbol where it is.")
	}
	own := slices.DeleteFunc(slices.Clone(r.Variants), func(v Variant) bool { return len(v.Moves) > 0 })
	switch i := slices.IndexFunc(own, func(v Variant) bool { return v.Status == Measured && gains(*v.Total, v.Kernels) }); {
	case len(own) == 0:
	case i < 0:
		sentences = append(sentences, "No variant of yours was shown to be both right and faster than the original.")
	case own[i].rank() < r.Variant(r.Recommended).rank():
		sentences = append(sentences, "The fastest build is your variant "+own[i].Name+": "+saves(own[i]))
	}
	return strings.Join(sentences, " ")
}

// warnings are what must be read before the answer is acted on.
func (r *Report) warnings() (warnings []string) {
	if r.Stopped != "" {
		warnings = append(warnings, "Stopped early: "+r.Stopped+". This is what was measured until then.")
	}
	if !r.Verified {
		warnings = append(warnings, r.Compared)
	}
	return append(warnings, r.Notes...)
}

// answer is the advice for symbols that share it.
type answer struct {
	Symbol
	Title   string
	several bool
}

func (r *Report) answers() []answer {
	var answers []answer
	var names [][]string
	for _, s := range r.Symbols {
		i := slices.IndexFunc(answers, func(a answer) bool {
			return a.Variant == s.Variant && a.Advice == s.Advice && a.Why == s.Why && a.To == s.To
		})
		if i < 0 {
			answers, names = append(answers, answer{Symbol: s}), append(names, []string{s.Name})
			continue
		}
		answers[i].Bytes += s.Bytes
		if answers[i].Reason != s.Reason {
			answers[i].Reason = ""
		}
		names[i] = append(names[i], s.Name)
	}
	for i, a := range answers {
		answers[i].several = len(names[i]) > 1
		answers[i].Title = fmt.Sprintf("%s (%s)", list(names[i], 12), strings.TrimSuffix(units.Size(a.Bytes)+", "+a.Place, ", "))
	}
	order := []Advice{Move, Keep, Undecided, Skipped}
	slices.SortStableFunc(answers, func(a, b answer) int { return slices.Index(order, a.Advice) - slices.Index(order, b.Advice) })
	return answers
}

func (a answer) action() string {
	it := "it "
	if a.several {
		it = "them "
	}
	switch {
	case a.Advice == Move:
		return "make " + it + keyword(a.To)
	case a.Advice != Keep:
		return string(a.Advice)
	case a.To == inspect.Global:
		return "keep " + it + keyword(inspect.Constant)
	}
	return "keep " + it + keyword(inspect.Global)
}

var tones = map[stat.Verdict]table.Tone{stat.Faster: table.Good, stat.Slower: table.Bad, stat.Inconclusive: table.Warn}

// ranking has each variant's effect on all kernels, and on each; if brief, only on the longest that change.
func (r *Report) ranking(brief bool) table.Table {
	t := table.Table{Columns: []table.Column{{Name: "variant"}, {Name: "kernel"},
		{Name: "before", Number: true, Role: table.Aside}, {Name: "after", Number: true, Role: table.Aside},
		{Name: "ratio", Number: true, Role: table.Main}, {Name: "95% interval", Number: true}, {Name: "verdict"},
		{Name: "runs", Number: true, Role: table.Minor}}}
	for _, v := range r.Variants {
		if v.Total == nil {
			none := table.Text("")
			t.Add(table.Text(v.Name), none, none, none, none, none, table.Cell{Text: string(v.Status), Tone: table.Bad}, none)
			continue
		}
		rows := slices.Clone(v.Kernels)
		if brief && len(rows) > 1 {
			rows = slices.DeleteFunc(rows, func(k KernelEffect) bool { return k.Verdict == stat.Same })
			rows = rows[:min(len(rows), maxKernelsShown)]
			t.Caption = "Kernels that stay the same, within 5%, are left to the page."
		}
		if len(v.Kernels) != 1 || v.Kernels[0].Ratio != v.Total.Ratio {
			rows = slices.Insert(rows, 0, KernelEffect{"all kernels", *v.Total, r.Original.DeviceNS, r.Original.DeviceNS * v.Total.Ratio})
		}
		for i, k := range rows {
			name := v.Name
			if brief && i > 0 {
				name = ""
			}
			verdict := table.Cell{Text: string(k.Verdict), Tone: tones[k.Verdict]}
			if v.Status == Unverified {
				verdict = table.Cell{Text: string(k.Verdict) + ", unverified", Tone: table.Warn}
			}
			t.Add(table.Text(name), table.Text(k.Kernel), table.Number(units.Time(k.BeforeNS), k.BeforeNS), table.Number(units.Time(k.AfterNS), k.AfterNS),
				table.Number(ratio(k.Ratio), k.Ratio), table.Text(k.interval()), verdict,
				table.Number(fmt.Sprint(v.Processes), float64(v.Processes)))
		}
	}
	return t.Compact()
}

// Patch returns the advised edits, or nothing.
func (r *Report) Patch() string { return r.Variant(r.Recommended).Patch }
