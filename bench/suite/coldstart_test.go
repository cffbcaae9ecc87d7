package suite

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/emu"
	"gpubench/internal/ffi/cudaerr"
)

// runScript runs the script of the cases that match only, and returns how each
// arm ended and what it recorded.
func (r *hostRig) runScript(only string) (errs map[string]error, samples map[string][]float64) {
	cold := bench.NewCold(r.rt.API(), r.Devices, rand.New(rand.NewPCG(1, 2)), func() (cuda.Runtime, error) { return r.rt, nil }, func() {})
	cases := r.cases(only)
	failure := cases[0].Script.Run(cold)
	errs, samples = map[string]error{}, map[string][]float64{}
	for _, c := range cases {
		require.Same(r.t, cases[0].Script, c.Script)
		recorded, err := cold.Recorded(c.Arm)
		samples[c.Arm], errs[c.Arm] = recorded, cmp.Or(err, failure)
	}
	return errs, samples
}

func TestEveryScriptReachesEachOfItsArms(t *testing.T) {
	for _, only := range []string{"first=constant", "first=buffer", "load=lazy", "load=eager", "load=jit-cold", "load=jit-warm", "nth=", "visible=all"} {
		errs, samples := newHostRig(t).runScript("^ColdStart/.*" + only)
		for arm, err := range errs {
			assert.NoError(t, err, "%s: %s", only, arm)
			assert.NotEmpty(t, samples[arm], "%s: %s", only, arm)
		}
	}
}

func TestScriptsAskForTheirStartUp(t *testing.T) {
	r := newHostRig(t)
	for only, want := range map[string]cuda.Startup{
		"first=constant": {},
		"load=lazy":      {Loading: cuda.Lazy},
		"load=eager":     {Loading: cuda.Eager},
		"load=jit-cold":  {Loading: cuda.Lazy, JIT: cuda.ColdCache},
		"load=jit-warm":  {Loading: cuda.Lazy, JIT: cuda.WarmCache},
	} {
		assert.Equal(t, want, r.cases(only)[0].Script.Startup, only)
	}
}

// The trace shows the latest call when the first timed step begins.
func TestNaiveProgramsMakeNoCallBeforeTheFirst(t *testing.T) {
	for _, only := range []string{"first=constant", "first=buffer"} {
		var trace cuda.Trace
		var before []cuda.Call
		open := func() (cuda.Runtime, error) { return emu.Open(emu.Settings{}, &trace) }
		cold := bench.NewCold(cuda.API{}, nil, nil, open, func() { before = append(before, trace.Last()) })
		require.NoError(t, newHostRig(t).cases(only)[0].Script.Run(cold))
		assert.Equal(t, cuda.CallRegister, before[0], only)
	}
}

func TestNaiveProgramFailsByArm(t *testing.T) {
	errs, _ := newHostRig(t, "corrupt.Memcpy=1").runScript("first=constant")
	assert.NoError(t, errs[catalog.ArmFirst])
	assert.NoError(t, errs[catalog.ArmSteady])
	assert.ErrorContains(t, errs[catalog.ArmSecond], "wrong byte")

	errs, _ = newHostRig(t, "corrupt.MemcpyToSymbol=1").runScript("first=constant")
	assert.ErrorContains(t, errs[catalog.ArmFirst], "wrong byte")
	assert.ErrorContains(t, errs[catalog.ArmSteady], "wrong byte")
	assert.NoError(t, errs[catalog.ArmSecond])

	errs, _ = newHostRig(t, "fail.MemcpyToSymbol=13").runScript("first=constant")
	assert.Equal(t, cudaerr.InvalidSymbol, cuda.CodeOf(errs[catalog.ArmFirst]))
	assert.ErrorIs(t, errs[catalog.ArmSecond], errors.ErrUnsupported)
}

func TestPhasesAreVerified(t *testing.T) {
	errs, _ := newHostRig(t, "corrupt.MemcpyToSymbol=1").runScript("load=lazy")
	assert.ErrorContains(t, errs[catalog.ArmFirstCopy], "wrong byte")
}

func TestADriverThatCannotCompileSkipsOnlyTheJITStarts(t *testing.T) {
	for _, code := range []string{"222", "209"} {
		errs, _ := newHostRig(t, "fail.GetSymbolAddress="+code).runScript("load=jit-cold")
		assert.ErrorIs(t, errs[catalog.ArmFirstSymbol], errors.ErrUnsupported)
		assert.ErrorContains(t, errs[catalog.ArmFirstSymbol], code)

		errs, _ = newHostRig(t, "fail.GetSymbolAddress="+code).runScript("load=lazy")
		assert.Error(t, errs[catalog.ArmFirstSymbol])
		assert.NotErrorIs(t, errs[catalog.ArmFirstSymbol], errors.ErrUnsupported)
	}
}
