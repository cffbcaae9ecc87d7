package bench_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// selects reports whether go test runs a benchmark under -bench and -skip. It has
// no way to ask that beforehand.
func selects(bench, skip, name string) bool {
	parts := strings.Split(name, "/")
	selected := false
	for _, alternative := range splitPattern(bench, '|') {
		selected = selected || matchesParts(splitPattern(alternative, '/'), parts)
	}
	for _, alternative := range splitPattern(skip, '|') {
		patterns := splitPattern(alternative, '/')
		if skip != "" && len(patterns) <= len(parts) && matchesParts(patterns, parts) {
			return false
		}
	}
	return selected
}

func matchesParts(patterns, parts []string) bool {
	for i := range min(len(patterns), len(parts)) {
		if !regexp.MustCompile(patterns[i]).MatchString(parts[i]) { // go test has refused any that is invalid
			return false
		}
	}
	return true
}

// bracketed matches what a separator within does not split: an escaped character or a class.
var bracketed = regexp.MustCompile(`\\.|\[(\\.|[^\]])*\]`)

// splitPattern splits at each separator that is outside all brackets.
func splitPattern(pattern string, separator byte) (pieces []string) {
	plain := bracketed.ReplaceAllStringFunc(pattern, func(s string) string { return strings.Repeat(".", len(s)) })
	start, depth := 0, 0
	for i := range len(plain) {
		switch {
		case plain[i] == '(':
			depth++
		case plain[i] == ')':
			depth--
		case plain[i] == separator && depth == 0:
			pieces, start = append(pieces, pattern[start:i]), i+1
		}
	}
	return append(pieces, pattern[start:])
}

func TestCasesAreSelectedAsGoSelectsThem(t *testing.T) {
	const name = "BenchmarkCopy/call=cudaMemcpy/size=4KiB"
	for _, pattern := range []string{".", "Copy", "//4KiB", "Read|Copy/call", "(Read|Copy)/(a/b|Memcpy$)", `Copy/[/|c]all`, `Copy/\(|Copy`, "Copy///more"} {
		assert.True(t, selects(pattern, "", name), pattern)
	}
	for _, pattern := range []string{"Read", "Copy/size", "Read|Copy//=4B", "^Copy"} {
		assert.False(t, selects(pattern, "", name), pattern)
	}
	assert.False(t, selects(".", "Read|Copy//KiB", name))
	assert.True(t, selects(".", "Copy///more", name))
}
