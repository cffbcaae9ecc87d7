package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/backend/emu/emutest"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
)

// hostRig runs the host-side experiments' cases in this process, on the emulator.
type hostRig struct {
	t *testing.T
	scope
	rt     cuda.Runtime
	shared map[sharedKey]any
}

func newHostRig(t *testing.T, planted ...string) *hostRig {
	t.Helper()
	rt, devices := emutest.Open(t, planted...)
	return &hostRig{t: t, scope: scope{API: rt.API(), Devices: devices}, rt: rt, shared: map[sharedKey]any{}}
}

// cases returns the suite's cases whose names match only.
func (r *hostRig) cases(only string) []planned {
	r.t.Helper()
	r.Only = only
	cases, _, err := r.plan(Suite())
	require.NoError(r.t, err)
	return slices.DeleteFunc(cases, func(c planned) bool { return c.experiment == catalog.Control })
}

// with prepares the case, hands use its Trial and one whole sample, and releases it.
func (r *hostRig) with(c planned, use func(trial Trial, sample func() error) error) error {
	if c.Skip != nil {
		return c.Skip
	}
	e := &Env{Runtime: r.rt, Devices: r.Devices, Rand: rand.New(rand.NewPCG(1, 2)), shared: r.shared}
	trial, err := c.Prepare(e)
	if err == nil {
		reading := &Reading{Values: make([]float64, len(c.Metrics))}
		steps := []func() error{trial.Before, trial.Run, trial.After}
		if trial.Measure != nil {
			steps[1] = func() error { return trial.Measure(reading) }
		}
		err = use(trial, inTurn(slices.DeleteFunc(steps, func(f func() error) bool { return f == nil })...))
	}
	return errors.Join(err, r.rt.SetDevice(r.Devices[0].Ordinal), e.release())
}

// try takes one verified sample of the case.
func (r *hostRig) try(c planned) error {
	return r.with(c, func(trial Trial, sample func() error) error {
		if trial.Renew == nil {
			return inTurn(sample, trial.Verify)()
		}
		return inTurn(trial.Renew, sample, trial.Verify)()
	})
}

// proveCases requires of each case that it verifies after a sample, that it
// does not without one, and that a sample allocates nothing.
func (r *hostRig) proveCases(only string) {
	for _, c := range r.cases(only) {
		assert.NoError(r.t, r.try(c), c.name)
		assert.NoError(r.t, r.with(c, func(trial Trial, sample func() error) (err error) {
			if trial.Renew != nil {
				require.NoError(r.t, trial.Renew())
			}
			var mismatch *verify.Mismatch
			assert.ErrorAs(r.t, trial.Verify(), &mismatch, "%s verifies with no sample", c.name)
			// Go's scheduler allocates now and then, when it first parks a thread.
			allocates := func(runs int) bool { return testing.AllocsPerRun(runs, func() { err = sample() }) > 0 }
			assert.False(r.t, !underRaceDetector() && allocates(2) && allocates(50), "%s allocates", c.name)
			return err
		}), c.name)
	}
}

// underRaceDetector reports whether pools drop what they hold, which makes the emulator allocate.
func underRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// skips returns the reason for each skipped case, by name.
func skips(cases []planned) map[string]string {
	reasons := map[string]string{}
	for _, c := range cases {
		if c.Skip != nil {
			reasons[c.name] = c.Skip.Error()
		}
	}
	return reasons
}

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
	full := map[string]planned{}
	for _, c := range r.cases("^Copy/") {
		full[c.name] = c
	}
	for _, c := range usual {
		assert.Equal(t, []string{c.Series, c.Panel}, []string{full[c.name].Series, full[c.name].Panel}, c.name)
	}
	assert.Contains(t, full, "Copy/call=cudaMemcpyToSymbol/from=pageable/to=device/mode=sync/until=done/size=4MiB")
	assert.Contains(t, full, "Copy/call=cudaMemcpyAsync/from=pinned/to=lookup/mode=async/until=done/behind=kernel/offset=4/size=4B")
}

func TestHostExperimentsKeepToTheirBudget(t *testing.T) {
	r := newHostRig(t)
	assert.LessOrEqual(t, len(r.cases("^(Copy|Broadcast|Update)/")), 170)
	scripts := map[*Script]bool{}
	for _, c := range r.cases("^ColdStart/") {
		scripts[c.Script] = true
	}
	assert.LessOrEqual(t, len(scripts), 7)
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
		assert.Empty(t, seen[key], c.name)
		seen[key] = c.name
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
				assert.Equal(t, strings.Contains(c.name, "/call=cuda"+call+"/"), err != nil, "%s.%s: %s: %v", effect, call, c.name, err)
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
		"way=constant/":                                         "[ symbol launch wait-stream ]",
		"way=params/":                                           "[ launch wait-stream ]",
	} {
		cases := r.cases(only)
		require.Len(t, cases, 1, only)
		require.NoError(t, r.with(cases[0], func(trial Trial, _ func() error) error {
			log.calls = nil
			open, shut := func() error { return log.note("[", nil) }, func() error { return log.note("]", nil) }
			if trial.Measure != nil {
				trial.Run = func() error { return trial.Measure(&Reading{Values: []float64{0}}) }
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
