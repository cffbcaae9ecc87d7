package reports

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/summary"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
	"gpubench/internal/text/wrap"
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

// maxColumns is as many as fit a page.
const maxColumns = 12

// layout is how much room a table may take.
type layout struct {
	// bare gives a row's unit once, and not with each figure.
	bare bool
	// ids gives each arm's id, and not its label.
	ids bool
	// across is the most runs side by side.
	across int
}

// wideTables returns a panel's figures for a page.
func (r *report) wideTables(p *panel) []table.Table { return r.tables(p, layout{across: 6}) }

// narrowTables returns a panel's figures within a terminal's width. Where the
// arms' labels do not fit, or brief is set, it gives their ids and a key to those.
func (r *report) narrowTables(p *panel, brief bool) (tables []table.Table, key []string) {
	const roomForRuns, minRunWidth = 84, 21
	widest := minRunWidth
	for _, run := range r.runs {
		widest = max(widest, wrap.Columns(run.shortLabel())+2)
	}
	l := layout{bare: true, across: max(roomForRuns/widest, 1)}
	tables = r.tables(p, l)
	if !brief && !slices.ContainsFunc(tables, table.Table.Wraps) {
		return tables, nil
	}
	for _, a := range p.arms {
		if a.id != a.label {
			key = append(key, a.id+" = "+a.label)
		}
	}
	l.ids = true
	return r.tables(p, l), key
}

func (r *report) tables(p *panel, l layout) []table.Table {
	unit, entries := p.sheet.unit, p.entries
	q, places, others := quantityOf(unit), p.places(l), otherUnits(entries)
	places.Caption = r.mark(p.title + " (" + q.name + ")")
	if r.several() {
		return r.sideBySide(places, p, l)
	}
	if answer.DisplayOfSeries(p.sheet.series).EqualMetrics {
		places.Caption = r.mark(p.title)
		return []table.Table{otherMetrics(places, entries, append([]string{unit}, others...))}
	}
	main := extend(places, statisticColumns(unit), func(row int) []table.Cell { return statisticCells(entries[row].byRun[0], q, l) })
	if together := otherMetrics(main, entries, others); len(others) == 0 || !together.Wraps() || !l.bare && len(together.Columns) <= maxColumns {
		return []table.Table{together}
	}
	places.Caption = r.mark(p.title + " (medians of the other metrics)")
	return []table.Table{main, otherMetrics(places, entries, others)}
}

// mark puts after a caption what a copy of its table must not lose.
func (r *report) mark(caption string) string {
	if !r.several() && r.runs[0].Disturbance() != "" {
		caption += " [disturbed]"
	}
	return r.kind().After(caption)
}

// inUnit heads a field of a downloaded table.
func inUnit(name, unit string) string { return name + " (" + unit + ")" }

func statisticColumns(unit string) []table.Column {
	minor := func(name string, fields ...string) table.Column {
		return table.Column{Name: name, Number: true, Role: table.Minor, CSV: fields}
	}
	return []table.Column{
		{Name: "median", Number: true, Role: table.Main, CSV: []string{inUnit("median", unit)}},
		{Name: "95% interval", Number: true, CSV: []string{inUnit("low", unit), inUnit("high", unit)}},
		minor("p5", inUnit("p5", unit)), minor("p95", inUnit("p95", unit)), minor("p99", inUnit("p99", unit)), minor("MAD", inUnit("MAD", unit)),
		minor("throughput", inUnit("throughput", "B/s")), minor("warm-up", inUnit("warm-up median", unit)), minor("outliers", inUnit("outliers", "%")),
		{Name: "flags"},
	}
}

func numbers(names ...string) []table.Column {
	columns := make([]table.Column, len(names))
	for i, name := range names {
		columns[i] = table.Column{Name: name, Number: true}
	}
	return columns
}

// places returns the columns that say which case each row is.
func (p *panel) places(l layout) table.Table {
	axis := p.sheet.axis
	if p.sheet.inBytes {
		axis = inUnit(axis, "B")
	}
	t := table.Table{Columns: []table.Column{{Name: p.sheet.axis, Number: true, CSV: []string{axis}}, {Name: "way", CSV: []string{"way", "case"}}}}
	for _, e := range p.entries {
		way := table.Cell{Text: e.arm.label, Detail: e.names()}
		if l.ids {
			way.Text = e.arm.id
		}
		t.Add(table.Number(sweepText(e.X), float64(e.X.Value)), way)
	}
	return t
}

// names lists what the runs call the case.
func (e *entry) names() string {
	var names groups[string, struct{}]
	for _, m := range e.byRun {
		if m.Case != nil {
			names.at(m.Name)
		}
	}
	return strings.Join(names.keys, " ")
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
	within := table.Number(interval(s.Estimate, format), s.High-s.Low).With(table.Datum(s.Low), table.Datum(s.High))
	return []table.Cell{table.Number(q.format(s.Value), s.Value), within,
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

// maxMetrics is as many further metrics as fit a table. CSV and JSON have all.
const maxMetrics = 6

func otherUnits(entries []*entry) []string {
	var found groups[string, struct{}]
	for _, e := range entries {
		for _, m := range e.Metrics[1:] {
			found.at(m.Unit)
		}
	}
	return found.keys[:min(len(found.keys), maxMetrics)]
}

// otherMetrics extends a table by the median in each of the other units.
func otherMetrics(places table.Table, entries []*entry, others []string) table.Table {
	var columns []table.Column
	for _, unit := range others {
		columns = append(columns, table.Column{Name: quantityOf(unit).name, Number: true, CSV: []string{inUnit("median", unit)}})
	}
	return extend(places, columns, func(row int) []table.Cell {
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
func (r *report) sideBySide(places table.Table, p *panel, l layout) []table.Table {
	entries, q := p.entries, quantityOf(p.sheet.unit)
	var tables []table.Table
	for runs := range slices.Chunk(r.runs, l.across) {
		var columns []table.Column
		for _, run := range runs {
			name := run.shortLabel()
			columns = append(columns, table.Column{Name: name, Number: true, Role: table.Main,
				CSV: []string{inUnit(name, p.sheet.unit), name + " low", name + " high"}})
		}
		tables = append(tables, extend(places, columns, func(row int) (cells []table.Cell) {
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
		return table.Cell{Text: "–", Tone: table.Muted}.With("", "", "")
	}
	s := m.main()
	cell := table.Number(q.format(s.Value), s.Value).With(table.Datum(s.Value), table.Datum(s.Low), table.Datum(s.High))
	if s.Bounded() && s.Value > 0 {
		cell.Text += fmt.Sprintf(" ±%.0f%%", math.Ceil(100*max(s.High-s.Value, s.Value-s.Low)/s.Value))
	}
	if m.standsOut {
		cell.Text, cell.Tone = "* "+cell.Text, table.Bad
	}
	return cell
}
