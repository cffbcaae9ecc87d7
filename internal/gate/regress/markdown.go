package regress

import (
	"fmt"
	"html"
	"io"
	"sort"
	"strings"

	"gpubench/internal/text/safe"
)

const (
	// markdownBytes keeps within the 65,536 characters of a comment on GitHub, with
	// room for a few lines of the user's own.
	markdownBytes = 60_000
	// preambleBytes is the most of that for the lines above the tables, and
	// longestLine the most characters of one.
	preambleBytes, longestLine = 15_000, 500
	// sectionBytes is kept for each later section's caption and count.
	sectionBytes = 400
)

// Markdown writes the comparison for a job summary or a comment, with the
// uneventful rows folded away. Rows that do not fit are left out, from the least important.
func (c *Comparison) Markdown(w io.Writer) error {
	var out strings.Builder
	line := func(format, text string) {
		if out.Len() < preambleBytes {
			fmt.Fprintf(&out, format, safe.Markdown(safe.Clip(text, longestLine)))
		}
	}
	line("## %s\n\n", c.Headline())
	for _, note := range c.Notes {
		line("> %s\n\n", note)
	}
	for _, text := range c.setup() {
		line("- %s\n", text)
	}
	sections := c.sections()
	for i, s := range sections {
		room := markdownBytes - out.Len() - sectionBytes*(len(sections)-1-i)
		const shortestRow = 16
		most := min(len(s.Rows), max(room, 0)/shortestRow)
		if len(s.markdown(most)) > room {
			most = max(0, sort.Search(most, func(rows int) bool { return len(s.markdown(rows)) > room })-1)
		}
		out.WriteString(s.markdown(most))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// markdown writes the section with its first rows.
func (s section) markdown(rows int) string {
	caption, more := s.Caption, ""
	if extra := len(s.Rows) - rows; extra > 0 {
		s.Rows, more = s.Rows[:rows], fmt.Sprintf("\n%d more rows are in the other formats.\n", extra)
	}
	if !s.folded {
		return "\n" + s.Markdown() + more
	}
	s.Caption = ""
	return fmt.Sprintf("\n<details><summary>%s</summary>\n\n%s%s\n</details>\n", html.EscapeString(caption), s.Markdown(), more)
}
