// Package naming gives an answer the name under which it is compared and stored
// beside the cases, and tells a reader what such a name stands for.
package naming

import (
	"cmp"
	"strconv"
	"strings"

	"gpubench/internal/answer/catalog"
)

const (
	prefix     = "Answer/"
	pooledPart = "/pooled="
)

// Answer returns the name of the answer with this id.
func Answer(id string) string { return prefix + id }

// Pooled returns the name of an answer's average over so many pairs of cases.
// The count keeps apart the runs that chose other cases.
func Pooled(id string, pairs int) string { return Answer(id) + pooledPart + strconv.Itoa(pairs) }

// Short returns an answer's name without the prefix that all of them share.
func Short(name string) string { return strings.TrimPrefix(name, prefix) }

var meanings = map[string]string{
	catalog.AnswerSymbolVsMemcpy:    "the extra time of a copy to a symbol over a copy to allocated memory",
	catalog.AnswerFirstCall:         "the extra time of a process's first copy to a symbol over a later one",
	catalog.AnswerConstVsGlobal:     "the largest table that a loop reads faster from constant memory than from global memory",
	catalog.AnswerReadLatency:       "the latency of constant memory ÷ the latency of global memory",
	catalog.AnswerConstCache:        "the size of the first constant cache",
	catalog.AnswerDivergence:        "the time of a warp's constant read at 32 addresses ÷ its time at one address",
	catalog.AnswerBroadcast:         "the time to set constant memory, for each GPU",
	catalog.AnswerBroadcastContexts: "the time to set constant memory, for each further context",
	catalog.AnswerUpdate:            "the time of the fastest way to give a kernel new parameters and run it",
}

// Meaning says what an answer's value is, in a phrase that begins in lower case.
// It is empty for a name that is no answer's.
func Meaning(name string) string {
	id, isAnswer := strings.CutPrefix(name, prefix)
	if !isAnswer {
		return ""
	}
	id, pairs, pooled := strings.Cut(id, pooledPart)
	meaning := cmp.Or(meanings[id], "the difference in time between the two cases that its experiment compares")
	if pooled {
		return meaning + ", averaged over " + pairs + " kinds and sizes of copy"
	}
	return meaning
}
