package reports

import (
	"slices"

	"gpubench/internal/answer"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// ratioRow is a case in constant memory, and its time divided by that of its match in
// global memory. byRun has an element for each run, whose N is 0 where the run lacks either.
type ratioRow struct {
	*entry
	byRun []stat.Estimate
}

// ratioRows is empty for a sheet that does not compare the two memories.
func (s *sheet) ratioRows() []ratioRow {
	var rows []ratioRow
	bases := answer.DisplayOfSeries(s.series).GlobalArms
	for _, p := range s.panels {
		for _, a := range p.arms {
			id, compared := bases[a.id]
			if compared {
				rows = append(rows, a.ratioRows(p.nearestArm(id))...)
			}
		}
	}
	return rows
}

// nearestArm returns the panel's own arm with an id, or else another of its sheet, or nil.
func (p *panel) nearestArm(id string) *arm {
	for _, other := range append([]*panel{p}, p.sheet.panels...) {
		if a := other.arm(id); a != nil {
			return a
		}
	}
	return nil
}

func (a *arm) ratioRows(base *arm) (rows []ratioRow) {
	if base == nil {
		return nil
	}
	for _, e := range a.entries {
		row := ratioRow{e, make([]stat.Estimate, len(e.byRun))}
		for run, m := range e.byRun {
			if other := base.caseAt(e.X, run); m.Case != nil && other != nil {
				row.byRun[run] = timeRatio(m.Case, other)
			}
		}
		if slices.ContainsFunc(row.byRun, func(ratio stat.Estimate) bool { return ratio.N > 0 }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// ratioTables gives a sheet's rates in the unit of the answer that rests on them.
func (r *report) ratioTables(s *sheet, l layout) []table.Table {
	if len(s.ratios) == 0 {
		return nil
	}
	places := table.Table{Caption: r.mark(prose.Capital(answer.ConstantOverGlobal) + `, for "` + s.title + `"`), Columns: s.placeColumns()}
	for _, row := range s.ratios {
		places.Add(row.sweepCell(), table.Cell{Text: prose.Join(": ", row.panel.name, row.arm.label), Detail: row.names()})
	}
	if r.several() {
		return r.sideBySide(places, "×", l, func(row int, run *source) table.Cell {
			return estimateCell(s.ratios[row].byRun[run.index], units.Times)
		})
	}
	return []table.Table{extend(places, estimateColumns("constant ÷ global", "×"), func(row int) []table.Cell {
		ratio := s.ratios[row].byRun[0]
		return []table.Cell{table.Number(units.Times(ratio.Value), ratio.Value), intervalCell(ratio, units.Times)}
	})}
}
