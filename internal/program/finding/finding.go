// Package finding is what inspect and trace have to say about a program.
package finding

import (
	"fmt"
	"slices"

	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
)

// Finding is one fault or waste. Its text ends with the fix.
type Finding struct {
	ID ID `json:"id"`
	// Symbol and Kernel are named as in the source, or are empty.
	Symbol string `json:"symbol"`
	Kernel string `json:"kernel"`
	Text   string `json:"text"`
	Place
}

// Place is where in the source something is. It is empty without line information.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// ID is a kind of finding. Scripts rely on the values.
type ID string

// What machine code shows.
const (
	NoImage        ID = "no-image"
	NearLimit      ID = "near-limit"
	PerThreadIndex ID = "per-thread-index"
	LoopedUniform  ID = "looped-uniform"
	SlowRead       ID = "slow-read"
	LocalCopy      ID = "local-copy"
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

// Harmful orders the kinds that break a program. Those that do so with no error come first.
var Harmful = []ID{StreamRace, UnsetInContext, LostInReset, FailedCopy, NoImage}

var harmless = []ID{NearLimit, PerThreadIndex, LoopedUniform, SlowRead, LocalCopy, UnchangedCopy, ManySmallCopies, FirstCall}

// Harms reports whether the kind may break a program, as one that this release does not know may.
func (id ID) Harms() bool { return !slices.Contains(harmless, id) }

// Blocks shows findings: as a numbered list in a terminal, and as cards on a page.
func Blocks(findings []Finding) document.Block {
	if len(findings) == 0 {
		return document.Paragraph{Text: "No findings."}
	}
	list, cards := document.List{Numbered: true}, document.Only(document.HTML)
	for _, f := range findings {
		tone := table.Warn
		if f.ID.Harms() {
			tone = table.Bad
		}
		text := f.Text
		if f.File != "" {
			text = fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
		}
		list.Items = append(list.Items, document.Item{Lead: "[" + string(f.ID) + "]", Text: text})
		cards.Blocks = append(cards.Blocks, document.Card{Title: f.Symbol, Verdict: string(f.ID), Tone: tone,
			Blocks: []document.Block{document.Paragraph{Text: text}}})
	}
	return document.Group{Blocks: []document.Block{document.Only(document.Text|document.Markdown, list), cards}}
}
