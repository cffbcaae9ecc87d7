package regress

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// JSON writes the comparison for a script.
func (c *Comparison) JSON(w io.Writer) error {
	return safe.WriteJSON(w, c)
}

// Text writes the comparison for a terminal, which alone may show what a log said.
func (c *Comparison) Text(w io.Writer) error {
	listed, unlisted := forTerminal(c.withQuotes().sections())
	return c.document(listed, unlisted).Text(w)
}

// Markdown writes as much of the comparison as fits a job's summary or a comment.
func (c *Comparison) Markdown(w io.Writer) error { return c.document(c.sections(), 0).Markdown(w) }

// HTML writes the comparison as one page.
func (c *Comparison) HTML(w io.Writer) error { return c.document(c.sections(), 0).HTML(w) }

// forTerminal leaves out the rows within the threshold, where they are so many that the rest would scroll away.
func forTerminal(all []section) (listed []section, unlisted int) {
	const maxUnchanged = 20
	for _, s := range all {
		if s.unchanged {
			unlisted += len(s.rows)
		} else {
			listed = append(listed, s)
		}
	}
	if unlisted <= maxUnchanged {
		return all, 0
	}
	return listed, unlisted
}

// document folds the uneventful rows away. Package files knows its Markdown by the first lines.
func (c *Comparison) document(sections []section, unlisted int) *document.Document {
	d := &document.Document{Title: c.Headline(), Tone: c.tone(), Window: "gpubench: " + c.Headline(), Rest: "the other formats"}
	setup := document.Bullets(c.setup()...)
	setup.Muted = true
	d.Add(document.Ranked(document.Major, document.Paragraphs(document.Lede, c.Causes...), setup, document.Paragraphs(document.Note, c.Notes...)))
	var folded []document.Block
	for _, s := range sections {
		rows := document.Table{Table: s.Whole("package", "name", "note")}
		switch {
		case s.folded:
			folded = append(folded, document.Fold{Summary: s.Caption, Blocks: []document.Block{rows}})
		case s.verdict == Failed || s.verdict == Regressed:
			d.Add(document.Ranked(document.Major, rows))
		default:
			d.Add(rows)
		}
	}
	d.Add(document.Ranked(document.Minor, folded...))
	if unlisted > 0 {
		d.Add(document.Paragraph{Text: fmt.Sprintf("Not listed: %d measurements, the same or inconclusive, whose estimated change is within the threshold. "+
			"--format markdown, html or json lists them.", unlisted)})
	}
	d.Add(c.key(sections), c.caseKey())
	return d
}

func (c *Comparison) tone() table.Tone {
	switch {
	case c.Passed:
		return table.Good
	case c.Undecided != "":
		return table.Warn
	}
	return table.Bad
}

// withQuotes returns a copy of c whose notes end with what the log said.
func (c *Comparison) withQuotes() *Comparison {
	quoting := *c
	quoting.Rows = slices.Clone(c.Rows)
	for i, row := range quoting.Rows {
		if row.Quote != "" {
			quoting.Rows[i].Note += ": " + row.Quote
		}
	}
	return &quoting
}

// setup says what was compared and how.
func (c *Comparison) setup() []string {
	side := func(s Side) string { return strings.TrimSuffix(s.Name+" ("+s.String()+")", " ()") }
	rule := "Threshold: " + thresholdText(c.Threshold)
	if c.Floor > 0 {
		rule += ", and for a time at least " + units.Time(c.Floor) + ", which is the time of an empty call"
	}
	lines := []string{"Old: " + side(c.Old), "New: " + side(c.New), rule}
	if c.Old.Name == "" {
		return lines[1:2]
	}
	if c.ControlChange != nil {
		lines = append(lines, "Time of the control, which shows the host's speed: "+units.Change(*c.ControlChange))
	}
	for _, m := range c.Means {
		if m.Rows > 1 {
			lines = append(lines, fmt.Sprintf("Geomean of %d measurements in %s: %s", m.Rows, m.Unit, units.Change(m.Change)))
		}
	}
	for _, change := range c.Changes {
		lines = append(lines, "Changed "+change.String())
	}
	return lines
}

// section is the rows that share a verdict and a reason, and are all a warning or all none.
type section struct {
	table.Table
	rows    []*Row
	verdict Verdict
	// folded says that no row shows a loss that would count, and unchanged that none shows a gain either.
	folded, unchanged bool
}

// The columns that the key explains.
const (
	changeColumn    = "change"
	estimateColumn  = "estimate (95% CI)"
	thresholdColumn = "threshold"
	pColumn         = "adjusted p"
	countColumn     = "n"
	neededColumn    = "n needed"
)

var (
	reasons = []Reason{"", Retimed, Unproven, MachineMoved, TooFew, Truncated, NotGated, Noisy}
	tones   = map[Verdict]table.Tone{Failed: table.Bad, Regressed: table.Bad, Improved: table.Good, Inconclusive: table.Warn}
	columns = []table.Column{{Name: "package", Role: table.Aside}, {Name: "name"},
		{Name: "old", Number: true, CSV: []string{"old", "old unit"}}, {Name: "new", Number: true, CSV: []string{"new", "new unit"}},
		{Name: changeColumn, Number: true, Role: table.Main}, {Name: estimateColumn, Number: true}, {Name: thresholdColumn, Number: true},
		{Name: pColumn, Number: true}, {Name: countColumn, Number: true}, {Name: neededColumn, Number: true}, {Name: "note"}}
)

func (c *Comparison) sections() []section {
	type group struct {
		verdict Verdict
		reason  Reason
		quiet   bool
	}
	groups, packages := map[group][]*Row{}, map[string]bool{}
	for i := range c.Rows {
		row := &c.Rows[i]
		key := group{row.Verdict, row.Reason, row.quiet()}
		groups[key] = append(groups[key], row)
		packages[row.Pkg] = true
	}
	order := slices.SortedFunc(maps.Keys(groups), func(a, b group) int {
		return cmp.Or(slices.Index(verdicts, a.verdict)-slices.Index(verdicts, b.verdict), slices.Index(reasons, a.reason)-slices.Index(reasons, b.reason))
	})
	var sections []section
	for _, key := range order {
		rows, reason := groups[key], explanations[key.reason]
		if key.quiet && key.reason != "" && key.reason != Noisy && key.reason != NotGated {
			reason = "looks better or unchanged; " + reason
		}
		if !key.quiet && key.reason == Noisy {
			reason = "the median looks worse, although the estimate is within the threshold"
		}
		s := section{Table: table.Table{Caption: c.caption(key.verdict, reason, len(rows)), Columns: columns}, rows: rows,
			verdict: key.verdict, folded: key.quiet, unchanged: key.quiet && (key.verdict == Same || key.reason == Noisy)}
		if !s.folded {
			slices.SortStableFunc(rows, func(a, b *Row) int { return cmp.Compare(b.size(), a.size()) })
		}
		for _, row := range rows {
			s.Add(c.cells(row, len(packages) > 1)...)
		}
		s.Table = s.Compact()
		sections = append(sections, s)
	}
	return sections
}

func (c *Comparison) caption(verdict Verdict, reason string, rows int) string {
	caption := prose.Capital(string(verdict))
	if reason != "" {
		caption += ": " + reason
	}
	return caption + " (" + strings.TrimSuffix(strconv.Itoa(rows)+", "+c.kind().Badge(), ", ") + ")"
}

// quiet reports whether the row needs no reader: it is the same, or is inconclusive and shows no loss that would count.
func (r *Row) quiet() bool {
	if r.Verdict != Inconclusive {
		return r.Verdict == Same
	}
	return r.Reason == NotGated || r.loss() <= r.Margin && r.worse()*(*r.New-*r.Old) <= r.Margin
}

// size orders rows by how far they moved. A rise from 0 is the farthest.
func (r *Row) size() float64 {
	if r.Change == nil {
		return math.Inf(1)
	}
	return math.Abs(*r.Change)
}

func (c *Comparison) cells(r *Row, showPackage bool) []table.Cell {
	var pkg, change, threshold, p, runs, needed table.Cell
	if showPackage {
		pkg = table.Text(r.Pkg)
	}
	switch {
	case r.Old == nil || r.New == nil:
	case r.difference() || r.Change == nil:
		change = table.Number(Absolute(*r.New-*r.Old, r.Unit), *r.New-*r.Old)
	default:
		change = table.Number(units.Change(*r.Change), *r.Change)
	}
	if !r.quiet() {
		change.Tone = tones[r.Verdict]
	}
	if r.Threshold != c.Threshold && r.Threshold > 0 {
		threshold = table.Number(thresholdText(r.Threshold), r.Threshold)
	}
	if r.Margin > 0 && r.difference() {
		threshold = table.Number(Value(r.Margin, r.Unit), r.Threshold)
	}
	if r.P != nil {
		p = table.Number(fmt.Sprintf("%.3f", *r.P), *r.P)
		if *r.P < 0.001 {
			p.Text = "<0.001"
		}
	}
	if r.OldCount+r.NewCount > 0 {
		runs = table.Number(fmt.Sprintf("%d+%d", r.OldCount, r.NewCount), float64(r.OldCount+r.NewCount))
	}
	if r.RunsNeeded > 0 {
		needed = table.Number(strconv.Itoa(r.RunsNeeded), float64(r.RunsNeeded))
	}
	return []table.Cell{pkg, table.Text(r.Name), valueCell(r.Old, r.Unit), valueCell(r.New, r.Unit), change, r.shiftCell(), threshold, p, runs, needed, table.Text(r.Note)}
}

// shiftCell shows what the verdict rests on: as a share of the old median, or as an amount.
func (r *Row) shiftCell() table.Cell {
	if r.Low == nil {
		return table.Cell{}
	}
	value := *r.Shift
	text := func(amount float64) string { return Absolute(amount, r.Unit) }
	if !r.difference() && *r.Old > 0 {
		value /= *r.Old
		text = func(amount float64) string { return units.Change(amount / *r.Old) }
	}
	return table.Number(fmt.Sprintf("%s (%s to %s)", text(*r.Shift), text(*r.Low), text(*r.High)), value)
}

func valueCell(v *float64, unit string) table.Cell {
	if v == nil {
		return table.Cell{}
	}
	return table.Number(Value(*v, unit), *v).With(table.Datum(*v), unit)
}
