package inspect

import (
	"fmt"
	"strings"

	"gpubench/internal/program/finding"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

var kindWords = map[Kind]string{Fixed: "at fixed offsets", Uniform: "at a uniform index", PerThread: "at a per-thread index"}

// Document returns the report for a reader.
func (r *Report) Document() *document.Document {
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

	d := &document.Document{}
	d.Add(document.Paragraph{Lead: "Architectures:", Text: strings.Join(r.Architectures, ", ")})
	if len(r.Symbols) == 0 {
		d.Add(document.Paragraph{Text: "There is no __constant__ or __device__ variable."})
	}
	d.Add(document.Table{Table: modules}, document.Table{Table: symbols}, document.Table{Table: reads},
		finding.Blocks(r.Findings), document.Paragraphs(document.Note, r.Notes...))
	return d
}
