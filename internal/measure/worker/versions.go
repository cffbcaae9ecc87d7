package worker

import (
	"strconv"
	"strings"

	"gpubench/cuda"
)

// callsVariable tells a child how many of cuda.Calls its parent knows. The
// parent may be an older program, which cannot read a message that names another.
const callsVariable = "GPUBENCH_WORKER_CALLS"

func knownCalls() string { return callsVariable + "=" + strconv.Itoa(len(cuda.Calls())) }

// unknownCalls returns what turns, in JSON, each call after so many into the
// zero Call. The first release gives no count, and ends at GraphDestroy.
func unknownCalls(count string) *strings.Replacer {
	known, err := strconv.Atoi(count)
	if err != nil {
		known = int(cuda.CallGraphDestroy)
	}
	var pairs []string
	for _, call := range cuda.Calls() {
		if int(call) > known {
			pairs = append(pairs, strconv.Quote(call.String()), `""`)
		}
	}
	return strings.NewReplacer(pairs...)
}
