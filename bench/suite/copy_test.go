package suite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
)

func TestEveryCopyDeliversAndIsChecked(t *testing.T) {
	r := newHostRig(t)
	r.Full, r.Sizes = true, []int{1, 1001}
	r.proveCases("^Copy/")
}

func TestDefaultCopiesAreAPartOfTheFullSweep(t *testing.T) {
	r := newHostRig(t)
	usual := r.cases("^Copy/")
	assert.Empty(t, skips(usual))
	r.Full = true
	full := map[string]bench.Planned{}
	for _, c := range r.cases("^Copy/") {
		full[c.Name] = c
	}
	for _, c := range usual {
		assert.Equal(t, []string{c.Series, c.Panel}, []string{full[c.Name].Series, full[c.Name].Panel}, c.Name)
	}
	assert.Contains(t, full, "Copy/call=cudaMemcpyToSymbol/from=pageable/to=device/mode=sync/until=done/size=4MiB")
	assert.Contains(t, full, "Copy/call=cudaMemcpyAsync/from=pinned/to=lookup/mode=async/until=done/behind=kernel/offset=4/size=4B")
}

func TestHostExperimentsKeepToTheirBudget(t *testing.T) {
	r := newHostRig(t)
	assert.LessOrEqual(t, len(r.cases("^(Copy|Broadcast|Update)/")), 260)
	scripts := map[*bench.Script]bool{}
	for _, c := range r.cases("^ColdStart/") {
		scripts[c.Script] = true
	}
	assert.LessOrEqual(t, len(scripts), 8, "two of which need several devices")
}

func TestNoTwoCasesShareAPlaceInATable(t *testing.T) {
	r := newHostRig(t)
	r.Full = true
	type cell struct {
		series, panel, arm string
		x                  int
	}
	seen := map[cell]string{}
	for _, c := range r.cases("^(ColdStart|Copy|Broadcast|Update)/") {
		key := cell{c.Series, c.Panel, c.Arm, c.X.Value}
		assert.Empty(t, seen[key], c.Name)
		seen[key] = c.Name
	}
}

func TestCopySkipsASizeThatDoesNotFit(t *testing.T) {
	r := newHostRig(t)
	r.Sizes = []int{64*units.KiB + 1}
	const name = "Copy/call=%s/from=pageable/to=%s/mode=sync/until=done/size=65537B"
	const reason = "needs room for 65537 B: constant_table holds 64 KiB"
	assert.Equal(t, map[string]string{
		fmt.Sprintf(name, "cudaMemcpyToSymbol", "constant"): reason,
		fmt.Sprintf(name, "cudaMemcpy", "address"):          reason,
		fmt.Sprintf(name, "cudaMemcpy", "lookup"):           reason,
	}, skips(r.cases("^Copy/.*from=pageable.*mode=sync/until=done/size")))

	r.Sizes = []int{64 * units.KiB}
	assert.Len(t, skips(r.cases("^Copy/")), 1, "only the copy to an offset overruns")
}

func TestCopyFollowsTheBackEndsNames(t *testing.T) {
	r := newHostRig(t)
	r.API = cuda.API{
		Names:    map[cuda.Call]string{cuda.CallMemcpy: "write", cuda.CallMemcpyToSymbol: "write"},
		Directed: map[cuda.Kind]map[cuda.Call]string{cuda.DeviceToHost: {cuda.CallMemcpyFromSymbol: "read"}},
		Lacks:    map[cuda.Feature]string{cuda.SymbolCalls: "no such calls"},
		Terms:    map[cuda.Term]string{cuda.TermConstant: "a table"},
	}
	assert.Equal(t, "write to a table", r.cases("^Copy/call=write/.*to=constant")[0].Label)
	assert.Equal(t, "read from a table", r.cases("^Copy/call=read/")[0].Label)
	assert.ErrorContains(t, r.cases("to=address")[0].Skip, "no such calls")
}

func TestAFaultCostsOnlyTheCasesThatMakeTheCall(t *testing.T) {
	for _, call := range []string{"MemcpyToSymbol", "Memcpy", "MemcpyFromSymbol", "GraphLaunch"} {
		for _, effect := range []string{"corrupt", "fail"} {
			r := newHostRig(t, effect+"."+call+"=1", "devices=2")
			r.Sizes = []int{100}
			for _, c := range r.cases("^(Copy|Broadcast|Update)/") {
				err := r.try(c)
				// A graph whose parameters are set is launched too, and copies nothing.
				launches := effect == "fail" && call == "GraphLaunch" && strings.Contains(c.Name, "graph-params")
				assert.Equal(t, launches || strings.Contains(c.Name, "/call=cuda"+call+"/"), err != nil, "%s.%s: %s: %v", effect, call, c.Name, err)
			}
		}
	}
}

func TestABadSourceIsNotBlamedOnTheDownload(t *testing.T) {
	r := newHostRig(t, "corrupt.MemcpyToSymbolAsync=1")
	var mismatch *verify.Mismatch
	require.ErrorAs(t, r.try(r.cases("call=cudaMemcpyFromSymbol/")[0]), &mismatch)
	assert.Equal(t, "cudaMemcpyToSymbolAsync", mismatch.Call)
}

// callLog records the calls that decide what a timed region means.
type callLog struct {
	cuda.Runtime
	calls []string
}

func (l *callLog) note(call string, err error) error {
	l.calls = append(l.calls, call)
	return err
}

func (l *callLog) SetDevice(ordinal int) error {
	return l.note(fmt.Sprint("set", ordinal), l.Runtime.SetDevice(ordinal))
}

func (l *callLog) DeviceSynchronize() error { return l.note("wait", l.Runtime.DeviceSynchronize()) }

func (l *callLog) StreamSynchronize(s cuda.Stream) error {
	return l.note("wait-stream", l.Runtime.StreamSynchronize(s))
}

func (l *callLog) LaunchKernel(launch cuda.Launch, s cuda.Stream) error {
	return l.note("launch", l.Runtime.LaunchKernel(launch, s))
}

func (l *callLog) EventRecord(e cuda.Event, s cuda.Stream) error {
	return l.note("event", l.Runtime.EventRecord(e, s))
}

func (l *callLog) GetSymbolAddress(s cuda.Symbol) (cuda.Ptr, error) {
	p, err := l.Runtime.GetSymbolAddress(s)
	return p, l.note("look-up", err)
}

func (l *callLog) Memcpy(dst, src cuda.Ptr, bytes int, kind cuda.Kind) error {
	return l.note("memcpy", l.Runtime.Memcpy(dst, src, bytes, kind))
}

func (l *callLog) MemcpyToSymbol(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind) error {
	return l.note("symbol", l.Runtime.MemcpyToSymbol(dst, src, bytes, offset, kind))
}

func (l *callLog) MemcpyToSymbolAsync(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind, s cuda.Stream) error {
	return l.note("symbol-async", l.Runtime.MemcpyToSymbolAsync(dst, src, bytes, offset, kind, s))
}

func TestWhatEachCaseTimes(t *testing.T) {
	r := newHostRig(t, "devices=2")
	log := &callLog{Runtime: r.rt}
	r.rt, r.Sizes = log, []int{64}
	// The calls in brackets are the timed ones.
	for only, want := range map[string]string{
		"from=pageable/to=constant/mode=sync/until=done/size":   "[ symbol wait ]",
		"from=pageable/to=buffer/mode=sync/until=done/size":     "[ memcpy wait ]",
		"from=pageable/to=address/":                             "[ memcpy wait ]",
		"from=pageable/to=lookup/":                              "[ look-up memcpy wait ]",
		"from=pageable/to=constant/mode=sync/until=return/size": "[ symbol ] wait",
		"from=pinned/to=constant/mode=async/until=done":         "[ symbol-async wait-stream ]",
		"to=constant/mode=sync/until=return/behind=kernel":      "launch [ symbol ] wait",
		"to=constant/mode=async/until=event":                    "launch [ event symbol-async event wait-stream ]",
		"way=serial/.*devices=2":                                "[ set0 symbol wait set1 symbol wait ] set0",
		"way=deferred/.*devices=2":                              "[ set0 symbol set1 symbol set0 wait set1 wait ] set0",
		"way=fan-out/.*devices=2":                               "[ set0 symbol-async set1 symbol-async wait-stream wait-stream ] set0",
		"way=switch/.*to=other":                                 "[ set1 ] set0",
		"Update/way=constant/":                                  "[ symbol launch wait-stream ] launch",
		"Update/way=params/":                                    "[ launch wait-stream ] launch",
	} {
		cases := r.cases(only)
		require.Len(t, cases, 1, only)
		require.NoError(t, r.with(cases[0], func(trial bench.Trial, _ func() error) error {
			log.calls = nil
			open, shut := func() error { return log.note("[", nil) }, func() error { return log.note("]", nil) }
			if trial.Measure != nil {
				trial.Run = func() error { return trial.Measure(&bench.Reading{Values: []float64{0}}) }
			}
			for _, step := range []func() error{trial.Before, open, trial.Run, shut, trial.After} {
				if step != nil {
					require.NoError(t, step())
				}
			}
			assert.Equal(t, want, strings.Join(log.calls, " "), only)
			return nil
		}))
	}
}
