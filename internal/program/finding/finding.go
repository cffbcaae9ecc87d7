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
	ID       ID       `json:"id"`
	Severity Severity `json:"severity"`
	// Symbol and Kernel are named as in the source, or are empty.
	Symbol string `json:"symbol"`
	Kernel string `json:"kernel"`
	Text   string `json:"text"`
	Site
	// Other is the second call of a fault that takes two, such as a race.
	Other Site `json:"other,omitzero"`
}

// New returns a finding with its kind's severity.
func New(id ID, symbol, kernel, text string) Finding {
	severity := Slow
	if id.Harms() {
		severity = Wrong
	}
	return Finding{ID: id, Severity: severity, Symbol: symbol, Kernel: kernel, Text: text}
}

// Severity says what a finding costs.
type Severity string

// A program gives wrong results or fails, or it only takes longer.
const (
	Wrong Severity = "wrong"
	Slow  Severity = "slow"
)

// Site is a call of CUDA's, and the place that makes it. In device code it is only a place.
type Site struct {
	Call string `json:"call,omitempty"`
	Place
}

// Place is where in a program something is. It has a file and a line only with debug information.
type Place struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	// Address is a module and an offset, as in "libblur.so+0x1f3a". It stands in for a file and a line.
	Address string `json:"address,omitempty"`
}

// String gives as much as is known, as in "blur.cu:12 in main".
func (p Place) String() string {
	where := p.Address
	if p.File != "" {
		where = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if where != "" && p.Function != "" {
		return where + " in " + p.Function
	}
	return where + p.Function
}

// ID is a kind of finding. Scripts rely on the values.
type ID string

// The kinds that break a program.
const (
	StreamRace      ID = "stream-race"
	Overwritten     ID = "overwritten"
	StaleGraph      ID = "stale-graph"
	DuplicateSymbol ID = "duplicate-symbol"
	HostShadow      ID = "host-shadow"
	UnsetInContext  ID = "unset-in-context"
	LostInReset     ID = "lost-in-reset"
	FailedCopy      ID = "failed-copy"
	NeverWritten    ID = "never-written"
	NoImage         ID = "no-image"
	OverLimit       ID = "over-limit"
)

// The kinds that cost time, or warn of a limit.
const (
	NearLimit       ID = "near-limit"
	LocalCopy       ID = "local-copy"
	PerThreadIndex  ID = "per-thread-index"
	LoopedUniform   ID = "looped-uniform"
	SlowRead        ID = "slow-read"
	BlockingCopy    ID = "blocking-copy"
	UnchangedCopy   ID = "unchanged-copy"
	ManySmallCopies ID = "many-small-copies"
	FirstCall       ID = "first-call"
)

// Harmful orders the kinds that break a program. Those that do so with no error come first.
var Harmful = []ID{StreamRace, Overwritten, StaleGraph, DuplicateSymbol, HostShadow, UnsetInContext, LostInReset, FailedCopy, NeverWritten, NoImage, OverLimit}

var harmless = []ID{NearLimit, LocalCopy, PerThreadIndex, LoopedUniform, SlowRead, BlockingCopy, UnchangedCopy, ManySmallCopies, FirstCall}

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
		if where := f.String(); where != "" {
			text = where + ": " + text
		}
		list.Items = append(list.Items, document.Item{Lead: "[" + string(f.ID) + "]", Text: text})
		cards.Blocks = append(cards.Blocks, document.Card{Title: f.Symbol, Verdict: string(f.ID), Tone: tone,
			Blocks: []document.Block{document.Paragraph{Text: text}}})
	}
	return document.Group{Blocks: []document.Block{document.Only(document.Text|document.Markdown, list), cards}}
}
