package answer

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

func coldStartAnswers(run *result.Run) []Answer {
	a := Answer{
		ID:       catalog.AnswerFirstCall,
		Question: "What does the first call of a process cost?",
		Unit:     "ns",
		Series:   catalog.SeriesSymbolFirst,
	}
	program := timed(run, catalog.SeriesSymbolFirst)
	c, ok := contrastOf(run, armOf(program, catalog.ArmFirst), armOf(program, catalog.ArmSteady))
	if !ok {
		return unanswered(run, a, catalog.ArmFirst, catalog.ArmSteady)
	}
	a.setDifference(c)
	steady := timeOf(c.base).Value
	finding := fmt.Sprintf("In a fresh process%s, %s %s.", seesOne(run), c.subject.Label,
		differenceWords(c.verdict, c.difference, "a later call ("+units.Time(steady)+")", steady)) + allVisible(run, c.subject)
	settled, curved := settlingOf(run, catalog.SeriesSymbolFirst)
	finding += whicheverFirst(run)
	if curved {
		finding = sentences(finding, settled.sentence())
	}
	advice := "Make each call once, untimed, before you time it."
	if settled.slow > 0 {
		advice = "Before you time a call, repeat it untimed in the same stream until its time stops falling."
	}
	switch c.verdict {
	case stat.Inconclusive:
		a.say("", finding, remedy(c.difference))
	case stat.Slower:
		a.Reply = fmt.Sprintf("It takes %s longer than a later call.%s", units.Time(c.difference.Value), settled.clause())
		a.say(advice, finding, "Every process pays for starting the driver and creating a context, and each further GPU needs a context of its own.")
	default:
		a.Reply = "It takes no longer than a later call." + settled.clause()
		a.say("", finding, "")
	}
	a.Details = slices.Concat(phaseDetails(run), contextDetails(run), eagerDetails(run), jitDetails(run))
	if other, ok := settlingOf(run, catalog.SeriesMemcpyFirst); ok {
		a.Details = append(a.Details, other.sentence())
	}
	return []Answer{a}
}

// seesOne says what the process was shown, where it could have been shown more.
func seesOne(run *result.Run) string {
	if n := len(run.Environment.Devices); n > 1 {
		return fmt.Sprintf(" that sees one of the %d devices", n)
	}
	return ""
}

// allVisible sets the first call of a process that sees every device beside that
// of one that sees the first alone.
func allVisible(run *result.Run, alone *result.Case) string {
	c, ok := contrastOf(run, armOf(timed(run, catalog.SeriesAllVisible), catalog.ArmFirst), alone)
	if !ok {
		return ""
	}
	text := fmt.Sprintf(" With all of them visible, that call %s.", differenceWords(c.verdict, c.difference, "with one ("+units.Time(timeOf(alone).Value)+")", timeOf(alone).Value))
	if c.verdict == stat.Slower && origin.Backend(run.Environment.Backend).NVIDIA {
		text += " Name only the GPUs that a process needs in CUDA_VISIBLE_DEVICES."
	}
	return text
}

// whicheverFirst sets the naive program beside its mirror image. It claims that
// the order decides only where both ways round show it.
func whicheverFirst(run *result.Run) string {
	symbolFirst, memcpyFirst := timed(run, catalog.SeriesSymbolFirst), timed(run, catalog.SeriesMemcpyFirst)
	symbol, okSymbol := contrastOf(run, armOf(symbolFirst, catalog.ArmFirst), armOf(memcpyFirst, catalog.ArmSecond))
	memcpy, okMemcpy := contrastOf(run, armOf(memcpyFirst, catalog.ArmFirst), armOf(symbolFirst, catalog.ArmSecond))
	if !okSymbol || !okMemcpy {
		return ""
	}
	lead := "For comparison"
	if symbol.verdict == stat.Slower && memcpy.verdict == stat.Slower {
		lead = "Whichever call comes first pays this"
	}
	return fmt.Sprintf(" %s: %s takes %s, and %s takes %s.", lead,
		memcpy.subject.Label, units.Time(timeOf(memcpy.subject).Value),
		symbol.base.Label, units.Time(timeOf(symbol.base).Value))
}

// startArms are the phases between a process's start and its first result.
var startArms = []string{
	catalog.ArmLibrary, catalog.ArmRegister, catalog.ArmDriver, catalog.ArmContext,
	catalog.ArmFirstSymbol, catalog.ArmFirstCopy, catalog.ArmFirstLaunch,
}

func phaseDetails(run *result.Run) []string {
	var parts []string
	for _, c := range timed(run, catalog.SeriesPhases) {
		if slices.Contains(startArms, c.Arm) {
			parts = append(parts, c.Label+" "+units.Time(timeOf(c).Value))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{"The phases of a start take these times: " + strings.Join(parts, ", ") + "."}
}

func contextDetails(run *result.Run) []string {
	contexts := timed(run, catalog.SeriesContexts)
	if len(contexts) < 2 {
		return nil
	}
	each := totalTime(contexts[1:])
	if len(each) == 0 {
		return nil
	}
	for process := range each {
		each[process] /= float64(len(contexts) - 1)
	}
	return []string{"Each further device's context adds " + figure(each.Estimate(), units.Time) + "."}
}

// eagerDetails compares whole starts, since eager loading moves work from one
// phase to another.
func eagerDetails(run *result.Run) []string {
	lazy := phaseTime(run, catalog.SeriesPhases, startArms...)
	d, verdict := judgeDifference(run, phaseTime(run, catalog.SeriesEager, startArms...), lazy)
	if d.N == 0 {
		return nil
	}
	return []string{"A start with eager loading " + differenceWords(verdict, d, "one with lazy loading", lazy.Estimate().Value) + "."}
}

// jitDetails compares the phases in which a driver may compile.
func jitDetails(run *result.Run) []string {
	var parts []string
	for _, start := range []struct{ series, words string }{
		{catalog.SeriesJITCold, "when the driver compiles it with an empty JIT cache"},
		{catalog.SeriesJITWarm, "with a filled JIT cache"},
		{catalog.SeriesPhases, "in an ordinary start"},
	} {
		load := phaseTime(run, start.series, catalog.ArmFirstSymbol, catalog.ArmFirstLaunch).Estimate()
		if load.N > 0 {
			parts = append(parts, figure(load, units.Time)+" "+start.words)
		}
	}
	if len(parts) < 2 {
		return nil
	}
	return []string{"Loading the device code and launching it once takes " + prose.List(parts) + "."}
}

// phaseTime returns the time of these phases together, or nothing if one is missing.
func phaseTime(run *result.Run, series string, arms ...string) summary.PerProcess {
	phases := slices.DeleteFunc(timed(run, series), func(c *result.Case) bool { return !slices.Contains(arms, c.Arm) })
	if len(phases) < len(arms) {
		return nil
	}
	return totalTime(phases)
}

// totalTime adds up the cases within each process that measured them all.
func totalTime(cases []*result.Case) summary.PerProcess {
	total := summary.Main(cases[0])
	for _, c := range cases[1:] {
		times := summary.Main(c)
		for process := range total {
			if ns, ok := times[process]; ok {
				total[process] += ns
			} else {
				delete(total, process)
			}
		}
	}
	return total
}
