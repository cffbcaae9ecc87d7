package overview

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/answer/naming"
	"gpubench/internal/answer/standout"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// kindOf is that of all the nodes together, with the warnings that go with it.
func kindOf(members []standout.Member) (kind origin.Kind, notices []string) {
	var kinds []string
	for _, m := range members {
		for _, p := range m.GPUs {
			if !slices.Contains(kinds, string(p.Kind)) {
				kinds = append(kinds, string(p.Kind))
			}
		}
	}
	if len(kinds) == 0 {
		return origin.Measured, nil
	}
	if slices.Contains(kinds, string(origin.Emulated)) {
		notices = append(notices, "Results marked emulated were not measured on a GPU, and say nothing about one.")
	}
	if slices.Contains(kinds, string(origin.CPU)) {
		notices = append(notices, "Results marked CPU say nothing about a GPU.")
	}
	return origin.Kind(strings.Join(kinds, " and ")), notices
}

func hardwareName(h standout.Hardware) string {
	return h.Kind.After(safe.Clip(h.Device, 80) + ", " + safe.Clip(h.Backend, 20) + " back end")
}

// measureName tells apart the measures that share a name.
func measureName(m standout.Measure) string {
	if m.Devices > 1 {
		return fmt.Sprintf("%s, with %d GPUs", safe.Clip(m.Name, 200), m.Devices)
	}
	return safe.Clip(m.Name, 200)
}

func answerName(m standout.Measure) string { return naming.Short(measureName(m)) }

func valueCell(m standout.Measure, v float64) table.Cell { return table.Number(m.Format(v), v) }

func countCell(n int) table.Cell { return table.Number(fmt.Sprint(n), float64(n)) }

func number(name string, role table.Role) table.Column {
	return table.Column{Name: name, Number: true, Role: role}
}

func gapColumns(name, other, own string) []table.Column {
	return []table.Column{{Name: name}, number(other, table.Aside), number(own, table.Aside), number("difference", table.Main)}
}

// maxGaps is how many of one GPU's measurements are listed.
const maxGaps = 20

// gapTable lists the most significant of the gaps, under these names for their two measurements.
func gapTable(gaps []standout.Gap, kind origin.Kind, other, own string) document.Block {
	t := table.Table{Caption: kind.After("Measurements"), Columns: gapColumns("measurement", other, own)}
	var listed []standout.Measure
	for _, g := range gaps[:min(len(gaps), maxGaps)] {
		listed = append(listed, g.Measure)
		t.Add(table.Text(measureName(g.Measure)), valueCell(g.Measure, g.Other), valueCell(g.Measure, g.Value), differenceCell(g, true))
	}
	summary := "The measurements that differ"
	if len(gaps) > maxGaps {
		summary = fmt.Sprintf("The first %d measurements that differ", maxGaps)
	}
	return folded(summary, t, key(listed, measureName))
}

// key is the small print under a table: these notes, and what each answer among the measures is.
func key(measures []standout.Measure, name func(standout.Measure) string, notes ...document.Item) document.List {
	for _, m := range measures {
		if meaning := naming.Meaning(m.Name); meaning != "" {
			notes = append(notes, document.Item{Lead: name(m) + ":", Text: prose.Sentence(meaning)})
		}
	}
	return document.List{Items: notes, Muted: true}
}

// gravityOf is higher for a wider gap, and for any bad one than for a good one.
func gravityOf(gaps []standout.Gap) float64 {
	if standout.Worse(gaps) {
		return 1 + gaps[0].Width()
	}
	return gaps[0].Width()
}

// differenceCell gives a share, except of a paired difference, which may lie near zero.
func differenceCell(g standout.Gap, toned bool) table.Cell {
	share := g.Value/g.Other - 1
	cell := table.Number(units.Change(share), share)
	if g.Other <= 0 || g.Paired && g.Unit == "ns" {
		cell.Text = g.Format(g.Value - g.Other)
		if g.Value >= g.Other {
			cell.Text = "+" + cell.Text
		}
	}
	if toned && g.Worse() {
		cell.Tone = table.Bad
	} else if toned {
		cell.Tone = table.Good
	}
	return cell
}

// someNames lists the first few names of nodes or GPUs.
func someNames(names []string) string {
	const maxShown, maxName = 4, 80
	clipped := make([]string, len(names))
	for i, name := range names {
		clipped[i] = safe.Clip(name, maxName)
	}
	return prose.Some(clipped, maxShown)
}
