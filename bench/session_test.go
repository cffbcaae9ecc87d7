package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
	"gpubench/internal/measure/worker"
)

// mischiefLog, where it is set, makes this binary's workers serve the Mischief
// experiment, and names the folder in which its cases note that they ran.
const mischiefLog = "GPUBENCH_TEST_MISCHIEF"

// BuiltIn is the built-in suite. That imports this package, so only the external
// tests can import it, and their TestMain sets this.
var BuiltIn []Experiment

// ServedInTests returns the experiments that this binary's workers serve.
func ServedInTests() []Experiment {
	if os.Getenv(mischiefLog) == "" {
		return BuiltIn
	}
	return []Experiment{{Name: "Mischief", Plan: planMischief}, {Name: "Spread", Plan: planSpreadMischief}, {Name: "Opening", Plan: planOpenings}}
}

func note(name, text string) error {
	path := filepath.Join(os.Getenv(mischiefLog), name)
	before, _ := os.ReadFile(path)
	return os.WriteFile(path, append(before, text...), 0o600)
}

// planMischief declares one comparison whose arms go wrong after some samples,
// and scripts that note how they were started.
func planMischief(p *Plan) {
	arm := func(name string, x int, late func() error, calls ...cuda.Call) {
		p.Add(Case{Axes: []Axis{{Key: "do", Value: name}}, X: ByCount("x", x), Calls: calls, Prepare: func(e *Env) (Trial, error) {
			runs := 0
			return Trial{Verify: func() error { return nil }, Run: func() error {
				runs++
				if runs < 3 {
					return nil
				}
				return errors.Join(e.Runtime.DeviceSynchronize(), late())
			}}, note(name, ".")
		}})
	}
	arm("well", 1, func() error { return nil })
	arm("refuse", 1, func() error { return &cuda.Error{Func: "cudaMalloc", Code: cudaerr.MemoryAllocation} })
	arm("poison", 1, func() error { return &cuda.Error{Func: "cudaMemcpy", Code: cudaerr.IllegalAddress} })
	arm("lack", 1, func() error { return &cuda.UnsupportedError{What: "wings", Reason: "it is a GPU"} })
	arm("corrupt", 1, func() error { return verify.Equal([]byte{1, 2, 3}, []byte{1, 2, 4}) }, cuda.CallMemcpyToSymbol)
	arm("crash", 1, func() error { panic("on purpose") })
	for x := range maxHangs + 2 {
		arm("hang", x, func() error { select {} }, cuda.CallDeviceSynchronize)
	}
	for _, cache := range []cuda.JITCache{cuda.ColdCache, cuda.WarmCache} {
		script := &Script{Startup: cuda.Startup{JIT: cache}, Run: func(c *Cold) error {
			dir := os.Getenv("CUDA_CACHE_PATH")
			found, err := os.ReadDir(dir)
			c.Fail("failed", errors.New("this step alone"))
			return errors.Join(err, c.Time("timed", func() error { return os.WriteFile(filepath.Join(dir, "kernel"), nil, 0o600) }),
				note(string(cache), fmt.Sprintf("%d cached, device %s; ", len(found), os.Getenv("CUDA_VISIBLE_DEVICES"))))
		}}
		for _, step := range []string{"timed", "failed", "unreached"} {
			p.Add(Case{Axes: []Axis{{Key: "cache", Value: string(cache)}, {Key: "step", Value: step}}, Arm: step, Script: script})
		}
	}
}

type mischief struct {
	*testing.T
	config Config
	log    string
}

func newMischief(t *testing.T, only string) mischief {
	log := t.TempDir()
	return mischief{t, Config{Backend: "emu", Only: only, Processes: 2, Env: []string{mischiefLog + "=" + log}}, log}
}

func (m mischief) run(ctx context.Context) (*result.Run, map[string]result.Case) {
	run, err := Run(ctx, m.config)
	require.NoError(m, err)
	cases := map[string]result.Case{}
	for _, c := range run.Cases {
		cases[c.Name] = c
	}
	return run, cases
}

func (m mischief) noted(name string) string {
	text, err := os.ReadFile(filepath.Join(m.log, name))
	require.NoError(m, err)
	return string(text)
}

func TestAFaultCostsItsOwnCaseOnly(t *testing.T) {
	m := newMischief(t, "do=(well|refuse|poison|lack|corrupt|crash)")
	run, cases := m.run(t.Context())
	assert.True(t, run.Failed())
	assert.False(t, run.Partial)

	well := cases["Mischief/do=well/x=1"]
	require.Equal(t, result.OK, well.Status)
	require.Len(t, well.Metrics[0].Processes, 2)
	assert.Equal(t, 1, well.Metrics[0].Processes[1].Process)
	assert.Equal(t, "....", m.noted("well"), "two processes, and a fresh worker after the crash and after the poison")

	assert.Equal(t, "needs wings: it is a GPU", cases["Mischief/do=lack/x=1"].Reason)
	assert.Equal(t, "cudaErrorMemoryAllocation (2)", cases["Mischief/do=refuse/x=1"].Failure.Error)
	assert.Equal(t, "cudaMemcpy", cases["Mischief/do=poison/x=1"].Failure.Call)
	assert.Equal(t, &result.Failure{
		Kind: result.WrongData, Call: "cudaMemcpyToSymbol", Offset: new(2),
		Message: "cudaMemcpyToSymbol: wrong byte at offset 2: got 0x03, want 0x04",
	}, cases["Mischief/do=corrupt/x=1"].Failure)
	crash := cases["Mischief/do=crash/x=1"].Failure
	assert.Equal(t, result.Crashed, crash.Kind)
	assert.Equal(t, "cudaDeviceSynchronize", crash.Call)
	assert.Contains(t, crash.Output, "on purpose")
}

func TestACallThatKeepsHangingIsGivenUp(t *testing.T) {
	m := newMischief(t, "do=(well|hang)")
	m.config.Timeout = time.Second
	_, cases := m.run(t.Context())
	assert.Equal(t, result.OK, cases["Mischief/do=well/x=1"].Status)
	for x := range maxHangs + 2 {
		assert.Equal(t, result.Hung, cases[fmt.Sprint("Mischief/do=hang/x=", x)].Failure.Kind)
	}
	assert.Len(t, m.noted("hang"), maxHangs)
}

func TestTheWaitShrinksForACallThatKeepsHanging(t *testing.T) {
	m := newMischief(t, "do=well")
	s, err := Start(t.Context(), m.config)
	require.NoError(t, err)
	s.machine.ContextTime = 0
	var waits []string
	for range 8 {
		wait := cmp.Or(s.launcher.Shorter[cuda.CallMalloc], s.launcher.Timeout)
		waits = append(waits, wait.String())
		s.lostOutcomes(&worker.Death{Hung: wait, Call: cuda.CallMalloc}, 0)
	}
	assert.Equal(t, []string{"1m0s", "1m0s", "1m0s", "15s", "3.75s", "937.5ms", "300ms", "300ms"}, waits)
	assert.Len(t, s.launcher.Shorter, 1, "other calls keep their time")
}

func TestScriptsGetTheirDeviceAndAPrivateCache(t *testing.T) {
	temp := t.TempDir()
	m := newMischief(t, "cache=")
	t.Setenv("TMPDIR", temp)
	t.Setenv("CUDA_VISIBLE_DEVICES", "3,1,2")
	m.config.Devices = []int{2, 0}
	_, cases := m.run(t.Context())
	assert.Equal(t, "0 cached, device 2; 0 cached, device 2; ", m.noted("cold"))
	assert.Equal(t, "0 cached, device 2; 1 cached, device 2; 1 cached, device 2; ", m.noted("warm"))
	assert.Len(t, cases["Mischief/cache=warm/step=timed"].Metrics[0].Processes, 2)
	assert.Equal(t, result.Failed, cases["Mischief/cache=warm/step=failed"].Status)
	assert.Equal(t, result.Skipped, cases["Mischief/cache=warm/step=unreached"].Status)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAStoppedRunKeepsWhatItMeasured(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m := newMischief(t, "do=well")
	m.config.Progress = func(done float64) {
		if done >= 0.5 {
			cancel()
		}
	}
	run, cases := m.run(ctx)
	assert.True(t, run.Partial)
	assert.False(t, run.Failed())
	assert.Len(t, cases["Mischief/do=well/x=1"].Metrics[0].Processes, 1)
}

func TestBadDeclarationsAreNamed(t *testing.T) {
	prepare := func(*Env) (Trial, error) { return Trial{}, nil }
	for cause, cases := range map[string][]Case{
		"same name":         {{Prepare: prepare}, {Prepare: prepare}},
		"-digits":           {{Axes: []Axis{{Key: "device", Value: "gpu-1"}}, Prepare: prepare}},
		"no space":          {{Axes: []Axis{{Key: "way", Value: "the long"}}, Prepare: prepare}},
		"Prepare or Script": {{}},
		"unit":              {{Metrics: []Metric{{Unit: "per load"}}, Prepare: prepare}},
	} {
		_, _, err := Scope{}.Plan([]Experiment{{Name: "Mine", Plan: func(p *Plan) {
			for _, c := range cases {
				p.Add(c)
			}
		}}})
		assert.ErrorContains(t, err, cause)
	}
	_, err := prepareArm(Case{Prepare: prepare}, nil, cuda.API{})
	assert.ErrorContains(t, err, "needs Verify")
}

func TestRenumberKeepsPeersAmongTheVisible(t *testing.T) {
	seen := renumber([]cuda.Device{{Ordinal: 3, Peers: []int{0, 1}}, {Ordinal: 1, Peers: []int{2}}})
	assert.Equal(t, []cuda.Device{{Ordinal: 0, Peers: []int{1}}, {Ordinal: 1}}, seen)
}
