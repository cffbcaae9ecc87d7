package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const contextLines = 3

// Patch returns the change as a unified diff for `patch -p1` or `git apply`,
// in which the file is called name.
func (c Change) Patch(name string) string {
	before, after := slices.Collect(strings.Lines(c.Before)), slices.Collect(strings.Lines(c.After))
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", header("a/"+name), header("b/"+name))
	line := func(sign, text string) {
		if out.WriteString(sign + text); !strings.HasSuffix(text, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
	for i := 0; i < len(before); i++ {
		if before[i] == after[i] {
			continue
		}
		start, last := max(0, i-contextLines), i
		for ; i < len(before) && i <= last+2*contextLines; i++ {
			if before[i] != after[i] {
				last = i
			}
		}
		end := min(len(before), last+contextLines+1)
		fmt.Fprintf(&out, "@@ -%[1]d,%[2]d +%[1]d,%[2]d @@\n", start+1, end-start)
		for j := start; j < end; j++ {
			if before[j] == after[j] {
				line(" ", before[j])
			} else {
				line("-", before[j])
				line("+", after[j])
			}
		}
		i = last
	}
	return out.String()
}

// header writes a name so that patch reads all of it.
func header(name string) string {
	if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.Contains(name, " ") {
		return quoted
	}
	return name
}
