package reports

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/analysis/summary"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// tableKey explains the columns of a single run's tables.
const tableKey = "The median and its 95% interval are taken over processes. " +
	"p5, p95, p99 and MAD (median absolute deviation) describe the steady samples of all processes. " +
	"Warm-up is the number of samples set apart, and their median. " +
	"Outliers lie over three interquartile ranges outside the quartiles, and are kept. " +
	"A column named after another quantity holds its median."

// sideBySideKey explains the tables of several runs.
const sideBySideKey = "Each figure is a median over processes, ± the farther end of its 95% interval. " +
	"A star marks a run that stands out from its like, and a dash one that did not measure the case."

func (r *report) tableKey(narrow bool) string {
	switch {
	case r.several():
		return sideBySideKey
	case narrow:
		return tableKey + " From the interval to the warm-up, figures are in the unit of the median."
	}
	return tableKey
}

// mostColumns is as many as fit a page.
const mostColumns = 12

// layout is how much room a table may take.
type layout struct {
	// bare gives a row's unit once, and not with each figure.
	bare bool
	// ids gives each arm's id, and not its label.
	ids bool
	// across is the most runs side by side.
	across int
}

// wideTables returns a sheet's figures for a page, with its panels together.
func (r *report) wideTables(s *sheet) []table.Table {
	return r.tables(s, s.title, s.entries, layout{across: 10})
}

// narrowTables returns a panel's figures within a terminal's width. Where the
// arms' labels do not fit, or brief is set, it gives their ids and a key to those.
func (r *report) narrowTables(s *sheet, p *panel, brief bool) (tables []table.Table, key []string) {
	title, l := join(": ", s.title, p.name), layout{bare: true, across: 4}
	if tables = r.tables(s, title, p.entries, l); !brief && !slices.ContainsFunc(tables, table.Table.Wraps) {
		return tables, nil
	}
	for _, a := range p.arms {
		if a.id != a.label {
			key = append(key, a.id+" = "+a.label)
		}
	}
	l.ids = true
	return r.tables(s, title, p.entries, l), key
}

func (r *report) tables(s *sheet, title string, entries []*entry, l layout) []table.Table {
	q := quantityOf(s.unit)
	places := s.places(entries, l)
	places.Caption = r.kind().After(title + " (" + q.name + ")")
	if r.several() {
		return r.sideBySide(places, entries, q, l)
	}
	columns := append(numbers("median", "95% interval", "p5", "p95", "p99", "MAD", "throughput", "warm-up", "outliers"), table.Column{Name: "flags"})
	main := extend(places, columns, func(row int) []table.Cell { return statisticCells(entries[row].byRun[0], q, l) })
	others := otherUnits(entries)
	if together := otherMetrics(main, entries, others); len(others) == 0 || !together.Wraps() || !l.bare && len(together.Columns) <= mostColumns {
		return []table.Table{together}
	}
	places.Caption = r.kind().After(title + " (medians of the other metrics)")
	return []table.Table{main, otherMetrics(places, entries, others)}
}

func numbers(names ...string) []table.Column {
	columns := make([]table.Column, len(names))
	for i, name := range names {
		columns[i] = table.Column{Name: name, Number: true}
	}
	return columns
}

// places returns the columns that say which case each row is.
func (s *sheet) places(entries []*entry, l layout) table.Table {
	t := table.Table{Columns: []table.Column{{Name: "variant"}, {Name: s.axis, Number: true}, {Name: "way"}}}
	for _, e := range entries {
		variant, arm := e.panel.name, e.arm.label
		if l.bare {
			variant = "" // it is in the caption
		}
		if l.ids {
			arm = e.arm.id
		}
		t.Add(table.Text(variant), table.Number(sweepText(e.X), float64(e.X.Value)), table.Text(arm))
	}
	return t
}

// extend returns a copy of t with more columns, and without those that are empty.
func extend(t table.Table, columns []table.Column, cells func(row int) []table.Cell) table.Table {
	wider := table.Table{Caption: t.Caption, Columns: slices.Concat(t.Columns, columns)}
	for i, row := range t.Rows {
		wider.Add(slices.Concat(row, cells(i))...)
	}
	return wider.Compact()
}

func statisticCells(m measurement, q quantity, l layout) []table.Cell {
	s, format := m.main(), q.format
	if l.bare {
		format = inUnitOf(s.Value, q.format)
	}
	cell := func(v float64) table.Cell { return table.Number(format(v), v) }
	var rate, warmup, outliers table.Cell
	if s.BytesPerSecond > 0 {
		rate = table.Number(units.Rate(s.BytesPerSecond), s.BytesPerSecond)
	}
	if s.Warmup > 0 {
		median := warmupMedian(&m.Metrics[0])
		warmup = table.Number(fmt.Sprintf("%d × %s", s.Warmup, format(median)), median)
	}
	if s.Outliers > 0 {
		share := 100 * float64(s.Outliers) / float64(s.Samples)
		outliers = table.Number(strconv.FormatFloat(max(share, 0.1), 'f', 1, 64)+"%", share)
	}
	return []table.Cell{table.Number(q.format(s.Value), s.Value), table.Number(interval(s.Estimate, format), s.High-s.Low),
		cell(s.P5), cell(s.P95), cell(s.P99), cell(s.MAD), rate, warmup, outliers,
		{Text: strings.Join(flags(s), ", "), Tone: table.Warn}}
}

// inUnitOf returns a format for bare numbers in the unit that format gives to median.
func inUnitOf(median float64, format func(float64) string) func(float64) string {
	_, unit, _ := strings.Cut(format(median), " ")
	for divisor := 1.0; divisor <= 1e12; divisor *= 1000 {
		if strings.HasSuffix(format(divisor), " "+unit) {
			return func(v float64) string { return number(v / divisor) }
		}
	}
	return format
}

func warmupMedian(m *result.Metric) float64 {
	var samples []float64
	for _, p := range m.Processes {
		samples = append(samples, p.Warmup...)
	}
	return stat.Median(samples)
}

// unsettled asks for half of the processes: on a busy host, one of them drifts in most cases.
func unsettled(s summary.Summary) bool { return s.Unsettled > 0 && 2*s.Unsettled >= s.N }

func flags(s summary.Summary) []string {
	var flags []string
	if s.TwoModes {
		flags = append(flags, "two modes")
	}
	if unsettled(s) {
		flags = append(flags, "unsettled")
	}
	if s.Throttled > 0 {
		flags = append(flags, "throttled")
	}
	return flags
}

// mostMetrics is as many further metrics as fit a table. CSV and JSON have all.
const mostMetrics = 6

func otherUnits(entries []*entry) []string {
	var found groups[string, struct{}]
	for _, e := range entries {
		for _, m := range e.Metrics[1:] {
			found.at(m.Unit)
		}
	}
	return found.keys[:min(len(found.keys), mostMetrics)]
}

// otherMetrics extends a table by the median in each of the other units.
func otherMetrics(places table.Table, entries []*entry, others []string) table.Table {
	var names []string
	for _, unit := range others {
		names = append(names, quantityOf(unit).name)
	}
	return extend(places, numbers(names...), func(row int) []table.Cell {
		cells, m := make([]table.Cell, len(others)), entries[row].byRun[0]
		for i, s := range m.summaries {
			if column := slices.Index(others, m.Metrics[i].Unit); column >= 0 && s.N > 0 {
				cells[column] = table.Number(quantityOf(others[column]).format(s.Value), s.Value)
			}
		}
		return cells
	})
}

// sideBySide has a column for each run, in as many tables as that takes.
func (r *report) sideBySide(places table.Table, entries []*entry, q quantity, l layout) []table.Table {
	var tables []table.Table
	for runs := range slices.Chunk(r.runs, l.across) {
		var names []string
		for _, run := range runs {
			names = append(names, run.shortLabel())
		}
		tables = append(tables, extend(places, numbers(names...), func(row int) (cells []table.Cell) {
			for _, run := range runs {
				cells = append(cells, entries[row].byRun[run.index].cell(q))
			}
			return cells
		}))
	}
	return tables
}

func (m measurement) cell(q quantity) table.Cell {
	if m.Case == nil {
		return table.Cell{Text: "–", Tone: table.Muted}
	}
	s := m.main()
	cell := table.Number(q.format(s.Value), s.Value)
	if s.Bounded() && s.Value > 0 {
		cell.Text += fmt.Sprintf(" ±%.0f%%", math.Ceil(100*max(s.High-s.Value, s.Value-s.Low)/s.Value))
	}
	if m.standsOut {
		cell.Text, cell.Tone = "* "+cell.Text, table.Bad
	}
	return cell
}
