package reports

import (
	"fmt"
	"math"
	"slices"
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
var tableKey = []string{
	"Each case is measured in several fresh processes. The median is that of the processes' own medians, and the 95% interval is its confidence interval.",
	"p5, p95 and p99 are percentiles of the samples of all processes after warm-up, and MAD is their median absolute deviation.",
	"Warm-up gives the number of early samples that are left out of the other columns, counted over all processes, and then their median.",
	"Outliers are the samples more than three interquartile ranges outside the quartiles. They are counted, and not removed.",
	"The notes mark a case as bimodal if its samples form two groups, as unsettled if its time was still drifting when warm-up ended, " +
		"and as throttled if the GPU lowered its clock rate.",
	"A column that is named after another quantity, such as a size, gives the median of that quantity.",
}

// sideBySideKey explains the tables of several runs.
var sideBySideKey = []string{
	"Each value is a median across processes. The percentage after ± is the distance to the farther end of its 95% confidence interval.",
	"A star marks a run that stands out from the other GPUs of the same model. A dash means that the run did not measure the case.",
}

func (r *report) tableKey(narrow bool) []string {
	switch {
	case r.several():
		return sideBySideKey
	case narrow:
		return append(slices.Clone(tableKey), "A number with no unit is in the unit of its row's median.")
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

// wideLayout is that of a page.
var wideLayout = layout{across: 6}

// narrowLayout is that of a terminal.
func (r *report) narrowLayout() layout {
	const roomForRuns, minRunWidth = 84, 21
	widest := minRunWidth
	for _, run := range r.runs {
		widest = max(widest, wrap.Columns(run.shortLabel())+2)
	}
	return layout{bare: true, across: max(roomForRuns/widest, 1)}
}

// narrowTables returns a panel's figures within a terminal's width. Where the
// arms' labels do not fit, or brief is set, it gives their ids and a key to those.
func (r *report) narrowTables(p *panel, brief bool) (tables []table.Table, key []string) {
	l := r.narrowLayout()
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
	if answer.DisplayOfSeries(p.sheet.series).EqualMetrics {
		return []table.Table{r.equalMetrics(p, l)}
	}
	q, places, others := quantityOf(unit), p.places(l), otherUnits(entries)
	places.Caption = r.mark(p.title + " (" + q.name + ")")
	if r.several() {
		return r.sideBySide(places, unit, l, func(row int, run *source) table.Cell { return entries[row].byRun[run.index].cell(q) })
	}
	var measured []measurement
	for _, e := range entries {
		measured = append(measured, e.byRun[0])
	}
	main := extend(places, statisticColumns(unit), func(row int) []table.Cell { return statisticCells(measured[row], q, l) })
	if together := medians(main, measured, others); len(others) == 0 || !together.Wraps() || !l.bare && len(together.Columns) <= maxColumns {
		return []table.Table{together}
	}
	places.Caption = r.mark(p.title + " (medians of the other metrics)")
	return []table.Table{main, medians(places, measured, others)}
}

// equalMetrics has a column for each metric, so several runs get a row each.
func (r *report) equalMetrics(p *panel, l layout) table.Table {
	once := p.places(l)
	places := table.Table{Caption: r.mark(p.title), Columns: append(once.Columns, table.Column{Name: "run", Role: table.Aside})}
	var measured []measurement
	for i, e := range p.entries {
		for _, run := range r.runs {
			m, name := e.byRun[run.index], ""
			if r.several() {
				name = run.shortLabel()
			}
			if m.Case != nil {
				places.Add(append(slices.Clone(once.Rows[i]), table.Text(name))...)
				measured = append(measured, m)
			}
		}
	}
	return medians(places, measured, append([]string{p.sheet.unit}, otherUnits(p.entries)...))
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
	return append(estimateColumns("median", unit),
		minor("p5", inUnit("p5", unit)), minor("p95", inUnit("p95", unit)), minor("p99", inUnit("p99", unit)), minor("MAD", inUnit("MAD", unit)),
		minor("throughput", inUnit("throughput", "B/s")), minor("warm-up", inUnit("warm-up median", unit)), minor("outliers", inUnit("outliers", "%")),
		table.Column{Name: "notes"})
}

// estimateColumns heads a value and its interval.
func estimateColumns(name, unit string) []table.Column {
	return []table.Column{
		{Name: name, Number: true, Role: table.Main, CSV: []string{inUnit(name, unit)}},
		{Name: "95% interval", Number: true, CSV: []string{inUnit("low", unit), inUnit("high", unit)}},
	}
}

func intervalCell(e stat.Estimate, format func(float64) string) table.Cell {
	return table.Number(interval(e, format), e.High-e.Low).With(table.Datum(e.Low), table.Datum(e.High))
}

func numbers(names ...string) []table.Column {
	columns := make([]table.Column, len(names))
	for i, name := range names {
		columns[i] = table.Column{Name: name, Number: true}
	}
	return columns
}

// placeColumns say which case each row is.
func (s *sheet) placeColumns() []table.Column {
	axis := s.axis
	if s.inBytes {
		axis = inUnit(axis, "B")
	}
	return []table.Column{{Name: s.axis, Number: true, CSV: []string{axis}}, {Name: "case", CSV: []string{"label", "case"}}}
}

// places has a row for each of the panel's cases, under placeColumns.
func (p *panel) places(l layout) table.Table {
	t := table.Table{Columns: p.sheet.placeColumns()}
	for _, e := range p.entries {
		what := table.Cell{Text: e.arm.label, Detail: e.names()}
		if l.ids {
			what.Text = e.arm.id
		}
		t.Add(e.sweepCell(), what)
	}
	return t
}

func (e *entry) sweepCell() table.Cell { return table.Number(sweepText(e.X), float64(e.X.Value)) }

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
		share := float64(s.Outliers) / float64(s.Samples)
		outliers = table.Number(units.Percent(max(share, 0.001)), 100*share)
	}
	return []table.Cell{table.Number(q.format(s.Value), s.Value), intervalCell(s.Estimate, format),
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
		flags = append(flags, "bimodal")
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
		for _, m := range e.byRun {
			for i := 1; i < len(m.summaries); i++ {
				found.at(m.Metrics[i].Unit)
			}
		}
	}
	return found.keys[:min(len(found.keys), maxMetrics)]
}

// medians extends a table, which has a row for each measurement, by the median in each of the units.
func medians(places table.Table, measured []measurement, shown []string) table.Table {
	var columns []table.Column
	for _, unit := range shown {
		columns = append(columns, table.Column{Name: quantityOf(unit).name, Number: true, CSV: []string{inUnit("median", unit)}})
	}
	return extend(places, columns, func(row int) []table.Cell {
		cells, m := make([]table.Cell, len(shown)), measured[row]
		for i, s := range m.summaries {
			if column := slices.Index(shown, m.Metrics[i].Unit); column >= 0 && s.N > 0 {
				cells[column] = table.Number(quantityOf(shown[column]).format(s.Value), s.Value)
			}
		}
		return cells
	})
}

// sideBySide has a column for each run, in as many tables as that takes.
func (r *report) sideBySide(places table.Table, unit string, l layout, cell func(row int, run *source) table.Cell) []table.Table {
	var tables []table.Table
	for runs := range slices.Chunk(r.runs, l.across) {
		var columns []table.Column
		for _, run := range runs {
			name := run.shortLabel()
			columns = append(columns, table.Column{Name: name, Number: true, Role: table.Main,
				CSV: []string{inUnit(name, unit), inUnit(name+" low", unit), inUnit(name+" high", unit)}})
		}
		tables = append(tables, extend(places, columns, func(row int) (cells []table.Cell) {
			for _, run := range runs {
				cells = append(cells, cell(row, run))
			}
			return cells
		}))
	}
	return tables
}

func (m measurement) cell(q quantity) table.Cell {
	if m.Case == nil {
		return estimateCell(stat.Estimate{}, q.format)
	}
	cell := estimateCell(m.main().Estimate, q.format)
	if m.standsOut {
		cell.Text, cell.Tone = "* "+cell.Text, table.Bad
	}
	return cell
}

// estimateCell gives a value and its interval in one cell, or a dash where nothing was measured.
func estimateCell(e stat.Estimate, format func(float64) string) table.Cell {
	if e.N == 0 {
		return table.Cell{Text: "–", Tone: table.Muted}.With("", "", "")
	}
	cell := table.Number(format(e.Value), e.Value).With(table.Datum(e.Value), table.Datum(e.Low), table.Datum(e.High))
	if e.Bounded() && e.Value > 0 {
		// Rounding up to a whole percent keeps the column narrow, and never understates the interval.
		cell.Text += " ±" + units.Percent(math.Ceil(100*max(e.High-e.Value, e.Value-e.Low)/e.Value)/100)
	}
	return cell
}
