package cli

import (
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/wrap"
)

// workerOutput quotes, for a terminal, the first worker that printed something
// before it crashed or hung. It is empty if none did. No file holds these lines.
func workerOutput(run *result.Run) string {
	failures := []*result.Failure{run.SelfTest}
	for _, c := range run.Cases {
		failures = append(failures, c.Failure)
	}
	i := slices.IndexFunc(failures, func(f *result.Failure) bool { return f != nil && f.Output != "" })
	if i < 0 {
		return ""
	}
	// A Go crash names its cause at the start, and a library's at the end.
	const linesPerEnd = 4
	lines := strings.FieldsFunc(failures[i].Output, func(r rune) bool { return r == '\n' })
	if len(lines) > 2*linesPerEnd+1 {
		lines = slices.Concat(lines[:linesPerEnd], []string{"…"}, lines[len(lines)-linesPerEnd:])
	}
	const indent = "  > "
	var text strings.Builder
	text.WriteString("A worker that failed printed this, which is not saved:\n")
	for _, line := range lines {
		text.WriteString(indent + safe.Clip(line, wrap.Width-len(indent)) + "\n")
	}
	return text.String()
}
