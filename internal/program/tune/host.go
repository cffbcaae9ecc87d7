package tune

import (
	"context"
	"slices"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/trace"
)

// minCopies is the number of symbol copies from which a program is worth a run of trace.
const minCopies = 10

// traceHost runs the original once more, for what trace finds outside the kernels. A failure only leaves that out.
func (t *tuner) traceHost(ctx context.Context) {
	var copies int64
	for _, s := range t.baseline.first.Symbols {
		copies += s.Copies
	}
	if copies < minCopies {
		return
	}
	t.say("Tracing the original's copies")
	if run, err := t.runWith(ctx, t.original, trace.Tracer{}); err == nil {
		t.baseline.host = slices.DeleteFunc(run.Findings, func(f finding.Finding) bool { return f.ID == finding.SlowRead })
	}
	for i := range t.baseline.host {
		f := &t.baseline.host[i]
		for _, text := range []*string{&f.Text, &f.File, &f.Other.File} {
			*text = inUsersPaths(*text, t.original.home)
		}
	}
}
