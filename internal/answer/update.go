package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// Parameters are padded to minParamBytes, and usualParamBytes of them fit on every CUDA device.
const minParamBytes, usualParamBytes = 16, 4 * units.KiB

// The kernels of Update, and the two ways in which the host launches them, in words.
const (
	idleKernel, fillingKernel = "a kernel that does little work", "a kernel that fills the GPU"
	waitedSteps, queuedSteps  = "when the host waits after each launch", "when the host queues many launches"
)

// updateLoop is one series of Update: a kernel, with the host waiting for each step or for many.
type updateLoop struct {
	series, name string
	rankings     []ranking
	plan         updatePlan
	choices      []Choice
}

func updateLoopOf(run *result.Run, series, name string, secondWayPrice float64) updateLoop {
	l := updateLoop{series: series, name: name}
	points := comparisons(timed(run, series))
	for _, arms := range points {
		l.rankings = append(l.rankings, rank(run, arms))
	}
	if !slices.ContainsFunc(points, func(arms []*result.Case) bool { return len(arms) > 1 }) {
		return l
	}
	l.plan = choosePlan(points, secondWayPrice)
	for _, cases := range groupCases(l.plan, func(c *result.Case) string { return c.Arm }) {
		l.choices = append(l.choices, l.choice(cases))
	}
	return l
}

// choice describes the cases of one way, with the ways that tie with it at any of their sizes.
func (l updateLoop) choice(cases []*result.Case) Choice {
	first := cases[0]
	choice := Choice{From: first.X.Value, To: cases[len(cases)-1].X.Value, Arm: first.Arm, Label: first.Label}
	for _, r := range l.rankings {
		if leaders := r.leaders(); slices.Contains(cases, armOf(leaders, first.Arm)) {
			for _, c := range leaders {
				if c.Arm != first.Arm && !slices.Contains(choice.Ties, c.Arm) {
					choice.Ties = append(choice.Ties, c.Arm)
				}
			}
		}
	}
	return choice
}

func updateAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerUpdate,
		Question: "How should N bytes of parameters reach my kernel?",
		Verdict:  Measured,
		Unit:     "ns",
		Series:   catalog.SeriesUpdate,
	}
	idle := updateLoopOf(run, catalog.SeriesUpdate, idleKernel+", "+waitedSteps, idleSecondWay)
	idleQueued := updateLoopOf(run, catalog.SeriesUpdatePipelined, idleKernel+", "+queuedSteps, idleSecondWay)
	filling := updateLoopOf(run, catalog.SeriesUpdateFilling, fillingKernel+", "+waitedSteps, fillingSecondWay)
	fillingQueued := updateLoopOf(run, catalog.SeriesUpdateFillingPipelined, fillingKernel+", "+queuedSteps, fillingSecondWay)
	a.Choices, a.Pipelined, a.Filling, a.FillingPipelined = idle.choices, idleQueued.choices, filling.choices, fillingQueued.choices
	var missing, losses []string
	var failed, doubt string
	for _, l := range []updateLoop{filling, idle, fillingQueued, idleQueued} {
		failed = cmp.Or(failed, failedRivals(run, l.series))
		if l.plan == nil {
			missing = append(missing, l.name)
		}
		losses = append(losses, l.worstLoss()...)
		for _, r := range l.rankings {
			a.Details = append(a.Details, fmt.Sprintf("For %s, the fastest way to deliver %s is %s", l.name, units.Size(r.best.X.Value), r))
			if best := timeOf(r.best); !best.Bounded() {
				a.Verdict, doubt = stat.Inconclusive, remedy(best)
			}
		}
	}
	if len(a.Details) == 0 {
		return unanswered(run, a)
	}
	const tradeOff = "The advice weighs each way's time over all sizes against the code that it needs, so at one size another way can be faster."
	a.Details = slices.Concat([]string{tradeOff}, losses, a.Details)
	if len(idle.rankings) > 0 {
		a.setFigure(timeOf(idle.typical().best))
	}
	finding := sentences(cmp.Or(filling.finding(run), fillingQueued.finding(run)), cmp.Or(idle.finding(run), idleQueued.finding(run))) + failed
	choices := slices.Concat(a.Choices, a.Pipelined, a.Filling, a.FillingPipelined)
	if len(choices) == 0 {
		a.Verdict = stat.Inconclusive
		a.say("", finding, "No size was measured in two ways: run again with --only Update to compare them.")
		return []Answer{a}
	}
	ways := slices.DeleteFunc(slices.Clone(updateWays), func(way updateWay) bool {
		return !slices.ContainsFunc(choices, func(c Choice) bool { return c.Arm == way.arm })
	})
	condition := conditionsOf(ways)
	if origin.Backend(run.Environment.Backend).NVIDIA {
		a.Code, condition = codeOf(ways), sentences(whatDecides(filling), condition, largeParams(choices))
	}
	if len(missing) > 0 {
		condition = sentences(condition, "This run did not compare the ways for "+strings.Join(missing, "; or for ")+".")
	}
	a.say(sentences(adviceFor(fillingKernel, filling, fillingQueued), adviceFor(idleKernel, idle, idleQueued)), finding, sentences(condition, doubt))
	return []Answer{a}
}

// typical returns the ranking at the typical size, of a loop that has one.
func (l updateLoop) typical() ranking {
	return Typical(l.rankings, func(r ranking) int { return r.best.X.Value })
}

// worstLoss says where the advised way is furthest behind the fastest, if it is clearly behind anywhere.
func (l updateLoop) worstLoss() []string {
	var losses []contrast
	for _, r := range l.rankings {
		for _, c := range r.behind {
			if c.matters() && slices.Contains(l.plan, c.subject) {
				losses = append(losses, c)
			}
		}
	}
	if len(losses) == 0 {
		return nil
	}
	share := func(c contrast) float64 { return c.difference.Value / timeOf(c.base).Value }
	worst := slices.MaxFunc(losses, func(a, b contrast) int { return cmp.Compare(share(a), share(b)) })
	return []string{fmt.Sprintf("For %s, the advised way loses most at %s, where it is slower than %s by %s.",
		l.name, units.Size(worst.base.X.Value), worst.base.Label, gap(worst.difference, timeOf(worst.base).Value))}
}

// adviceFor words the plans for one kernel.
func adviceFor(kernel string, waited, queued updateLoop) string {
	switch first, second := waited.planWords(), queued.planWords(); {
	case first == "" && second == "":
		return ""
	case first == second:
		return fmt.Sprintf("For %s, use %s.", kernel, first)
	case second == "":
		return fmt.Sprintf("For %s, %s, use %s.", kernel, waitedSteps, first)
	case first == "":
		return fmt.Sprintf("For %s, %s, use %s.", kernel, queuedSteps, second)
	default:
		return fmt.Sprintf("For %s, use %s; or, %s, %s.", kernel, first, queuedSteps, second)
	}
}

// planWords names no size beyond those that were measured.
func (l updateLoop) planWords() string {
	switch len(l.choices) {
	case 0:
		return ""
	case 1:
		return l.choices[0].words()
	}
	return fmt.Sprintf("%s, then %s up to %s", l.choices[0].words(), l.choices[1].Label, units.Size(l.choices[1].To))
}

func (c Choice) words() string {
	if c.From == c.To && c.From > minParamBytes {
		return c.Label + " at " + units.Size(c.To)
	}
	if c.From > minParamBytes {
		return fmt.Sprintf("%s from %s to %s", c.Label, units.Size(c.From), units.Size(c.To))
	}
	return c.Label + " up to " + units.Size(c.To)
}

// finding sets the chosen way, at the typical size, against the simplest of the others.
func (l updateLoop) finding(run *result.Run) string {
	if len(l.rankings) == 0 {
		return ""
	}
	size := l.typical().best.X.Value
	way := cmp.Or(caseAt(l.plan, size), l.typical().best)
	text := fmt.Sprintf("For %s, delivering %s and running the kernel takes %s with %s", l.name, units.Size(size), figure(timeOf(way), units.Time), way.Label)
	for _, other := range updateWays {
		if c := caseAt(readCurve(run, l.series, other.arm), size); c != nil && c != way {
			return fmt.Sprintf("%s, against %s with %s.", text, units.Time(timeOf(c).Value), c.Label)
		}
	}
	return text + "."
}

// whatDecides gives the reason where the kernel that fills the device ends with a way that avoids the constant cache.
func whatDecides(filling updateLoop) string {
	if len(filling.choices) == 0 {
		return ""
	}
	last := filling.choices[len(filling.choices)-1]
	if slices.ContainsFunc(updateWays, func(way updateWay) bool { return way.arm == last.Arm && way.constant }) {
		return ""
	}
	return "Parameters can stay faster at larger sizes if each thread reads only a few of them."
}

func conditionsOf(ways []updateWay) string {
	var conditions []string
	for _, way := range ways {
		if !slices.Contains(conditions, way.condition) {
			conditions = append(conditions, way.condition)
		}
	}
	return sentences(conditions...)
}

func largeParams(choices []Choice) string {
	if slices.ContainsFunc(choices, func(c Choice) bool {
		return (c.Arm == catalog.ArmByParams || c.Arm == catalog.ArmByGraphParams) && c.To > usualParamBytes
	}) {
		return "Parameters of over 4 KiB need sm_70 and CUDA 12.1, and 32764 B is their limit."
	}
	return ""
}
