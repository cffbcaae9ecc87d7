// Package safe keeps text from a file as text wherever it is shown: in a
// terminal, a CI log, Markdown, a spreadsheet, a picture, a shell or a file's name.
package safe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns text as one line that a terminal, XML or a font can only display.
// Line breaks and tabs become spaces. Other control characters, invisible
// formatting such as direction overrides, and invalid UTF-8 become U+FFFD. A
// backslash breaks whatever a CI system would obey as a command.
func Line(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case hidden(r):
			return utf8.RuneError
		}
		return r
	}, text)
	return breakCommands(text, func(mark byte) string { return `\` + string(mark) })
}

// logCommand matches the start of a command to GitHub Actions, Azure Pipelines or
// TeamCity. Its group is the second of the two marks. Any word counts where it
// could begin a line, and within a name only the commands that do harm, so that
// C++ names stay as they are.
var logCommand = regexp.MustCompile(`(?i)#(#)(?:vso|teamcity)?\[|(?:^|\s):(:)[\w-]+(?: |::)|` +
	`:(:)(?:error|warning|notice|stop-commands|(?:add|set|save|remove)-\w+)(?: |::)`)

// breakCommands replaces the second mark of each command. The replacement must be
// visible, since GitHub's runner ignores characters that have no width.
func breakCommands(text string, replace func(mark byte) string) string {
	if !strings.Contains(text, "##") && !strings.Contains(text, "::") {
		return text
	}
	var out strings.Builder
	for m := logCommand.FindStringSubmatchIndex(text); m != nil; m = logCommand.FindStringSubmatchIndex(text) {
		at := max(m[2], m[4], m[6])
		out.WriteString(text[:at] + replace(text[at]))
		text = text[at+1:]
	}
	return out.String() + text
}

func hidden(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) || r == 0xFFFE || r == 0xFFFF
}

// JSON returns encoded JSON with the same value, in which the characters that
// Line would replace are escapes. Package json escapes only some of them.
func JSON(encoded []byte) []byte {
	out := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r < ' ' || !hidden(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	// Two marks in a row can only be within a string.
	return []byte(breakCommands(string(out), func(mark byte) string { return fmt.Sprintf(`\u%04x`, mark) }))
}

// WriteJSON writes a value as indented JSON that is safe in a terminal or a log.
func WriteJSON[T any](w io.Writer, value T) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = w.Write(append(JSON(encoded), '\n'))
	}
	return err
}

// Clip returns Line(text) in at most limit characters, ending in "…" if it was cut.
func Clip(text string, limit int) string {
	if utf8.RuneCountInString(text) > limit {
		return Line(fmt.Sprintf("%.*s", max(limit-1, 0), text)) + "…"
	}
	return Line(text)
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~$&]")
	// Forges turn these into links, mentions and emoji even when they are escaped.
	autolink = regexp.MustCompile(`(?i)[@#]\w|://|www\.|:[a-z0-9+\\_-]+:`)
	// blockStart is what would begin a heading, a list or a rule.
	blockStart = regexp.MustCompile(`^(?:[#=]|[+-](?:[ -]|$)|\d+[.)](?: |$))`)
)

// Markdown returns Line(text) escaped for a paragraph, a list item or a table
// cell. A word joiner, which has no width, breaks addresses and mentions.
func Markdown(text string) string {
	text = markup.ReplaceAllString(strings.TrimSpace(Line(text)), `\$0`)
	text = autolink.ReplaceAllStringFunc(text, func(link string) string { return link[:1] + "\u2060" + link[1:] })
	return blockStart.ReplaceAllStringFunc(text, func(start string) string {
		digits := len(start) - len(strings.TrimLeft(start, "0123456789"))
		return start[:digits] + `\` + start[digits:]
	})
}

// Fenced returns lines as a Markdown code block that none of them can close.
func Fenced(lines ...string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(Line(line) + "\n")
	}
	longest, run := 2, 0
	for _, r := range body.String() {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1) + "\n"
	return fence + body.String() + fence
}

// formula finds the start of a formula at the start of a cell, or after the
// semicolon at which spreadsheets in many locales split a line.
var formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)

// CSV returns Line(text) so that a spreadsheet does not take it for a formula.
// It is for text: a negative number would be quoted too.
func CSV(text string) string { return formula.ReplaceAllString(Line(text), "$1'$2") }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// FileName returns at most 60 lower-case ASCII letters, digits and inner
// hyphens from text, or "x" where it has none.
func FileName(text string) string {
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 60)], "-"), "x")
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command returns args as one line that a POSIX shell reads back as those words.
func Command(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Line(arg)
		if !plainWord.MatchString(arg) || i == 0 && strings.Contains(arg, "=") {
			words[i] = "'" + strings.ReplaceAll(words[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
