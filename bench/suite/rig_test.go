package suite

import (
	"errors"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/backend/emu/emutest"
	"gpubench/internal/measure/verify"
)

// hostRig runs the host-side experiments' cases in this process, on the emulator.
type hostRig struct {
	t *testing.T
	bench.Scope
	rt     cuda.Runtime
	worker *bench.Env
}

func newHostRig(t *testing.T, planted ...string) *hostRig {
	t.Helper()
	rt, devices := emutest.Open(t, planted...)
	return &hostRig{t: t, Scope: bench.Scope{API: rt.API(), Devices: devices}, rt: rt, worker: &bench.Env{}}
}

// cases returns the suite's cases whose names match only.
func (r *hostRig) cases(only string) []bench.Planned {
	r.t.Helper()
	r.Only = only
	cases, _, err := r.Plan(All())
	require.NoError(r.t, err)
	return cases
}

// with prepares the case, hands use its Trial and one whole sample, and releases it.
func (r *hostRig) with(c bench.Planned, use func(trial bench.Trial, sample func() error) error) error {
	if c.Skip != nil {
		return c.Skip
	}
	r.worker.Runtime, r.worker.Devices = r.rt, r.Devices
	e := r.worker.Fork(rand.New(rand.NewPCG(1, 2)))
	trial, err := c.Prepare(e)
	if err == nil {
		reading := &bench.Reading{Values: make([]float64, len(c.Metrics))}
		steps := []func() error{trial.Before, trial.Run, trial.After}
		if trial.Measure != nil {
			steps[1] = func() error { return trial.Measure(reading) }
		}
		err = use(trial, inTurn(slices.DeleteFunc(steps, func(f func() error) bool { return f == nil })...))
	}
	return errors.Join(err, r.rt.SetDevice(r.Devices[0].Ordinal), e.Release())
}

// try takes one verified sample of the case.
func (r *hostRig) try(c bench.Planned) error {
	return r.with(c, func(trial bench.Trial, sample func() error) error {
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
		assert.NoError(r.t, r.try(c), c.Name)
		assert.NoError(r.t, r.with(c, func(trial bench.Trial, sample func() error) (err error) {
			if trial.Renew != nil {
				require.NoError(r.t, trial.Renew())
			}
			var mismatch *verify.Mismatch
			assert.ErrorAs(r.t, trial.Verify(), &mismatch, "%s verifies with no sample", c.Name)
			// Go's scheduler allocates now and then, when it first parks a thread.
			allocates := func(runs int) bool { return testing.AllocsPerRun(runs, func() { err = sample() }) > 0 }
			assert.False(r.t, !underRaceDetector() && allocates(2) && allocates(50), "%s allocates", c.Name)
			return err
		}), c.Name)
	}
}

// underRaceDetector reports whether pools drop what they hold, which makes the emulator allocate.
func underRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// skips returns the reason for each skipped case, by name.
func skips(cases []bench.Planned) map[string]string {
	reasons := map[string]string{}
	for _, c := range cases {
		if c.Skip != nil {
			reasons[c.Name] = c.Skip.Error()
		}
	}
	return reasons
}
