package output

import (
	"regexp"
	"strings"
)

// line is a line of output, taken apart.
type line struct {
	text string
	// form is the text with "#" for each number, "@" for each timing and single spaces.
	form    string
	numbers []string
}

const (
	numberPattern = `[-+]?(?:0x[0-9a-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)`
	// A unit of time, or of anything for each second.
	unitPattern = `(?:[nuµμm]?s|(?:nano|micro|milli|[num])?sec(?:ond)?s?|cycles|[kmgt]?flops?|fps|[a-z]+/s(?:ec(?:ond)?)?)`
)

var (
	number = regexp.MustCompile(`(?i)` + numberPattern)
	// A time of day is one piece, so that the turn of a minute changes nothing.
	clock     = regexp.MustCompile(`\b\d\d?:\d\d:\d\d(?:[.,]\d+)?`)
	unitAfter = regexp.MustCompile(`(?i)^\s*[(\[]?` + unitPattern + `[)\]]?(?:$|[\s,;.|)\]])`)
	// "s = 5" names a variable, and "time (s) = 5" a unit.
	labelBefore = regexp.MustCompile(`(?i)(?:[(\[]` + unitPattern + `[)\]]|[\s_](?:[num]s|seconds|[kmgt]flops|[a-z]+/s)|` +
		`(?:\b|_)(?:time|runtime|elapsed|took|speed-?up|bandwidth|throughput))\s*[:=]?\s*$`)
	// verdict finds a line of words alone that can tell of a result.
	verdict = regexp.MustCompile(`(?i)pass|fail|success|\bok\b|correct|match|valid|verif|error|wrong|true|false|\byes\b|\bno\b`)
)

// labelReach is how far from a number its label or unit is looked for.
const labelReach = 32

func parseLines(text string) []line {
	var lines []line
	for text := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.TrimSpace(text) != "" {
			lines = append(lines, parseLine(text))
		}
	}
	return lines
}

// parseLine sets timings aside by their units and labels. Repeats alone would
// not show them all: a steady time printed with few digits never varies, and
// then changes in just the variant that is faster.
func parseLine(text string) line {
	l := line{text: text}
	if strings.Contains(text, ":") {
		text = clock.ReplaceAllString(text, "@")
	}
	var form strings.Builder
	done := 0
	for _, at := range number.FindAllStringIndex(text, -1) {
		if at[0] < done {
			continue
		}
		before, after := text[done:at[0]], text[at[1]:min(len(text), at[1]+labelReach)]
		form.WriteString(before)
		done = at[1]
		if unit := unitAfter.FindString(after); unit != "" {
			form.WriteString(" @ ")
			done += len(strings.TrimRight(unit, " \t,;.|"))
		} else if len(before) > 2 && labelBefore.MatchString(before[max(0, len(before)-labelReach):]) {
			form.WriteString(" @ ")
		} else {
			form.WriteString(" # ")
			l.numbers = append(l.numbers, text[at[0]:at[1]])
		}
	}
	l.form = strings.Join(strings.Fields(form.String()+text[done:]), " ")
	return l
}
