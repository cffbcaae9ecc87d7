package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// JSON writes the history for a script.
func (h *History) JSON(w io.Writer) error {
	encoded, err := json.Marshal(h)
	if err == nil {
		_, err = w.Write(append(safe.JSON(encoded), '\n'))
	}
	return err
}

// Text writes the history for a terminal, with a line of blocks for each plot.
func (h *History) Text(w io.Writer) error {
	tables := h.findings()
	for _, target := range h.targets() {
		tables = append(tables, h.seriesTable(target))
	}
	d := document.Document{Title: h.headline(), Blocks: tableBlocks(tables)}
	d.Add(h.key(document.Fact{Label: trendColumn, Text: "The medians of the runs, drawn from the oldest to the newest."}))
	return d.Text(w)
}

// tableBlocks keeps on one line the names that people search for and copy.
func tableBlocks(tables []table.Table) []document.Block {
	blocks := make([]document.Block, len(tables))
	for i, t := range tables {
		blocks[i] = document.Table{Table: t.Whole("name", "first run", "since run", "verdict", "also changed")}
	}
	return blocks
}

const (
	timeLayout  = "2006-01-02 15:04 UTC"
	trendColumn = "trend"
)

func (h *History) headline() string {
	shifts, unconfirmed, creeping := 0, 0, 0
	for _, s := range h.Series {
		shifts += len(s.Shifts)
		if s.Unconfirmed != nil {
			unconfirmed++
		}
		if s.Creep != nil {
			creeping++
		}
	}
	text := fmt.Sprintf("%s from %s to %s: %s, %s.", units.Count(len(h.Runs), "run"), h.Runs[0].Time.UTC().Format(timeLayout),
		h.Runs[len(h.Runs)-1].Time.UTC().Format(timeLayout), units.Count(len(h.Series), "measurement"), units.Count(shifts, "confirmed step"))
	if unconfirmed > 0 {
		text += fmt.Sprintf(" There is an unconfirmed step in %s.", units.Count(unconfirmed, "measurement"))
	}
	if creeping > 0 {
		text += fmt.Sprintf(" There is drift in %s.", units.Count(creeping, "measurement"))
	}
	if h.Emulated {
		text += " Numbers marked emulated are not a GPU's."
	}
	return text
}

// name is how a reader knows a run: by its label, or else by its time.
func (r Run) name() string { return cmp.Or(r.Label, r.Time.UTC().Format(timeLayout)) }

func (r Run) cell() table.Cell {
	return table.Number(fmt.Sprintf("%d: %s", r.Index, r.name()), float64(r.Index))
}

// targets lists the targets that have series, in order of appearance.
func (h *History) targets() []dataset.Target {
	var targets []dataset.Target
	for _, s := range h.Series {
		if !slices.Contains(targets, s.Target) {
			targets = append(targets, s.Target)
		}
	}
	return targets
}

// titler returns a function that names a series, with its package where the history has several.
func (h *History) titler() func(*Series) string {
	several := slices.ContainsFunc(h.Series, func(s *Series) bool { return s.Pkg != h.Series[0].Pkg })
	return func(s *Series) string {
		if several && s.Pkg != "" {
			return s.Pkg + " " + s.Name
		}
		return s.Name
	}
}

func caption(what string, target dataset.Target) string {
	return strings.TrimSuffix(what+" ("+target.String()+")", " ()")
}

// findings returns the tables of shifts and of events.
func (h *History) findings() []table.Table {
	var tables []table.Table
	for _, target := range h.targets() {
		for _, kind := range shiftKinds {
			tables = append(tables, h.shiftTable(target, kind))
		}
	}
	events := table.Table{Caption: "Changes of set-up, and failed runs", Columns: []table.Column{{Name: "run"}, {Name: "what"}}}
	for _, run := range h.Runs {
		for _, change := range run.Changes {
			events.Add(run.cell(), table.Text(change.String()))
		}
		if run.Failures > 0 {
			events.Add(run.cell(), table.Cell{Text: units.Count(run.Failures, "failure"), Tone: table.Bad})
		} else if run.Rejected {
			events.Add(run.cell(), table.Cell{Text: "did not pass the gate", Tone: table.Bad})
		}
		if run.Disturbed != "" {
			events.Add(run.cell(), table.Cell{Text: "disturbed: " + run.Disturbed, Tone: table.Warn})
		}
	}
	return append(tables, events)
}

var tones = map[regress.Verdict]table.Tone{regress.Regressed: table.Bad, regress.Improved: table.Good}

// shiftKind is a way for a series to change.
type shiftKind struct {
	caption, since, proviso string
	of                      func(*Series) []Shift
}

var shiftKinds = []shiftKind{
	{"Unconfirmed steps", "first run", " (unconfirmed)", func(s *Series) []Shift { return listOf(s.Unconfirmed) }},
	{"Confirmed steps", "first run", "", func(s *Series) []Shift { return s.Shifts }},
	{"Drift", "since run", "", func(s *Series) []Shift { return listOf(s.Creep) }},
}

func listOf(shift *Shift) []Shift {
	if shift == nil {
		return nil
	}
	return []Shift{*shift}
}

// shiftTable puts the newest shifts first.
func (h *History) shiftTable(target dataset.Target, kind shiftKind) table.Table {
	type found struct {
		*Series
		Shift
	}
	var all []found
	for _, s := range h.Series {
		for _, shift := range kind.of(s) {
			if s.Target == target {
				all = append(all, found{s, shift})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return b.Run - a.Run })
	t := table.Table{Caption: caption(kind.caption, target), Columns: []table.Column{{Name: kind.since, Role: table.Aside}, {Name: "name"},
		valueColumn("before"), valueColumn("after"), {Name: "change", Number: true, Role: table.Main}, {Name: "verdict"}, {Name: "also changed"}}}
	title := h.titler()
	for _, f := range all {
		var also []string
		for _, change := range f.Changes {
			also = append(also, change.Label())
		}
		t.Add(h.Runs[f.Run].cell(), table.Cell{Text: title(f.Series), Target: f.anchor}, f.cell(f.Before), f.cell(f.After), f.changeCell(f.Shift),
			table.Cell{Text: string(f.Verdict) + kind.proviso, Tone: tones[f.Verdict]}, table.Text(strings.Join(also, ", ")))
	}
	return t.Compact()
}

func (s *Series) cell(v float64) table.Cell {
	return table.Number(regress.Value(v, s.Unit), v).With(table.Datum(v), s.Unit)
}

func valueColumn(name string) table.Column {
	return table.Column{Name: name, Number: true, CSV: []string{name, name + " unit"}}
}

// changeCell gives an amount where a ratio would mislead: from 0 or less, and for a paired difference.
func (s *Series) changeCell(shift Shift) table.Cell {
	if shift.Before <= 0 || s.baseTime != 0 {
		return table.Number(regress.Absolute(shift.After-shift.Before, s.Unit), shift.After-shift.Before)
	}
	change := shift.After/shift.Before - 1
	return table.Number(units.Change(change), change)
}

func (h *History) seriesTable(target dataset.Target) table.Table {
	t := table.Table{Caption: caption("Measurements", target), Columns: []table.Column{{Name: "name"}, {Name: "runs", Number: true},
		{Name: "first", Number: true}, {Name: "latest", Number: true}, {Name: trendColumn, Number: true}}}
	title := h.titler()
	for _, s := range h.Series {
		if s.Target == target {
			t.Add(table.Text(title(s)), table.Text(strconv.Itoa(len(s.Runs))), s.cell(s.Values[0]), s.cell(s.Values[len(s.Values)-1]),
				table.Text(sparkline(s.Values)))
		}
	}
	return t
}

// sparkline draws values in at most 24 blocks, each the median of its share. The
// height spans at least a fifth of the values, so that small noise looks small.
func sparkline(values []float64) string {
	blocks := []rune("▁▂▃▄▅▆▇█")
	medians := make([]float64, min(len(values), 24))
	for i := range medians {
		medians[i] = stat.Median(values[i*len(values)/len(medians) : (i+1)*len(values)/len(medians)])
	}
	low, high := slices.Min(medians), slices.Max(medians)
	span := max(high-low, max(high, -low)/5)
	line := make([]rune, len(medians))
	for i, v := range medians {
		line[i] = blocks[0]
		if span > 0 {
			line[i] = blocks[int((v-low)/span*float64(len(blocks)-1)+0.5)]
		}
	}
	return string(line)
}
