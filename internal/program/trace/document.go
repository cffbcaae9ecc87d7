package trace

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// JSON writes trace.json.
func (r *Report) JSON(w io.Writer) error {
	return safe.WriteJSON(w, r)
}

// Document returns the report for a terminal and a page.
func (r *Report) Document() *document.Document {
	d := &document.Document{Title: "Trace of " + safe.Clip(safe.Command(r.Command), 200), Rest: "trace.html"}
	symbols := []document.Block{document.Paragraph{Text: "No symbol was copied."}}
	if len(r.Symbols) > 0 {
		symbols = []document.Block{document.Table{Table: r.symbolTable().Compact()}, document.Paragraph{Style: document.Muted,
			Text: "An unchanged copy wrote the value that was already there. Host time is the time inside the copy calls. It includes any waiting for " +
				"earlier kernels, and any set-up in calls that had to load the module or create the context. Copies in graphs are not counted."}}
	}
	var kernels document.Block = document.Paragraph{Text: "No kernel was launched."}
	if len(r.Kernels) > 0 {
		kernels = document.Table{Table: r.kernelTable().Compact()}
	}
	d.Add(
		document.Paragraph{Style: document.Lede, Text: r.headline()},
		document.Section{Heading: "Findings", Blocks: r.findingBlocks()},
		document.Section{Heading: "Symbols", Blocks: symbols},
		document.Section{Heading: "Kernels", Blocks: []document.Block{kernels}},
	)
	return d
}

func (r *Report) findingBlocks() []document.Block {
	blocks := []document.Block{finding.Blocks(r.Findings)}
	var unchecked document.List
	for _, text := range r.Unchecked {
		unchecked.Items = append(unchecked.Items, document.Item{Lead: "Not checked:", Text: text})
	}
	blocks = append(blocks, unchecked)
	var minor []string
	for _, f := range r.Minor {
		minor = append(minor, fmt.Sprintf("%s (%s)", f.ID, f.Symbol))
	}
	if len(minor) > 0 {
		blocks = append(blocks, document.Paragraph{Style: document.Muted, Text: "These findings would save too little time to matter, and only trace.json describes them: " + prose.List(minor) + "."})
	}
	return blocks
}

func (r *Report) kernelTotals() (launches, deviceNS int64) {
	for _, k := range r.Kernels {
		launches, deviceNS = launches+k.Launches, deviceNS+k.DeviceNS
	}
	return launches, deviceNS
}

func (r *Report) headline() string {
	var count, failed, hostNS int64
	for _, s := range r.Symbols {
		count, failed, hostNS = count+s.Copies, failed+s.Failed, hostNS+s.HostNS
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
	if r.Fault != "" {
		line += ". A kernel faulted with " + r.Fault
	}
	line += ". It made " + units.Count(int(count), "symbol copy")
	if count > 0 {
		line += " (" + units.Time(float64(hostNS)) + " on the host)"
	}
	if failed > 0 {
		line += ", " + units.Count(int(failed), "failed copy")
	}
	line += " and " + units.Count(int(launches), "kernel launch")
	if deviceNS > 0 {
		line += " (" + units.Time(float64(deviceNS)) + " on the GPU)"
	}
	return line + "."
}

func whole(n int64) table.Cell { return table.Number(strconv.FormatInt(n, 10), float64(n)) }

func duration(ns float64) table.Cell { return table.Number(units.Time(ns), ns) }

func shareCell(share float64) table.Cell { return table.Number(units.Percent(share), 100*share) }

// unlessZero blanks a cell, so that a column of zeros is left out.
func unlessZero(n int64, cell table.Cell, tone table.Tone) table.Cell {
	cell.Tone = tone
	if n == 0 {
		cell.Text = ""
	}
	return cell
}

func counted(name string) table.Column { return table.Column{Name: name, Number: true} }

// measuredIn heads a column that a download gives as plain numbers in a unit.
func measuredIn(unit, name string) table.Column {
	return table.Column{Name: name, Number: true, CSV: []string{name + " (" + unit + ")"}}
}

func (r *Report) symbolTable() table.Table {
	t := table.Table{ID: "trace-symbols", Columns: []table.Column{
		{Name: "symbol"}, counted("copies to"), counted("unchanged"), counted("copies from"), counted("failed"), measuredIn("B", "bytes"),
		measuredIn("ns", "host time"), measuredIn("%", "share of run"), measuredIn("ns", "waiting"), measuredIn("ns", "set-up"),
	}}
	for _, s := range r.Symbols {
		t.Add(table.Text(s.Name), whole(s.Writes), whole(s.Unchanged), whole(s.Reads), unlessZero(s.Failed, whole(s.Failed), table.Bad),
			table.Number(units.Size(int(s.Bytes)), float64(s.Bytes)), duration(float64(s.HostNS)), shareCell(s.Share),
			unlessZero(s.WaitNS, duration(float64(s.WaitNS)), table.Muted), unlessZero(s.SetupNS, duration(float64(s.SetupNS)), table.Muted))
	}
	return t
}

func (r *Report) kernelTable() table.Table {
	t := table.Table{ID: "trace-kernels", Columns: []table.Column{
		{Name: "kernel"}, counted("launches"), measuredIn("ns", "GPU time"), measuredIn("ns", "per launch"), measuredIn("%", "share of run"),
	}}
	for _, k := range r.Kernels {
		var total, mean, share table.Cell
		if timed := k.Launches - k.Untimed; timed > 0 {
			total, mean, share = duration(float64(k.DeviceNS)), duration(float64(k.DeviceNS)/float64(timed)), shareCell(r.share(k.DeviceNS))
		}
		t.Add(table.Text(safe.Clip(k.Name, 200)), whole(k.Launches), total, mean, share)
	}
	return t
}
