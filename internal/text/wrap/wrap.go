// Package wrap fits text to a terminal.
package wrap

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"gpubench/internal/text/safe"
)

// Width is the most columns of a terminal that a report takes.
const Width = 120

// Paragraph returns text wrapped to Width, with first before its first line and
// rest before the others.
func Paragraph(first, rest, text string) string {
	room := Width - max(Columns(first), Columns(rest))
	return first + strings.Join(Lines(safe.Line(text), room), "\n"+rest) + "\n"
}

// words keeps a figure with its unit.
var words = regexp.MustCompile(`\S*\d (?:[nµm]?s|[KMG]iB|[kMGT]?B)\b\S*|\S+`)

// Lines breaks text at spaces, and inside a word only if that is wider than a line.
func Lines(text string, width int) []string {
	if Columns(text) <= width {
		return []string{text}
	}
	var lines []string
	line, used := "", 0
	for _, word := range words.FindAllString(text, -1) {
		if used > 0 && used+1+Columns(word) > width {
			lines, line, used = append(lines, line), "", 0
		} else if used > 0 {
			line, used = line+" ", used+1
		}
		for letters := uniseg.NewGraphemes(word); letters.Next(); {
			if used > 0 && used+letters.Width() > width {
				lines, line, used = append(lines, line), "", 0
			}
			line, used = line+letters.Str(), used+letters.Width()
		}
	}
	return append(lines, line)
}

// Columns returns how many columns of a terminal text takes. Most text is plain,
// and needs no segmenting.
func Columns(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && r != 'µ' && r != '±' }) {
		return uniseg.StringWidth(text)
	}
	return utf8.RuneCountInString(text)
}
