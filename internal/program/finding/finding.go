// Package finding is what inspect and trace have to say about a program.
package finding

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
