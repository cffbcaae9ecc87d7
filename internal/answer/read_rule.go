package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/readcost"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// Rule chooses between constant and global memory for one way of reading a table.
type Rule struct {
	// Indexing is "uniform" where a warp reads at one address, or "per-thread". Label words the whole way.
	Indexing string `json:"indexing"`
	Label    string `json:"label"`
	// Advice is "unknown" where it depends on the kernel's code.
	Advice readcost.Advice `json:"advice"`
	// The rule speaks of reads within these limits, of which any may be 0 for none.
	// The bytes are the span of the table that a kernel reads.
	MaxBytes     int `json:"max_bytes,omitempty"`
	MinBytes     int `json:"min_bytes,omitempty"`
	MinStride    int `json:"min_stride,omitempty"`
	MinAddresses int `json:"min_addresses,omitempty"`
	// Ratios words a kernel's time with constant memory divided by its time with global memory.
	Ratios string `json:"ratios"`
}

// RuleHeadings head the columns of a table of Rules.
var RuleHeadings = []string{"the threads of a warp read", "use", "time with constant ÷ time with global"}

// Cells returns the rule as a row under RuleHeadings.
func (r Rule) Cells() []string {
	if r.Advice == readcost.Unknown {
		return []string{r.Label, "it depends", r.Ratios}
	}
	return []string{r.Label, string(r.Advice), r.Ratios}
}

func constVsGlobal(run *result.Run) []Answer {
	a := Answer{
		ID: catalog.AnswerConstVsGlobal, Unit: "bytes", Series: catalog.SeriesTable, Verdict: stat.Inconclusive,
		Question: "Does a kernel read constant memory faster than global memory?",
	}
	loops, strided, divergent := tableRatios(run, catalog.PanelLoop), stridedRatios(run), divergentRatios(run)
	cache := int(metricOf(armOf(timed(run, catalog.SeriesCaches), catalog.CacheConstant), catalog.UnitCacheSize).Value)
	switch same := sameCurve(run); {
	case len(loops) == 0 && len(timed(run, catalog.SeriesLatency)) == 0:
		return unanswered(run, a, catalog.ArmConstant, catalog.ArmGlobal)
	case same != "":
		a.Finding, a.Verdict, a.Details = same, stat.Same, throughputDetails(run)
	case run.Emulated:
		a.Finding = "The emulator's speed says nothing about a GPU's memory, so this run gives no rule."
	case len(loops) == 0 || len(strided) == 0 || len(divergent) == 0 || cache == 0:
		if failed := unanswered(run, Answer{Series: catalog.SeriesCost}); failed != nil {
			a.Finding = failed[0].Finding
		} else {
			a.Finding = "This run lacks the cases that the answer needs: run again with --only Read."
		}
	default:
		a.Details = throughputDetails(run)
		strided = slices.DeleteFunc(strided, func(r costRatio) bool { return r.size()*catalog.RuleStride <= cache })
		divergent = append(divergent, tableRatios(run, catalog.PanelPerThread)...)
		adviseByRules(&a, loops, tableRatios(run, catalog.PanelFixed), strided, divergent, cache)
	}
	return []Answer{a}
}

// tableRatios returns constant memory's time over global memory's for one way of indexing, by ascending size.
func tableRatios(run *result.Run, panel string) (ratios []costRatio) {
	for _, arms := range comparisons(timed(run, catalog.SeriesTable)) {
		if r, ok := costRatioOf(armOf(arms, catalog.ArmConstant), armOf(arms, catalog.ArmGlobal)); ok && arms[0].Panel == panel {
			ratios = append(ratios, r)
		}
	}
	return ratios
}

// curveRatios sets a curve against global memory's of the same shape, wherever both were measured.
func curveRatios(run *result.Run, curve catalog.CostCurve) (ratios []costRatio) {
	global := readCurve(run, catalog.SeriesCost, curve.InGlobal().Arm())
	for _, c := range readCurve(run, catalog.SeriesCost, curve.Arm()) {
		if r, ok := costRatioOf(c, caseAt(global, c.X.Value)); ok {
			ratios = append(ratios, r)
		}
	}
	return ratios
}

func stridedRatios(run *result.Run) (ratios []costRatio) {
	for _, instruction := range []string{catalog.InstructionImmediate, catalog.InstructionUniform, catalog.InstructionIndexed} {
		ratios = append(ratios, curveRatios(run, catalog.Strided(instruction, catalog.RuleStride))...)
	}
	return ratios
}

func divergentRatios(run *result.Run) (ratios []costRatio) {
	for _, addresses := range []int{catalog.RuleAddresses, warpAddresses} {
		ratios = append(ratios, curveRatios(run, catalog.Divergent(catalog.InstructionIndexed, addresses, 4))...)
	}
	return ratios
}

func (r costRatio) size() int { return r.base.X.Value }

func (r costRatio) loses() bool { return r.Value > 1+stat.SameWithin }

// rangeWords words the range of ratios: "0.4× to 0.9×".
func rangeWords(ratios []costRatio) string {
	byValue := func(a, b costRatio) int { return cmp.Compare(a.Value, b.Value) }
	low, high := units.Times(slices.MinFunc(ratios, byValue).Value), units.Times(slices.MaxFunc(ratios, byValue).Value)
	if low == high {
		return low
	}
	return low + " to " + high
}

// safeSize returns the size of a loop's table up to which constant memory is always
// faster, with an interval over what each process finds by itself.
func safeSize(loops []costRatio) stat.Estimate {
	lastWin := func(ratio func(costRatio) float64) (size float64) {
		for _, r := range loops {
			if ratio(r) >= 1-stat.SameWithin {
				break
			}
			size = float64(r.size())
		}
		return size
	}
	own := summary.PerProcess{}
	for process := range summary.Main(loops[0].base) {
		own[process] = lastWin(func(r costRatio) float64 { return summary.Main(r.base).Over(summary.Main(r.subject))[process] })
	}
	e := own.Estimate()
	e.Value = lastWin(func(r costRatio) float64 { return r.Value })
	e.Low, e.High = min(e.Low, e.Value), max(e.High, e.Value)
	return e
}

// adviseByRules gives the table of rules, and the same in words.
func adviseByRules(a *Answer, loops, unrolled, strided, divergent []costRatio, cache int) {
	safe := safeSize(loops)
	size := int(safe.Value)
	a.setFigure(safe)
	small := slices.DeleteFunc(slices.Concat(loops, unrolled), func(r costRatio) bool { return r.size() > size })
	large := slices.DeleteFunc(slices.Concat(loops, unrolled), func(r costRatio) bool { return r.size() <= size })
	var constant string
	var global []string
	if len(small) > 0 {
		constant = "Use constant memory for a table of up to " + units.Size(size) + " if all threads of a warp read the same address."
		a.Rules = append(a.Rules, Rule{Indexing: catalog.IndexingUniform, Label: "the same address, in a table of up to " + units.Size(size),
			Advice: readcost.Constant, MaxBytes: size, Ratios: rangeWords(small)})
	}
	if len(large) > 0 {
		a.Rules = append(a.Rules, Rule{Indexing: catalog.IndexingUniform, Label: "the same address, in a larger table",
			Advice: readcost.Unknown, MinBytes: size + 1, Ratios: rangeWords(large)})
	}
	// Each of these is a rule only if constant memory lost every time.
	addIfLost := func(r Rule, when string, ratios []costRatio) {
		if len(ratios) > 0 && !slices.ContainsFunc(ratios, func(r costRatio) bool { return !r.loses() }) {
			r.Advice, r.Ratios = readcost.Global, rangeWords(ratios)
			a.Rules, global = append(a.Rules, r), append(global, when)
		}
	}
	strides := fmt.Sprintf("by %s or more through over %s", units.Size(catalog.RuleStride), units.Size(cache))
	addIfLost(Rule{Indexing: catalog.IndexingUniform, MinBytes: cache + 1, MinStride: catalog.RuleStride, Label: "the same address, striding " + strides},
		"strides "+strides, strided)
	addresses := fmt.Sprint(catalog.RuleAddresses, " or more different addresses at once")
	addIfLost(Rule{Indexing: catalog.IndexingPerThread, MinAddresses: catalog.RuleAddresses, Label: addresses}, "reads "+addresses, divergent)

	advice := constant
	if len(global) > 0 {
		advice = sentences(constant, "Use global memory if a warp "+strings.Join(global, ", or ")+".")
	}
	finding := fmt.Sprintf("In a kernel that fills the GPU and does little but read, a loop is faster with constant memory for tables of up to %s.", figure(safe, units.RoughSize))
	condition := "Otherwise it depends on your kernel's machine code, from which gpubench inspect makes an estimate."
	a.Verdict = Measured
	if !safe.Bounded() {
		a.Verdict, condition = stat.Inconclusive, sentences(condition, remedy(safe))
	}
	a.say(advice, finding, condition)
}
