// Package prose puts words together into lists and sentences.
package prose

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// List words all the items: "a, b and c".
func List(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Some words at most maxShown items, and counts the rest: "a, b and 3 more".
func Some(items []string, maxShown int) string {
	if len(items) <= maxShown {
		return List(items)
	}
	return List(append(slices.Clone(items[:maxShown]), fmt.Sprintf("%d more", len(items)-maxShown)))
}

// Join puts separator between the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(kept, separator)
}

// Capital gives text a capital first letter. Text that may begin with a name from
// code, such as cudaMemcpy, must not be passed.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if !unicode.IsLower(first) {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Sentence makes a sentence of a clause, with Capital and a full stop.
func Sentence(clause string) string { return Capital(clause) + "." }
