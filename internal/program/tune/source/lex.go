package source

import (
	"regexp"
	"slices"
	"strings"
)

// token is a word, a literal or a mark. Comments are not tokens.
type token struct {
	text     string
	at, line int
	// directive is the rest of a preprocessor line, whose token is "#".
	directive tokens
}

func (t token) end() int { return t.at + len(t.text) }

func (t token) is(texts ...string) bool { return slices.Contains(texts, t.text) }

func (t token) word() bool {
	return t.text != "" && wordByte(t.text[0]) && !digit(t.text[0]) && !strings.ContainsAny(t.text, `"'`)
}

type tokens []token

// get returns an empty token beyond either end.
func (ts tokens) get(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// closing returns the index of the bracket that closes the one at i, or len(ts).
func (ts tokens) closing(i int) int {
	for depth := 0; i < len(ts); i++ {
		switch ts[i].text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return i
}

// has reports whether any token is one of texts.
func (ts tokens) has(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.is(texts...) })
}

// subscripts counts the pairs of square brackets from i on, and returns the index after them.
func (ts tokens) subscripts(i int) (count, after int) {
	for ts.get(i).is("[") {
		count, i = count+1, ts.closing(i)+1
	}
	return count, i
}

// statementEnd returns the index of the first semicolon from i on, or of the end of the first block.
func (ts tokens) statementEnd(i int) int {
	for ; i < len(ts) && !ts[i].is(";", "{"); i++ {
		if ts[i].is("(") {
			i = ts.closing(i)
		}
	}
	if ts.get(i).is("{") {
		return ts.closing(i)
	}
	return min(i, len(ts))
}

// arguments splits what the parenthesis at i holds at its commas.
func (ts tokens) arguments(i int) (all []tokens) {
	start, end := i+1, ts.closing(i)
	for i++; i <= end && end < len(ts); i++ {
		switch {
		case ts[i].is("(", "[", "{"):
			i = ts.closing(i)
		case ts[i].is("<"):
			i = ts.closingAngle(i)
		case i > start && (i == end || ts[i].is(",")):
			all, start = append(all, ts[start:i]), i+1
		}
	}
	return all
}

// closingAngle returns the index of the ">" that closes the "<" at i, or i
// where that is a comparison.
func (ts tokens) closingAngle(i int) int {
	for j, depth := i, 0; j < len(ts) && !ts[j].is(";", "{", "}", ")"); j++ {
		switch ts[j].text {
		case "=":
			if !ts.get(i - 1).is("template") {
				return i
			}
		case "(", "[":
			j = ts.closing(j)
		case "<":
			depth++
		case ">":
			depth--
			if depth == 0 {
				return j
			}
		}
	}
	return i
}

func digit(c byte) bool { return '0' <= c && c <= '9' }

func wordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || digit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

const byteOrderMark = "\xef\xbb\xbf"

// loneReturn ends a line too, for the compiler.
var loneReturn = regexp.MustCompile(`\r+[^\r\n]`)

func lex(text string) tokens {
	text = loneReturn.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\r", "\n") })
	var all tokens
	into, line, lineStart := &all, 1, true
	at := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	for at < len(text) {
		size, blank := next(text[at:])
		piece := text[at : at+size]
		switch {
		case piece == "\n":
			into, lineStart = &all, true
		case blank:
		case piece == "#" && lineStart:
			all = append(all, token{text: piece, at: at, line: line})
			into, lineStart = &all[len(all)-1].directive, false
		default:
			*into, lineStart = append(*into, token{text: piece, at: at, line: line}), false
		}
		at, line = at+size, line+strings.Count(piece, "\n")
	}
	return all
}

var (
	lineComment = regexp.MustCompile(`^//(?:\\\r?\n|[^\n])*`)
	// A quotation that is never closed, as in the prose of an #error, ends with its line.
	quotation = regexp.MustCompile(`^(?:"(?:\\\r?\n|\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?)`)
	rawString = regexp.MustCompile(`^(?:u8|[uUL])?R"([^\s()\\]{0,16})\(`)
	// ">>" is two marks, since it may close two templates.
	longMarks = []string{"<<=", ">>=", "::", "->", "++", "--", "<<", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}
)

// next returns the size of what s starts with, and whether the compiler ignores it.
func next(s string) (size int, blank bool) {
	through := func(from int, end string) int {
		if i := strings.Index(s[from:], end); i >= 0 {
			return from + i + len(end)
		}
		return len(s)
	}
	switch c := s[0]; {
	case c <= ' ':
		return 1, true
	case strings.HasPrefix(s, "\\\n"), strings.HasPrefix(s, "\\\r\n"):
		return through(0, "\n"), true
	case strings.HasPrefix(s, "//"):
		return len(lineComment.FindString(s)), true
	case strings.HasPrefix(s, "/*"):
		return through(2, "*/"), true
	case c == '"' || c == '\'':
		return len(quotation.FindString(s)), false
	case wordByte(c):
		for size < len(s) && (wordByte(s[size]) || digit(c) && (s[size] == '.' || s[size] == '\'')) {
			size++
		}
		if s[size-1] == 'R' {
			if raw := rawString.FindStringSubmatch(s); raw != nil {
				return through(len(raw[0]), ")"+raw[1]+`"`), false
			}
		}
		return size, false
	}
	for _, mark := range longMarks {
		if strings.HasPrefix(s, mark) {
			return len(mark), false
		}
	}
	return 1, false
}
