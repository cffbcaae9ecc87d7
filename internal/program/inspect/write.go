package inspect

import (
	"fmt"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
	"gpubench/internal/text/wrap"
)

var kindWords = map[Kind]string{Fixed: "at fixed offsets", Uniform: "at a uniform index", PerThread: "at a per-thread index"}

// Text returns the report for a terminal.
func (r *Report) Text() string {
	modules := table.Table{Columns: []table.Column{{Name: "module in"}, {Name: "code read"}, {Name: "constant memory", Number: true},
		{Name: "of 64 KiB", Number: true}, {Name: "largest symbol"}}}
	for _, m := range r.Modules {
		modules.Add(table.Text(m.File), table.Text(m.Architecture), table.Text(units.Size(m.ConstantBytes)),
			table.Text(fmt.Sprintf("%.1f%%", 100*float64(m.ConstantBytes)/bankBytes)), table.Text(m.Constants[0]))
	}
	symbols := table.Table{Columns: []table.Column{{Name: "symbol"}, {Name: "space"}, {Name: "size", Number: true}}}
	for _, s := range r.Symbols {
		symbols.Add(table.Text(s.Name), table.Text(string(s.Space)), table.Text(units.Size(s.Bytes)))
	}
	reads := table.Table{Columns: []table.Column{{Name: "kernel"}, {Name: "reads"}, {Name: "how"}}}
	for _, read := range r.Reads {
		reads.Add(table.Text(safe.Clip(read.Kernel, 200)), table.Text(read.which()), table.Text(kindWords[read.Kind]))
	}

	var out strings.Builder
	out.WriteString(wrap.Paragraph("Architectures: ", "  ", strings.Join(r.Architectures, ", ")))
	if len(r.Symbols) == 0 {
		out.WriteString("\nThere is no __constant__ or __device__ variable.\n")
	}
	for _, t := range []table.Table{modules, symbols, reads} {
		if len(t.Rows) > 0 {
			out.WriteString("\n" + t.Text())
		}
	}
	out.WriteString("\n" + finding.Text(r.Findings))
	for _, note := range r.Notes {
		out.WriteString(wrap.Paragraph("Note: ", "  ", note))
	}
	return out.String()
}
