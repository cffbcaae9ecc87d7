package reports

import (
	"math"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// maxText is the most characters shown of one text from a results file.
const maxText = 2000

// kind is that of the runs together: "measured and emulated" where they differ.
func (r *report) kind() origin.Kind { return kindOf(r.runs) }

func kindOf(runs []*source) origin.Kind {
	var kinds groups[string, struct{}]
	for _, run := range runs {
		kinds.at(run.Kind())
	}
	return origin.Kind(strings.Join(kinds.keys, " and "))
}

// quantity is how a unit reads.
type quantity struct {
	// name heads an axis or a column: "cycles per load".
	name   string
	format func(float64) string
}

// quantityOf reads a unit in Go's benchmark style, where "device-ns/op" is a
// kind of "ns/op".
func quantityOf(unit string) quantity {
	top, per, _ := strings.Cut(unit, "/")
	cut := strings.LastIndex(top, "-") + 1
	kind, base := strings.ReplaceAll(top[:cut], "-", " "), top[cut:]
	switch {
	case base == "B" && per == "s":
		return quantity{kind + "throughput", units.Rate}
	case base == "ns" && (per == "op" || per == ""):
		return quantity{kind + "time", units.Time}
	case base == "ns":
		return quantity{kind + "time per " + per, units.Time}
	case base == "bytes" && per == "":
		return quantity{kind + "size", units.RoughSize}
	case base == "Greads" && per == "s":
		return quantity{kind + "billion reads per second", number}
	case base == "Gops" && per == "s":
		return quantity{kind + "billion operations per second", number}
	case per == "s":
		return quantity{kind + base + " per second", number}
	case per != "":
		return quantity{kind + base + " per " + per, number}
	}
	return quantity{kind + base, number}
}

// number is units.Number, with an exponent only where the digits would not fit a cell.
func number(v float64) string {
	if size := math.Abs(v); size >= 1e9 || size != 0 && size < 1e-5 {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	return units.Number(v)
}

// answerFormat words the figure of an answer.
func answerFormat(unit string) func(float64) string {
	switch unit {
	case "ns":
		return units.Time
	case "bytes", "B":
		return chart.Bytes
	case "ratio", "x", "×":
		return units.Times
	}
	return func(v float64) string { return strings.TrimSpace(number(v) + " " + unit) }
}

// interval words an estimate's interval, naming a shared unit once: "1.9–2.1 µs".
func interval(e stat.Estimate, format func(float64) string) string {
	if !e.Bounded() {
		return "none"
	}
	low, high := format(e.Low), format(e.High)
	lowNumber, lowUnit, _ := strings.Cut(low, " ")
	if _, highUnit, _ := strings.Cut(high, " "); lowUnit == highUnit {
		low = lowNumber
	}
	if e.Low < 0 {
		return low + " to " + high
	}
	return low + "–" + high
}

func sweepText(x result.Sweep) string {
	switch {
	case x.Key == "":
		return ""
	case x.InBytes:
		return units.Size(x.Value)
	}
	return strconv.Itoa(x.Value)
}

// placeText words a point of a sweep: "4 KiB", "devices = 4".
func placeText(x result.Sweep) string {
	if x.Key == "" || x.InBytes {
		return sweepText(x)
	}
	return x.Key + " = " + sweepText(x)
}

// titleText is placeText, but says "1 device" and "4 contexts".
func titleText(x result.Sweep) string {
	if x.Key == "devices" || x.Key == "contexts" {
		return units.Count(x.Value, strings.TrimSuffix(x.Key, "s"))
	}
	return placeText(x)
}

// labelled returns "label value", or "" if there is no value.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return prose.Join(" ", label, value)
}
