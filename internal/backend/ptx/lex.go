package ptx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// lexer splits PTX into words and single marks. Its first error ends the text,
// so a parser need only stop at the empty token and then look at err.
type lexer struct {
	text  string
	start int // of token
	token string
	err   error
}

func newLexer(text string, start int) *lexer {
	l := &lexer{text: text}
	l.seek(start)
	return l
}

// next returns the current token and moves on.
func (l *lexer) next() string {
	token := l.token
	l.seek(l.start + len(token))
	return token
}

// seek makes the first token at or after offset current.
func (l *lexer) seek(offset int) {
	rest := skipBlank(l.text[offset:])
	if l.err != nil {
		rest = ""
	}
	l.start = len(l.text) - len(rest)
	l.token = rest[:tokenLength(rest)]
}

func skipBlank(s string) string {
	for {
		switch {
		case s != "" && s[0] <= ' ':
			s = s[1:]
		case strings.HasPrefix(s, "//"):
			_, s, _ = strings.Cut(s, "\n")
		case strings.HasPrefix(s, "/*"):
			_, s, _ = strings.Cut(s[2:], "*/")
		default:
			return s
		}
	}
}

func tokenLength(s string) int {
	if s == "" {
		return 0
	}
	if s[0] == '"' {
		return strings.IndexByte(s[1:], '"') + 2
	}
	n := 0
	for n < len(s) {
		switch {
		case isWordByte(s[n]):
			n++
		case n > 0 && strings.HasPrefix(s[n:], "::"):
			n += 2
		default:
			return max(n, 1)
		}
	}
	return n
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c == '%' || c == '.'
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// accept moves past the current token if it is this one.
func (l *lexer) accept(token string) bool {
	if l.token != token {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(token string) {
	if !l.accept(token) {
		l.fail("expected %q, found %q", token, l.token)
	}
}

// until reports whether tokens remain before end, and moves past end if not.
func (l *lexer) until(end string) bool {
	if l.token == "" {
		l.fail("the text ends before %q", end)
		return false
	}
	return !l.accept(end)
}

func (l *lexer) skipPast(end string) {
	for l.until(end) {
		l.next()
	}
}

func (l *lexer) skipLine() {
	line, _, _ := strings.Cut(l.text[l.start:], "\n")
	l.seek(l.start + len(line))
}

// skipBlock moves past the braces that open at the current token, much faster
// than reading what they hold.
func (l *lexer) skipBlock() {
	depth := 0
	for i := l.start; i < len(l.text); i++ {
		switch l.text[i] {
		case '/':
			i = max(i, len(l.text)-len(skipBlank(l.text[i:]))-1)
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				l.seek(i + 1)
				return
			}
		}
	}
	l.fail("a brace is never closed")
}

func (l *lexer) fail(format string, args ...any) { l.failAt(l.start, format, args...) }

func (l *lexer) failAt(offset int, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("PTX line %d: %s", lineAt(l.text, offset), fmt.Sprintf(format, args...))
	}
	l.seek(len(l.text))
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func (l *lexer) atNumber() bool { return l.token == "-" || l.token != "" && isDigit(l.token[0]) }

// literal reads a number and returns its bits as a value of type t.
func (l *lexer) literal(t dataType) uint64 {
	start, negative := l.start, l.accept("-")
	word := l.next()
	if f, ok := parseFloat(word); ok {
		if negative {
			f = -f
		}
		switch {
		case !negative && len(word) == 10 && word[1]|0x20 == 'f' && t.bytes <= 4:
			bits, _ := strconv.ParseUint(word[2:], 16, 32) // a NaN keeps its payload
			return bits
		case t.bytes == 4:
			return uint64(math.Float32bits(float32(f)))
		}
		return math.Float64bits(f)
	}
	v, err := strconv.ParseUint(strings.TrimSuffix(word, "U"), 0, 64)
	if err != nil {
		l.failAt(start, "%q is not a number", word)
	}
	if negative {
		return -v
	}
	return v
}

func parseFloat(word string) (float64, bool) {
	if len(word) > 2 && word[0] == '0' {
		switch word[1] | 0x20 {
		case 'f':
			bits, err := strconv.ParseUint(word[2:], 16, 32)
			return float64(math.Float32frombits(uint32(bits))), err == nil
		case 'd':
			bits, err := strconv.ParseUint(word[2:], 16, 64)
			return math.Float64frombits(bits), err == nil
		}
	}
	if !strings.Contains(word, ".") {
		return 0, false
	}
	f, err := strconv.ParseFloat(word, 64)
	return f, err == nil
}

// count reads a size, an alignment or a number of registers.
func (l *lexer) count() int {
	n := l.literal(b64)
	if n > maxVariableBytes {
		l.fail("%d is too large", n)
		return 0
	}
	return int(n)
}

// displacement reads the "+4" or "+-4" that may follow a name.
func (l *lexer) displacement() uint64 {
	if l.accept("+") || l.token == "-" {
		return l.literal(b64)
	}
	return 0
}
