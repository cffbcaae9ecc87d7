package sharing

import (
	"fmt"
	"strings"
)

// shape is a symbol's type, and the start of its name. Every shape is made of unsigned words.
type shape string

const (
	scalar    shape = "scalar"
	array     shape = "table"
	structure shape = "settings"
)

const (
	wordBytes = 4
	maxWords  = 16
	// structureWords is the size of Settings in run.cuh.
	structureWords = 6
	// firstInitialValue is above every value that a copy or a kernel writes.
	firstInitialValue = 9000
)

// symbol is one instance of a variable. The copies of a header's variable differ only in file and index.
type symbol struct {
	namespace, name    string
	shape              shape
	index, file, words int
	constant           bool
	initialised        bool
	inHeader           bool
	// staysZero marks a variable that nothing writes, and overridden one whose default a worker replaces.
	staysZero, overridden bool
}

func (v *symbol) qualifiedName() string { return v.namespace + "::" + v.name }

func (v *symbol) whole() part { return part{v, 0, v.words} }

func (v *symbol) initialValue(word int) uint32 {
	if !v.initialised {
		return 0
	}
	return uint32(firstInitialValue + word)
}

// element is the C++ expression for one word.
func (v *symbol) element(word int) string {
	switch {
	case v.shape == scalar:
		return v.name
	case v.shape == array:
		return fmt.Sprintf("%s[%d]", v.name, word)
	case word < 2:
		return v.name + []string{".rows", ".columns"}[word]
	default:
		return fmt.Sprintf("%s.weights[%d]", v.name, word-2)
	}
}

func (v *symbol) definition() string {
	text := "unsigned " + v.name
	switch v.shape {
	case array:
		text += fmt.Sprintf("[%d]", v.words)
	case structure:
		text = "Settings " + v.name
	}
	if v.initialised {
		values := make([]uint32, v.words)
		for i := range values {
			values[i] = v.initialValue(i)
		}
		text += " = " + braced(values)
	}
	if v.constant {
		return "__constant__ " + text + ";"
	}
	return "__device__ " + text + ";"
}

func braced(values []uint32) string {
	return "{" + strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ", ") + "}"
}

// part is a run of a symbol's words.
type part struct {
	symbol       *symbol
	first, count int
}

func (p part) overlaps(q part) bool {
	return p.symbol == q.symbol && p.first < q.first+q.count && q.first < p.first+p.count
}
