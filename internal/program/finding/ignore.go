package finding

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Pattern chooses the findings of one kind, about one symbol or, if that is empty, about any.
type Pattern struct {
	ID     ID
	Symbol string
}

// ParsePattern reads "ID" or "ID:SYMBOL".
func ParsePattern(text string) (Pattern, error) {
	id, symbol, hasSymbol := strings.Cut(text, ":")
	p := Pattern{ID(strings.TrimSpace(id)), plain(symbol)}
	known := slices.Concat(Harmful, harmless)
	if !slices.Contains(known, p.ID) {
		slices.Sort(known)
		return Pattern{}, fmt.Errorf("%q is no kind of finding: choose one of %s", p.ID, known)
	}
	if hasSymbol && p.Symbol == "" {
		return Pattern{}, errors.New("write a symbol after the colon, or leave the colon out")
	}
	return p, nil
}

// plain drops what differs between two spellings of one C++ name.
func plain(symbol string) string {
	return strings.TrimPrefix(strings.Join(strings.Fields(symbol), ""), "::")
}

// Without returns the findings that no pattern chooses.
func Without(findings []Finding, patterns []Pattern) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		return slices.ContainsFunc(patterns, func(p Pattern) bool {
			return p.ID == f.ID && (p.Symbol == "" || p.Symbol == plain(f.Symbol))
		})
	})
}
