package ptx

import (
	"slices"
	"strings"
)

// mnemonic is an instruction's first word, split at its dots. Decoding takes
// the modifiers that it knows, and any that is left makes the instruction unknown.
type mnemonic struct {
	name      string
	types     []dataType
	modifiers []string
}

func parseMnemonic(word string) mnemonic {
	parts := strings.Split(word, ".")
	m := mnemonic{name: parts[0], modifiers: parts[1:1]}
	for _, part := range parts[1:] {
		if t, ok := dataTypes[part]; ok {
			m.types = append(m.types, t)
		} else {
			m.modifiers = append(m.modifiers, part)
		}
	}
	return m
}

// take removes every modifier among choices, and returns the last or "".
func (m *mnemonic) take(choices ...string) string {
	taken := ""
	m.modifiers = slices.DeleteFunc(m.modifiers, func(modifier string) bool {
		if !slices.Contains(choices, modifier) {
			return false
		}
		taken = modifier
		return true
	})
	return taken
}

func (m *mnemonic) understood() bool { return len(m.modifiers) == 0 }
