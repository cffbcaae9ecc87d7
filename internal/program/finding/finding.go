// Package finding is what inspect and trace have to say about a program.
package finding

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/text/wrap"
)

// Finding is one fault or waste. Its text ends with the fix.
type Finding struct {
	ID ID `json:"id"`
	// Symbol and Kernel are named as in the source, or are empty.
	Symbol string `json:"symbol"`
	Kernel string `json:"kernel"`
	Text   string `json:"text"`
}

// ID is a kind of finding. Scripts rely on the values.
type ID string

// What machine code shows.
const (
	NoImage        ID = "no-image"
	NearLimit      ID = "near-limit"
	PerThreadIndex ID = "per-thread-index"
	LoopedUniform  ID = "looped-uniform"
)

// What a run shows.
const (
	UnchangedCopy   ID = "unchanged-copy"
	ManySmallCopies ID = "many-small-copies"
	FirstCall       ID = "first-call"
	FailedCopy      ID = "failed-copy"
	StreamRace      ID = "stream-race"
	UnsetInContext  ID = "unset-in-context"
	LostInReset     ID = "lost-in-reset"
)

// Harmful has the kinds that break a program, where the others only slow it.
// Those that do so with no error come first.
var Harmful = []ID{StreamRace, UnsetInContext, LostInReset, FailedCopy, NoImage}

// Harms reports whether the kind is Harmful.
func (id ID) Harms() bool { return slices.Contains(Harmful, id) }

// Text numbers findings for a terminal.
func Text(findings []Finding) string {
	if len(findings) == 0 {
		return "No findings.\n"
	}
	var out strings.Builder
	for i, f := range findings {
		number := fmt.Sprintf("%d. ", i+1)
		out.WriteString(wrap.Paragraph(number, strings.Repeat(" ", len(number)), fmt.Sprintf("[%s] %s", f.ID, f.Text)))
	}
	return out.String()
}
