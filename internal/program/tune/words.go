package tune

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/program/inspect"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// The terminal shows so many kernels of a variant, and the page all.
const maxKernelsShown = 6

// speedUp is the time before the change ÷ the time after it, which is how a reader sees an Effect.
func (e Effect) speedUp() Effect {
	e.Ratio = 1 / e.Ratio
	if e.Low != nil {
		e.Low, e.High = new(1 / *e.High), new(1 / *e.Low)
	}
	return e
}

func (e Effect) interval() string {
	if e.Low == nil {
		return "too few runs"
	}
	return units.Number(*e.Low) + " to " + units.Number(*e.High)
}

// String words the effect as its verdict has it.
func (e Effect) String() string {
	switch {
	case e.Verdict == stat.Same && units.Number(e.Ratio) != "1":
		return units.Speed(e.Ratio) + ", which is within 5% of the original and counts as the same"
	case e.Verdict == stat.Inconclusive && e.Low != nil:
		return "not clearly faster or slower, with a speed-up of " + e.speedUp().interval()
	}
	return e.speed()
}

// speed words the effect with a factor of at least 1: "4.3 times faster (95% interval 4.2 to 4.4)".
func (e Effect) speed() string {
	factor := e
	if e.Ratio < 1 {
		factor = e.speedUp()
	}
	switch {
	case e.Low == nil:
		return units.Speed(e.Ratio) + " (too few runs for an interval)"
	case units.Number(*factor.Low) == units.Number(*factor.High):
		return units.Speed(e.Ratio)
	}
	return units.Speed(e.Ratio) + " (95% interval " + factor.interval() + ")"
}

func keyword(space inspect.Space) string {
	if space == inspect.Constant {
		return "__constant__"
	}
	return "__device__"
}

func (r *Report) lede() string {
	text := fmt.Sprintf("%s on %s spends %s in %s", safe.Command(r.Command), cmp.Or(strings.Join(r.Devices, ", "), "the GPU"),
		units.Time(r.Original.DeviceNS), units.Count(len(r.Original.Kernels), "kernel"))
	if r.Original.ProgramNS > 0 {
		return fmt.Sprintf("%s. A run takes %s, of which %s come after CUDA's start-up.", text, units.Time(r.Original.WallNS), units.Time(r.Original.ProgramNS))
	}
	return fmt.Sprintf("%s, of a run of %s.", text, units.Time(r.Original.WallNS))
}

// gain words what a variant does to the kernels' time.
func (r *Report) gain(v Variant) string {
	return fmt.Sprintf("the kernels are %s, and go from %s to %s per run.",
		v.Total.speed(), units.Time(r.Original.DeviceNS), units.Time(v.Total.Ratio*r.Original.DeviceNS))
}

// programGain words what a variant does to the whole program's time, or is empty.
func (r *Report) programGain(v Variant) string {
	switch {
	case v.Program == nil:
		return ""
	case v.Program.Verdict == stat.Faster || v.Program.Verdict == stat.Slower:
		return fmt.Sprintf("Leaving out CUDA's start-up, the whole program is %s.", v.Program)
	}
	return fmt.Sprintf("The whole program shows no measurable change. Leaving out CUDA's start-up, the kernels are %s of its time.",
		units.Percent(r.Original.DeviceNS/r.Original.ProgramNS))
}

// headline is the answer for the whole program.
func (r *Report) headline() string {
	var sentences, actions []string
	for _, s := range r.Symbols {
		if s.Advice == Move || s.Advice == Change {
			actions = append(actions, fmt.Sprintf(recipeOf(s.To).action, s.Name))
		}
	}
	has := func(advice Advice) bool {
		return slices.ContainsFunc(r.Symbols, func(s Symbol) bool { return s.Advice == advice })
	}
	switch best := r.Variant(r.Recommended); {
	case len(actions) > 1:
		sentences = append(sentences, prose.Capital(prose.Some(actions, 4))+". Measured together, "+r.gain(best))
	case len(actions) == 1:
		sentences = append(sentences, prose.Capital(actions[0])+": "+r.gain(best))
	case r.Suggested != "":
		sentences = append(sentences, "Only a compile-time table is faster, and it is right only if no input changes its values.")
	case has(Undecided):
		sentences = append(sentences, "No edit was shown to be both right and faster.")
	case has(Keep) || has(NoGain):
		sentences = append(sentences, "No edit gains enough to be advised.")
	case has(NotExercised):
		sentences = append(sentences, "This run launches no kernel that reads the symbols, so nothing was tried.")
	}
	own := slices.DeleteFunc(slices.Clone(r.Variants), func(v Variant) bool { return len(v.Moves) > 0 })
	switch i := slices.IndexFunc(own, func(v Variant) bool { return v.Status == Measured && gains(*v.Total, v.Kernels) }); {
	case len(own) == 0:
	case i < 0:
		sentences = append(sentences, "No variant of yours was shown to be both right and faster than the original.")
	case own[i].rank() < r.Variant(r.Recommended).rank():
		sentences = append(sentences, "The fastest build is your variant "+own[i].Name+": "+r.gain(own[i]))
	}
	return cmp.Or(strings.Join(sentences, " "), "No edit applies.")
}

// suggestion words the edit that suits only some input, or is empty.
func (r *Report) suggestion() string {
	if r.Suggested == "" {
		return ""
	}
	v := r.Variant(r.Suggested)
	return fmt.Sprintf("%s had the same values in every run. If no input can change them, give it those values at compile time: %s "+
		"That patch holds your program's data, so it is not among the saved files, and the terminal says where it is.", v.Moves[0], r.gain(v))
}

// PatchCommand returns the command that applies a patch file, in the folder from which tune ran.
func (r *Report) PatchCommand(file string) string {
	words := []string{"patch", "-p1"}
	if r.PatchDir != "." {
		words = append(words, "-d", r.PatchDir)
	}
	return safe.Command(words) + " < " + safe.Command([]string{file})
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
			return a.Variant == s.Variant && a.Advice == s.Advice && a.Why == s.Why && a.Space == s.Space && slices.Equal(a.Declined, s.Declined)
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
		about := a.Place
		if a.Bytes > 0 {
			about = strings.TrimSuffix(units.Size(a.Bytes)+", "+a.Place, ", ")
		}
		answers[i].Title = fmt.Sprintf("%s (%s)", prose.Some(names[i], 12), about)
	}
	order := []Advice{Move, Change, Suggest, Keep, Undecided, NoGain, NotExercised, Skipped}
	slices.SortStableFunc(answers, func(a, b answer) int { return slices.Index(order, a.Advice) - slices.Index(order, b.Advice) })
	return answers
}

func (a answer) action() string {
	it := "it"
	if a.several {
		it = "them"
	}
	switch {
	case a.Advice == Move || a.Advice == Change:
		return fmt.Sprintf(recipeOf(a.To).action, it)
	case a.Advice == Keep && a.Space != "":
		return "keep " + it + " " + keyword(a.Space)
	case a.Advice == NoGain:
		return "no gain expected"
	}
	return strings.ReplaceAll(string(a.Advice), "-", " ")
}

var tones = map[stat.Verdict]table.Tone{stat.Faster: table.Good, stat.Slower: table.Bad, stat.Inconclusive: table.Warn}

// ranking has each variant's effect on all kernels, and on each; if brief, only on the longest that change.
func (r *Report) ranking(brief bool) table.Table {
	t := table.Table{Columns: []table.Column{{Name: "variant"}, {Name: "kernel"},
		{Name: "before", Number: true, Role: table.Aside}, {Name: "after", Number: true, Role: table.Aside},
		{Name: "speed-up", Number: true, Role: table.Main}, {Name: "95% interval", Number: true}, {Name: "verdict"},
		{Name: "runs", Number: true, Role: table.Minor}}}
	for _, v := range r.Variants {
		if v.Total == nil {
			none := table.Text("")
			t.Add(table.Text(v.Name), none, none, none, none, none, table.Cell{Text: string(v.Status), Tone: table.Bad}, none)
			continue
		}
		rows := slices.Clone(v.Kernels)
		if v.Outrun && len(rows) > 1 {
			rows = nil
		} else if brief && len(rows) > 1 {
			rows = slices.DeleteFunc(rows, func(k KernelEffect) bool { return k.Verdict == stat.Same })
			rows = rows[:min(len(rows), maxKernelsShown)]
			t.Caption = "Kernels that stay within 5% of their time are listed only in tune.html."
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
			if v.Outrun {
				verdict = table.Cell{Text: "beaten", Tone: table.Muted}
			} else if v.Status == Unverified {
				verdict = table.Cell{Text: string(k.Verdict) + ", unverified", Tone: table.Warn}
			}
			gain := k.speedUp()
			t.Add(table.Text(name), table.Text(k.Kernel), table.Number(units.Time(k.BeforeNS), k.BeforeNS), table.Number(units.Time(k.AfterNS), k.AfterNS),
				table.Number(units.Times(gain.Ratio), gain.Ratio), table.Text(gain.interval()), verdict,
				table.Number(fmt.Sprint(v.Processes), float64(v.Processes)))
		}
	}
	return t.Compact()
}

// Patch returns the advised edits, or nothing.
func (r *Report) Patch() string { return r.Variant(r.Recommended).Patch }
