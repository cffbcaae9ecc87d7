package dataset

import (
	"strings"
	"unicode"
)

var (
	// escape matches a terminal's colour codes and its longer control strings.
	escape = lazily(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]_][^\x07\x1b]*(?:\x07|\x1b\\)|\([A-Z])`)
	// stamp matches the time that a CI system puts before a line, with the job
	// and step that GitHub's client adds and the stream that GitLab adds.
	stamp = lazily(`^(?:[^\t]*\t[^\t]*\t\x{feff}?)?\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[.,\d]*(?:Z|[+-]\d\d:?\d\d)?\]?(?: \d\d[OE][ +]| |$)`)
	// testLog matches the place that t.Log puts before its text.
	testLog = lazily(`\.go:\d+: `)
)

// logLines splits text into lines without what a terminal or a CI system added.
func logLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if len(line) > maxLineBytes {
			lines[i] = ""
			continue
		}
		line = plain(line)
		if hasClock(line) {
			line = line[len(stamp().FindString(line)):]
		}
		lines[i] = line
	}
	if columns := prefixColumns(lines); columns > 0 {
		for i, line := range lines {
			lines[i] = dropColumns(line, columns)
		}
	}
	return lines
}

func plain(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return escape().ReplaceAllString(line, "")
}

// hasClock is a quick test that a line may hold a stamp.
func hasClock(line string) bool {
	return strings.Count(line, ":") >= 2 && !strings.HasPrefix(line, `{"`)
}

// prefixColumns counts the words that stand before every result and every
// event. Any other prefix is found this way: a time in another form, a
// container's name, a build step's number, a quotation mark.
func prefixColumns(lines []string) int {
	fewest := -1
	for _, line := range lines {
		at := strings.Index(line, `{"`)
		if !isEvent(line[max(at, 0):]) {
			at = resultStart(line)
		}
		if at < 0 || at > 0 && testLog().MatchString(line[:at]) {
			continue
		}
		columns := len(strings.Fields(line[:at]))
		if columns > 0 && !unicode.IsSpace(rune(line[at-1])) {
			columns--
		}
		if columns == 0 {
			return 0
		}
		if fewest < 0 || columns < fewest {
			fewest = columns
		}
	}
	return fewest
}

func dropColumns(line string, columns int) string {
	for range columns {
		_, line = cutWord(line)
	}
	return strings.TrimPrefix(line, " ")
}

// cutWord returns the first word of text, and the rest with its leading space.
func cutWord(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}
