package inspect

import (
	"slices"
	"strings"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/finding"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// maxListed is the most names in a list within a sentence.
const maxListed = 5

// Words says how a kernel of this kind reads.
func (k Kind) Words() string {
	return map[Kind]string{Fixed: "at fixed offsets", Uniform: "at one index for the whole warp", PerThread: "at a per-thread index"}[k]
}

// Document returns the report for a reader.
func (r *Report) Document() *document.Document {
	modules := table.Table{Caption: "Each row is one module of the file: one source file, or all those that were linked with -rdc=true.",
		Columns: []table.Column{{Name: "file"}, {Name: "architecture"}, {Name: "constant memory", Number: true},
			{Name: "share of 64 KiB", Number: true}, {Name: "largest symbol"}}}
	for _, m := range r.Modules {
		modules.Add(table.Text(m.File), table.Text(m.Architecture), table.Text(units.Size(m.ConstantBytes)),
			table.Text(units.Percent(float64(m.ConstantBytes)/bankBytes)), table.Text(m.Constants[0]))
	}
	symbols := table.Table{Columns: []table.Column{{Name: "symbol"}, {Name: "memory"}, {Name: "size", Number: true}}}
	for _, s := range r.Symbols {
		symbols.Add(table.Text(s.Name), table.Text(string(s.Space)), table.Text(units.Size(s.Bytes)))
		if s.Space == Global {
			symbols.Caption = "Only tables in constant memory get an estimate. `gpubench tune` measures whether a table in global memory would be faster elsewhere."
		}
	}
	reads := table.Table{Columns: []table.Column{{Name: "kernel"}, {Name: "reads"}, {Name: "how"}, {Name: "use"}, {Name: "time with constant ÷ time with global", Number: true}}}
	var reasons document.List
	for _, read := range r.Reads {
		kernel, ratio := safe.Clip(read.Kernel, 200), ""
		if read.Ratio > 0 {
			ratio = units.Times(1 / read.Ratio)
		}
		reads.Add(table.Text(kernel), table.Text(read.Which()), table.Text(read.Kind.Words()), table.Text(string(read.Advice)), table.Text(ratio))
		found := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Kernel == read.Kernel && f.Symbol == read.Symbol })
		if !found && (read.Advice == readcost.Global || read.Advice == readcost.Constant && read.Ratio > 1+stat.SameWithin) {
			reasons.Items = append(reasons.Items, document.Item{Lead: kernel + ", " + read.Which() + ":", Text: read.Reason})
		}
	}
	if len(r.MeasuredOn) > 0 {
		reads.Caption = "The last column is an estimate, and above 1 it favours global memory. It is based on measurements of " + prose.List(r.MeasuredOn) +
			", and assumes that the kernel fills the GPU, in blocks at least 32 threads wide."
	}

	d := &document.Document{}
	d.Add(document.Paragraph{Lead: "Architectures:", Text: strings.Join(r.Architectures, ", ")})
	if len(r.Symbols) == 0 {
		d.Add(document.Paragraph{Text: "There is no __constant__ or __device__ variable."})
	}
	d.Add(document.Table{Table: modules}, document.Table{Table: symbols}, document.Table{Table: reads}, reasons, finding.Blocks(r.Findings))
	for _, text := range r.Unchecked {
		d.Add(document.Paragraph{Lead: "Not checked:", Text: text})
	}
	return d
}
