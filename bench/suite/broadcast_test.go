package suite

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
)

func TestEveryBroadcastDeliversAndIsChecked(t *testing.T) {
	r := newHostRig(t, "devices=3")
	r.Sizes = []int{1001}
	r.proveCases("^Broadcast/.*/devices=")
}

func TestEveryBroadcastDeliversInContextsAndIsChecked(t *testing.T) {
	r := newHostRig(t, "devices=1")
	r.Contexts = 3
	assert.Len(t, r.cases("^Broadcast/.*/contexts=3"), len(broadcastWays("context")))
	r.proveCases("^Broadcast/.*/contexts=")
}

// deafToSetDevice is a runtime that stays on its first device.
type deafToSetDevice struct{ cuda.Runtime }

func (deafToSetDevice) SetDevice(int) error { return nil }

func TestASwitchThatDoesNothingFails(t *testing.T) {
	r := newHostRig(t)
	r.rt = deafToSetDevice{r.rt}
	assert.ErrorContains(t, r.try(r.cases("way=switch/.*to=other")[0]), "on device 0: wrong byte")
}

func TestBroadcastOnChosenDevices(t *testing.T) {
	r := newHostRig(t)
	r.Devices = []cuda.Device{r.Devices[3], r.Devices[1]}
	require.NoError(t, r.rt.SetDevice(3))
	for _, c := range r.cases("^Broadcast/") {
		assert.NoError(t, r.try(c), c.Name)
	}
}

func TestBroadcastSkipsWhatTheDevicesCannotDo(t *testing.T) {
	const one = "needs two devices: the run has only one"
	assert.Equal(t, map[string]string{
		"Broadcast/way=peer/call=cudaMemcpyPeerAsync/size=4KiB/devices=1":        one,
		"Broadcast/way=peer-staged/call=cudaMemcpyPeerAsync/size=4KiB/devices=1": one,
		"Broadcast/way=switch/call=cudaSetDevice/to=other":                       one,
	}, skips(newHostRig(t, "devices=1").cases("^Broadcast/")))

	r := newHostRig(t, "devices=3")
	r.Devices[2].Peers = nil
	const none = "needs peer access: devices 0 and 2 have none"
	assert.Equal(t, map[string]string{
		"Broadcast/way=peer/call=cudaMemcpyPeerAsync/size=4KiB/devices=3":        none,
		"Broadcast/way=peer-staged/call=cudaMemcpyPeerAsync/size=4KiB/devices=3": none,
	}, skips(r.cases("^Broadcast/")))

	r = newHostRig(t, "fail.DeviceEnablePeerAccess=217")
	assert.ErrorIs(t, r.try(r.cases("way=peer/")[0]), errors.ErrUnsupported)
}

func TestDeviceCountsThinOut(t *testing.T) {
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 16, 20}, targets{count: 20}.counts(false))
	assert.Len(t, targets{count: 20}.counts(true), 20)
}

// stuckOnFirst is a runtime on which copies to a symbol all reach device 0.
type stuckOnFirst struct {
	cuda.Runtime
	current int
}

func (s *stuckOnFirst) SetDevice(ordinal int) error {
	s.current = ordinal
	return s.Runtime.SetDevice(ordinal)
}

func (s *stuckOnFirst) MemcpyToSymbol(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind) error {
	return errors.Join(s.Runtime.SetDevice(0), s.Runtime.MemcpyToSymbol(dst, src, bytes, offset, kind), s.Runtime.SetDevice(s.current))
}

func TestBroadcastNoticesADeviceLeftOut(t *testing.T) {
	r := newHostRig(t)
	r.rt = &stuckOnFirst{Runtime: r.rt}
	assert.ErrorContains(t, r.try(r.cases("way=serial/.*devices=2")[0]), "on device 1: wrong byte at offset 0")
}

// shyPeers is a runtime whose peer copies meet a constant's address with answer, and copy nothing.
type shyPeers struct {
	cuda.Runtime
	constants []cuda.Ptr
	answer    error
}

func (s *shyPeers) GetSymbolAddress(symbol cuda.Symbol) (cuda.Ptr, error) {
	p, err := s.Runtime.GetSymbolAddress(symbol)
	s.constants = append(s.constants, p)
	return p, err
}

func (s *shyPeers) MemcpyPeerAsync(dst cuda.Ptr, dstDevice int, src cuda.Ptr, srcDevice, bytes int, stream cuda.Stream) error {
	if slices.Contains(s.constants, dst) {
		return s.answer
	}
	return s.Runtime.MemcpyPeerAsync(dst, dstDevice, src, srcDevice, bytes, stream)
}

func TestPeerCopiesIntoConstantsMayBeUnsupported(t *testing.T) {
	for _, answer := range []error{&cuda.Error{Func: "cudaMemcpyPeerAsync", Code: cudaerr.InvalidValue}, nil} {
		r := newHostRig(t, "devices=2")
		r.rt = &shyPeers{Runtime: r.rt, answer: answer}
		assert.ErrorIs(t, r.try(r.cases("way=peer/")[0]), errors.ErrUnsupported)
		assert.NoError(t, r.try(r.cases("way=peer-staged/")[0]))
	}
}

func TestBrokenPeerCopiesFail(t *testing.T) {
	r := newHostRig(t, "devices=2", "corrupt.MemcpyPeerAsync=1")
	for _, c := range r.cases("way=peer") {
		var mismatch *verify.Mismatch
		assert.ErrorAs(t, r.try(c), &mismatch, c.Name)
	}
}

func TestCrewWorksOnceARoundAndReportsErrors(t *testing.T) {
	for _, spins := range []bool{false, true} {
		var done [2]atomic.Int32
		broken := errors.New("broken")
		c, err := newCrew(len(done), spins, func(int) error { return nil }, func(i int) error {
			if done[i].Add(1) == 3 && i == 1 {
				return broken
			}
			return nil
		})
		require.NoError(t, err)
		for round, want := range []error{nil, nil, broken, nil} {
			require.NoError(t, c.alert())
			assert.EqualValues(t, round, done[1].Load(), "work started before the clock")
			assert.Equal(t, want, c.run())
			assert.EqualValues(t, round+1, done[1].Load(), "run returned before the work was done")
		}
		require.NoError(t, c.alert())
		require.NoError(t, c.close())
		assert.EqualValues(t, 4, done[1].Load(), "a round that never started was worked")
	}
}

func TestThreadsSpinOnlyWithAProcessorToSpare(t *testing.T) {
	assert.True(t, canSpin([]cuda.Device{{}, {}}, 3))
	assert.False(t, canSpin([]cuda.Device{{}, {}}, 2))
	assert.False(t, canSpin([]cuda.Device{{}, {CPU: true}}, 64))
}

func TestThreadsHandBackTheDevicesButNeverTheDataUnderTest(t *testing.T) {
	r := newHostRig(t, "devices=2")
	require.NoError(t, r.with(r.cases("way=threads/.*devices=2")[0], func(trial bench.Trial, _ func() error) error {
		var mismatch *verify.Mismatch
		require.ErrorAs(t, inTurn(trial.Renew, trial.After, trial.Verify)(), &mismatch, "the crew did nothing")
		return inTurn(trial.After, trial.Verify)()
	}))
}

func TestABadUploadIsNotBlamedOnThePeerCopy(t *testing.T) {
	r := newHostRig(t, "devices=2", "corrupt.MemcpyToSymbolAsync=1")
	cases := r.cases("^Broadcast/way=peer")
	require.Len(t, cases, 2)
	for _, c := range cases {
		var mismatch *verify.Mismatch
		require.ErrorAs(t, r.try(c), &mismatch)
		assert.Contains(t, mismatch.Call, "cudaMemcpyToSymbolAsync", c.Name)
	}
}
