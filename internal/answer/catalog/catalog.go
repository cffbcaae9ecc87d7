// Package catalog names the series, arms, units and answers of the built-in
// experiments. Experiments write these ids into results and reports find cases
// by them, so a released id never changes.
package catalog

// The Control experiment, which every run measures and which touches no device.
const (
	Control       = "Control"
	SeriesControl = "control"
	// ArmFloor is two clock reads around an empty foreign call.
	ArmFloor = "floor"
	// ArmHostWork is a fixed piece of work on the host.
	ArmHostWork = "host-work"
)

// The answers.
const (
	AnswerSymbolVsMemcpy    = "symbol-vs-memcpy"
	AnswerFirstCall         = "first-call"
	AnswerConstVsGlobal     = "const-vs-global"
	AnswerReadLatency       = "read-latency"
	AnswerConstCache        = "const-cache"
	AnswerDivergence        = "divergence"
	AnswerBroadcast         = "broadcast"
	AnswerBroadcastContexts = "broadcast-contexts"
	AnswerUpdate            = "update"
)
