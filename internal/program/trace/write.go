package trace

import (
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
	"gpubench/internal/text/wrap"
)

// JSON writes trace.json.
func (r *Report) JSON(w io.Writer) error {
	return safe.WriteJSON(w, r)
}

// shown is how many rows and findings of each kind the summary has.
const shown = 8

// Text returns the summary for a terminal.
func (r *Report) Text() string {
	var out strings.Builder
	out.WriteString(wrap.Paragraph("", "", r.headline()))
	for _, t := range []table.Table{r.symbolTable(), r.kernelTable()} {
		if more := len(t.Rows) - shown; len(t.Rows) > 0 {
			t.Rows = t.Rows[:min(shown, len(t.Rows))]
			out.WriteString("\n" + t.Compact().Text() + andMore(more))
		}
	}
	out.WriteString("\n" + finding.Text(r.Findings[:min(shown, len(r.Findings))]) + andMore(len(r.Findings)-shown))
	for _, note := range r.Notes {
		out.WriteString(wrap.Paragraph("Note: ", "  ", note))
	}
	return out.String()
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("and %d more in the report\n", n)
}

func (r *Report) kernelTotals() (launches, deviceNS int64) {
	for _, k := range r.Kernels {
		launches, deviceNS = launches+k.Launches, deviceNS+k.DeviceNS
	}
	return launches, deviceNS
}

func (r *Report) headline() string {
	var count, hostNS int64
	for _, s := range r.Symbols {
		count, hostNS = count+s.Copies, hostNS+s.HostNS
	}
	launches, deviceNS := r.kernelTotals()
	line := "The program ran for " + units.Time(float64(r.WallNS))
	if len(r.Devices) > 0 {
		line += " on " + strings.Join(r.Devices, " and ")
	}
	if r.Processes > 1 {
		line += ", in " + units.Count(r.Processes, "process")
	}
	if r.Signal != "" {
		line += ", and was ended by " + r.Signal
	} else if r.ExitStatus != 0 {
		line += fmt.Sprintf(", and exited with status %d", r.ExitStatus)
	}
	line += ". It made " + strings.Replace(copies(count), " ", " symbol ", 1)
	if count > 0 {
		line += " in " + units.Time(float64(hostNS))
	}
	line += " and " + units.Count(int(launches), "launch")
	if deviceNS > 0 {
		line += " with " + units.Time(float64(deviceNS)) + " of device time"
	}
	return line + "."
}

func whole(n int64) table.Cell { return table.Number(strconv.FormatInt(n, 10), float64(n)) }

func duration(ns float64) table.Cell { return table.Number(units.Time(ns), ns) }

// unlessZero blanks a cell, so that a column of zeros is left out.
func unlessZero(n int64, cell table.Cell, tone table.Tone) table.Cell {
	cell.Tone = tone
	if n == 0 {
		cell.Text = ""
	}
	return cell
}

func columns(first string, numbers ...string) []table.Column {
	all := []table.Column{{Name: first}}
	for _, name := range numbers {
		all = append(all, table.Column{Name: name, Number: true})
	}
	return all
}

func (r *Report) symbolTable() table.Table {
	t := table.Table{Columns: columns("symbol", "writes", "unchanged", "reads", "failed", "bytes", "host time", "of run", "first-call part")}
	for _, s := range r.Symbols {
		t.Add(table.Text(s.Name), whole(s.Writes), whole(s.Unchanged), whole(s.Reads), unlessZero(s.Failed, whole(s.Failed), table.Bad),
			table.Number(units.Size(int(s.Bytes)), float64(s.Bytes)), duration(float64(s.HostNS)), table.Number(percent(s.Share), s.Share),
			unlessZero(s.SetupNS, duration(float64(s.SetupNS)), table.Muted))
	}
	return t
}

func (r *Report) kernelTable() table.Table {
	t := table.Table{Columns: columns("kernel", "launches", "device time", "mean", "of run")}
	for _, k := range r.Kernels {
		timed := k.Launches - k.Untimed
		t.Add(table.Text(safe.Clip(k.Name, 200)), whole(k.Launches), unlessZero(timed, duration(float64(k.DeviceNS)), ""),
			unlessZero(timed, duration(float64(k.DeviceNS)/float64(max(timed, 1))), ""),
			unlessZero(timed, table.Number(percent(r.share(k.DeviceNS)), r.share(k.DeviceNS)), ""))
	}
	return t
}

var body = template.Must(template.New("").Funcs(template.FuncMap{"line": safe.Line}).Parse(`
<h1>Trace of <code style="font-size: inherit">{{.Command}}</code></h1>
<p class="lede">{{line .Headline}}</p>
{{range .Notes}}<p class="notice">{{line .}}</p>{{end}}
<h2>Findings</h2>
{{range .Findings}}<section class="answer"><div>
<h3>{{line .Symbol}} <span class="badge {{if .ID.Harms}}bad{{else}}warn{{end}}">{{.ID}}</span></h3>
<p>{{line .Text}}</p></div></section>
{{else}}<p>No findings.</p>{{end}}
<h2>Symbols</h2>
{{if .Symbols.Rows}}{{.Symbols.HTML}}
<p class="muted">Host time is spent inside the calls, and includes any wait for earlier kernels. Its first-call part is in calls that had to load the module or create the context.</p>{{else}}<p>No symbol was copied.</p>{{end}}
<h2>Kernels</h2>
{{if .Kernels.Rows}}{{.Kernels.HTML}}{{else}}<p>No kernel was launched.</p>{{end}}
`))

// HTML writes the report as one page.
func (r *Report) HTML(w io.Writer) error {
	data := struct {
		Command, Headline string
		Notes             []string
		Findings          []finding.Finding
		Symbols, Kernels  table.Table
	}{safe.Clip(safe.Command(r.Command), 200), r.headline(), r.Notes, r.Findings, r.symbolTable().Compact(), r.kernelTable().Compact()}
	var out strings.Builder
	if err := body.Execute(&out, data); err != nil {
		return err
	}
	return page.Write(w, "gpubench trace: "+data.Command, template.HTML(out.String()))
}
