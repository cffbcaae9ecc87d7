package bench

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/backend/emu"
)

// runScript runs the script of the cases that match only, and returns how each
// arm ended and what it recorded.
func (r *hostRig) runScript(only string) (errs map[string]error, cold *Cold) {
	cold = &Cold{
		Devices: r.Devices, Rand: rand.New(rand.NewPCG(1, 2)),
		open: func() (cuda.Runtime, error) { return r.rt, nil }, beat: func() {},
		samples: map[string][]float64{}, errs: map[string]error{},
	}
	cases := r.cases(only)
	err := cases[0].Script.Run(cold)
	errs = map[string]error{}
	for _, c := range cases {
		require.Same(r.t, cases[0].Script, c.Script)
		errs[c.Arm] = cmp.Or(cold.errs[c.Arm], err)
	}
	return errs, cold
}

func TestEveryScriptReachesEachOfItsArms(t *testing.T) {
	for _, only := range []string{"first=constant", "first=buffer", "load=lazy", "load=eager", "load=jit-cold", "load=jit-warm", "nth="} {
		errs, cold := newHostRig(t).runScript("^ColdStart/.*" + only)
		assert.Len(t, cold.samples, len(errs), only)
		for arm, err := range errs {
			assert.NoError(t, err, "%s: %s", only, arm)
			assert.NotEmpty(t, cold.samples[arm], "%s: %s", only, arm)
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
		cold := &Cold{
			open:    func() (cuda.Runtime, error) { return emu.Open(emu.Settings{}, &trace) },
			beat:    func() { before = append(before, trace.Last()) },
			samples: map[string][]float64{}, errs: map[string]error{},
		}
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
	assert.Equal(t, cuda.InvalidSymbol, cuda.CodeOf(errs[catalog.ArmFirst]))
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
