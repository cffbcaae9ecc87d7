package suite

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/emu"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
)

func TestChainIsOneCycleThroughEveryLine(t *testing.T) {
	const base = 7 << 32
	for _, shape := range []chainShape{
		workingSet(512, globalLineBytes, 8),
		workingSet(constantChainBytes, shortLineBytes, 8),
		workingSet(3*units.MiB, globalLineBytes, 8).layered(),
		warpRows(8, 8),
		workingSet(256, 8, 8).inOrder(),
	} {
		c := newChain(shape, rand.New(rand.NewPCG(1, 2)))
		memory := c.encoded(base)
		follow := func(at int) int { return int(binary.LittleEndian.Uint64(memory[at:]) - base) }

		column := (c.width - 1) * c.linkBytes
		at, seen := c.offset(0)+column, map[int]bool{}
		for step := range c.lines {
			seen[at/c.lineBytes], at = true, follow(at)
			require.Equal(t, c.offset(step+1)+column, at)
		}
		assert.Len(t, seen, c.lines)
		assert.Equal(t, c.idle, follow(c.idle))
	}
}

// plannedReads returns Read's cases by name.
func plannedReads(s bench.Scope) map[string]bench.Case {
	planned, _, _ := s.Plan([]bench.Experiment{{Name: "Read", Plan: planRead}})
	cases := map[string]bench.Case{}
	for _, c := range planned {
		cases[c.Name] = c.Case
	}
	return cases
}

func TestReadGridIsFixed(t *testing.T) {
	h100 := []cuda.Device{{Capability: 90, CacheBytes: 50 * units.MiB}}
	sizes := func(p bench.Scope, arm string) (count, largest int) {
		for _, c := range plannedReads(p) {
			if c.Series == catalog.SeriesLatency && c.Arm == arm {
				count, largest = count+1, max(largest, c.X.Value)
			}
		}
		return count, largest
	}
	count, largest := sizes(bench.Scope{Devices: h100, Sizes: []int{4}}, catalog.ArmConstant)
	assert.Equal(t, []int{7 + 7*8 + 1, 64 * units.KiB}, []int{count, largest})
	_, largest = sizes(bench.Scope{Devices: h100}, catalog.ArmGlobal)
	assert.Equal(t, 192*units.MiB, largest)
	_, largest = sizes(bench.Scope{Devices: h100}, catalog.ArmLDG)
	assert.Less(t, largest, 64*units.KiB)

	_, largest = sizes(bench.Scope{Devices: []cuda.Device{{CacheBytes: 4 * units.MiB}}}, catalog.ArmGlobal)
	assert.Equal(t, 512*units.MiB, largest, "OpenCL's cache size is not to be trusted on a GPU")

	full := plannedReads(bench.Scope{Devices: h100, Full: true})
	assert.Contains(t, full, "Read/measure=latency/memory=ldg/size=192MiB")
	for name := range plannedReads(bench.Scope{Devices: h100}) {
		assert.Contains(t, full, name)
	}
}

func TestReadSkipsWhatADeviceLacks(t *testing.T) {
	const latency = "Read/measure=latency/memory="
	volta := plannedReads(bench.Scope{Devices: []cuda.Device{{Capability: 70}}})
	require.ErrorContains(t, volta[latency+"uniform/size=512B"].Skip, "7.5")
	require.NoError(t, volta[latency+"ldg/size=512B"].Skip)

	lacks := map[cuda.Feature]string{cuda.CycleCounter: "no clock", cuda.Warps: "no warps", cuda.DeviceSymbols: "no symbols"}
	other := plannedReads(bench.Scope{API: cuda.API{Lacks: lacks}, Devices: []cuda.Device{{ParamBytes: 1024}}})
	for name, reason := range map[string]string{
		"Read/measure=clock": "no clock",
		"Read/measure=divergence/memory=constant/addresses=2": "no warps",
		latency + "indirect/size=512B":                        "no symbols",
		latency + "param/size=512B":                           "takes 1 KiB",
	} {
		require.ErrorIs(t, other[name].Skip, errors.ErrUnsupported, name)
		assert.ErrorContains(t, other[name].Skip, reason, name)
	}
	assert.Equal(t, catalog.UnitLoadTime, other[latency+"global/size=512B"].Metrics[0].Unit)
}

func TestRampWaitsForTheRatedClock(t *testing.T) {
	ramp := func(rates ...float64) (ghz float64, spans int) {
		ghz, err := rampClocks(1.5, func() (float64, error) {
			spans++
			return rates[min(spans, len(rates))-1], nil
		})
		require.NoError(t, err)
		return ghz, spans
	}
	ghz, spans := ramp(0.3, 0.3, 0.3, 0.3, 1.5, 1.7, 1.8)
	assert.InDelta(t, 1.8, ghz, 0)
	assert.Equal(t, 9, spans)

	ghz, spans = ramp(1)
	assert.InDelta(t, 1, ghz, 0, "a clock locked low")
	assert.Equal(t, rampSpans, spans)

	_, spans = ramp(bench.NoValue())
	assert.Equal(t, 1, spans, "a timer that stands still")
}

func TestRoundsLastingNeverOvershootsFar(t *testing.T) {
	for each := time.Nanosecond; each < time.Second; each *= 3 {
		rounds, err := roundsLasting(time.Millisecond, 2, 4096, func(rounds int) (time.Duration, error) {
			require.LessOrEqual(t, rounds, 4096)
			require.True(t, rounds == 2 || time.Duration(rounds)*each < 2*time.Millisecond)
			return time.Duration(rounds) * each, nil
		})
		require.NoError(t, err)
		assert.True(t, rounds == 4096 || time.Duration(rounds)*each >= time.Millisecond)
	}
}

// faultyReads is the emulator with a fault that its settings cannot plant.
type faultyReads struct {
	cuda.Runtime
	idle, full bool
}

func (f *faultyReads) LaunchKernel(l cuda.Launch, s cuda.Stream) error {
	if f.idle {
		return nil
	}
	return f.Runtime.LaunchKernel(l, s)
}

func (f *faultyReads) Malloc(bytes int) (cuda.Ptr, error) {
	if f.full {
		return 0, &cuda.Error{Func: "cudaMalloc", Code: cudaerr.MemoryAllocation}
	}
	return f.Runtime.Malloc(bytes)
}

func emulatedReads(t *testing.T, planted ...string) (*bench.Env, *faultyReads, map[string]bench.Case) {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	settings, err := emu.ParseSettings(planted)
	require.NoError(t, err)
	rt, err := emu.Open(settings, new(cuda.Trace))
	require.NoError(t, err)
	device, err := rt.Device(0)
	require.NoError(t, err)
	faulty := &faultyReads{Runtime: rt}
	e := &bench.Env{Runtime: faulty, Devices: []cuda.Device{device}, Rand: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(func() { assert.NoError(t, e.Release()) })
	return e, faulty, plannedReads(bench.Scope{API: rt.API(), Devices: e.Devices})
}

func readyRead(t *testing.T, trial bench.Trial) {
	for _, step := range []func() error{trial.Renew, trial.Before} {
		if step != nil {
			require.NoError(t, step())
		}
	}
}

func sampleRead(t *testing.T, c bench.Case, trial bench.Trial) bench.Reading {
	readyRead(t, trial)
	r := bench.Reading{Values: make([]float64, len(c.Metrics))}
	require.NoError(t, trial.Measure(&r))
	return r
}

func TestNoReadPassesOnAnEarlierResult(t *testing.T) {
	e, faulty, cases := emulatedReads(t)
	for name, c := range plannedReads(bench.Scope{API: e.Runtime.API(), Devices: e.Devices, Full: true}) {
		if c.Series == catalog.SeriesCost {
			cases[name] = c
		}
	}
	require.Contains(t, cases, "Read/measure=cost/instruction=indexed/width=4/stride=256/reads=16")
	for name, c := range cases {
		trial, err := c.Prepare(e)
		require.NoError(t, err, name)
		sampleRead(t, c, trial)
		require.NoError(t, trial.Verify(), name)

		readyRead(t, trial)
		faulty.idle = true
		// A search for a cache checks its own uploads.
		err = trial.Measure(&bench.Reading{Values: make([]float64, len(c.Metrics))})
		faulty.idle = false
		var mismatch *verify.Mismatch
		require.ErrorAs(t, cmp.Or(err, trial.Verify()), &mismatch, name)
		require.NoError(t, e.Release())
	}
}

func TestNoChaseRunsOnAWrongUpload(t *testing.T) {
	for call, arms := range map[string][]string{
		"Memcpy":         {"global/size=512B", "global/size=1MiB", "ldg/size=512B", "indirect/size=512B", "shared/size=512B", "texture/size=512B"},
		"MemcpyToSymbol": {"constant/size=512B", "uniform/size=64KiB", "constant-pointer/size=512B", "indirect/size=512B"},
	} {
		e, _, cases := emulatedReads(t, "corrupt."+call+"=1")
		for _, arm := range arms {
			_, err := cases["Read/measure=latency/memory="+arm].Prepare(e)
			var mismatch *verify.Mismatch
			require.ErrorAs(t, err, &mismatch, "%s in %s", call, arm)
		}
	}
}

func TestAColdLapDoesNotDependOnOtherArms(t *testing.T) {
	e, _, cases := emulatedReads(t)
	small, large := cases["Read/measure=latency/memory=global/size=2KiB"], cases["Read/measure=latency/memory=global/size=1MiB"]
	trial, err := small.Prepare(e)
	require.NoError(t, err)
	evictor, err := large.Prepare(e)
	require.NoError(t, err)
	for range 2 {
		sampleRead(t, large, evictor)
		assert.InEpsilon(t, ptx.L2Cycles, sampleRead(t, small, trial).Values[2], 0.05)
	}
}

func TestCachesAreThoseOfTheModel(t *testing.T) {
	const constantL1 = 2304 // on no grid
	e, _, cases := emulatedReads(t, fmt.Sprint("const-l1=", constantL1))
	for cache, want := range map[string][]float64{
		catalog.CacheConstant:  {ptx.ConstL1Cycles, ptx.ConstL2Cycles, constantL1, ptx.LineBytes, ptx.LineBytes, ptx.CacheSetBytes / ptx.LineBytes},
		catalog.CacheConstant2: {ptx.ConstL2Cycles, ptx.L2Cycles, 0, 0, ptx.LineBytes},
		catalog.CacheL1:        {ptx.L1Cycles, ptx.L2Cycles, ptx.L1Bytes, ptx.LineBytes, ptx.LineBytes},
		catalog.CacheTexture:   {ptx.L1Cycles, ptx.L2Cycles, ptx.L1Bytes, ptx.LineBytes, ptx.LineBytes},
		catalog.CacheL2:        {ptx.L2Cycles, ptx.DRAMCycles, ptx.L2Bytes, ptx.LineBytes, ptx.LineBytes},
	} {
		c := cases["Read/measure=caches/cache="+cache]
		trial, err := c.Prepare(e)
		require.NoError(t, err)
		for i, got := range sampleRead(t, c, trial).Values {
			assert.InDelta(t, want[i], got, want[i]/25, "%s of %s", c.Metrics[i].Unit, cache)
		}
	}
	for name, want := range map[string]float64{"constant/by=global": 0, "constant/by=texture": 0, "global/by=ldg": 100, "global/by=texture": 100} {
		c := cases["Read/measure=sharing/memory="+name]
		trial, err := c.Prepare(e)
		require.NoError(t, err)
		assert.InDelta(t, want, sampleRead(t, c, trial).Values[0], 5, name)
	}
}

func TestAFallenClockFlagsTheSample(t *testing.T) {
	e, _, cases := emulatedReads(t)
	c := cases["Read/measure=latency/memory=constant/size=512B"]
	trial, err := c.Prepare(e)
	require.NoError(t, err)
	assert.False(t, sampleRead(t, c, trial).Throttled)

	device, err := openReadDevice(e)
	require.NoError(t, err)
	device.rampedGHz *= 1.2
	assert.True(t, sampleRead(t, c, trial).Throttled)
}

func TestAFullDeviceSkipsALargeSet(t *testing.T) {
	e, faulty, cases := emulatedReads(t)
	faulty.full = true
	_, err := cases["Read/measure=latency/memory=global/size=1MiB"].Prepare(e)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, "of free device memory")
}
