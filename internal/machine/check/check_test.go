package check

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend/emu/emutest"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/verify"
	"gpubench/internal/testing/standin"
	"gpubench/kernels"
)

// machine is an emulator with something planted, as a check meets it.
type machine struct {
	rt      cuda.Runtime
	devices []cuda.Device
}

func newMachine(t *testing.T, planted ...string) machine {
	t.Helper()
	rt, devices := emutest.Open(t, planted...)
	return machine{rt, devices}
}

func (m machine) try(id string) Outcome {
	return rules[slices.IndexFunc(rules, func(r rule) bool { return r.id == id })].try(m.rt, m.devices, 0, func() {})
}

func TestEveryCheckPassesOnASoundRuntime(t *testing.T) {
	for _, r := range rules {
		o := newMachine(t).try(r.id)
		assert.Equal(t, result.OK, o.Status, "%s", o)
		assert.GreaterOrEqual(t, len(o.Saw), 2, r.id)
	}
}

// sharedSymbols copies to a symbol on devices 0 and 1 alike: always, or once peer access is on.
type sharedSymbols struct {
	cuda.Runtime
	on      bool
	current int
}

func (s *sharedSymbols) EnablePeerAccess(peer int) error {
	s.on = true
	return s.Runtime.EnablePeerAccess(peer)
}

func (s *sharedSymbols) SetDevice(ordinal int) error {
	s.current = ordinal
	return s.Runtime.SetDevice(ordinal)
}

func (s *sharedSymbols) MemcpyToSymbol(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind) error {
	rt := s.Runtime
	err := rt.MemcpyToSymbol(dst, src, bytes, offset, kind)
	if err != nil || !s.on {
		return err
	}
	return errors.Join(rt.SetDevice(1-s.current), rt.MemcpyToSymbol(dst, src, bytes, offset, kind), rt.SetDevice(s.current))
}

// shiftedAddress gives a symbol's address 16 bytes too far on.
type shiftedAddress struct{ cuda.Runtime }

func (s shiftedAddress) GetSymbolAddress(symbol cuda.Symbol) (cuda.Ptr, error) {
	p, err := s.Runtime.GetSymbolAddress(symbol)
	return p.Add(16), err
}

// alwaysLinks loads the linked image in place of either of its files.
type alwaysLinks struct{ cuda.Runtime }

func (a alwaysLinks) Register(image *cuda.Image) (*cuda.Module, error) {
	if image == kernels.ExternOwner || image == kernels.ExternUser {
		image = kernels.ExternLinked
	}
	return a.Runtime.Register(image)
}

// neverLinks loads the two files apart in place of the linked image.
type neverLinks struct{ cuda.Runtime }

func (n neverLinks) Register(image *cuda.Image) (*cuda.Module, error) {
	if image != kernels.ExternLinked {
		return n.Runtime.Register(image)
	}
	owner, err := n.Runtime.Register(kernels.ExternOwner)
	if err != nil {
		return nil, err
	}
	user, err := n.Runtime.Register(kernels.ExternUser)
	if err != nil {
		return nil, err
	}
	return &cuda.Module{Image: image, Symbols: owner.Symbols, Kernels: slices.Concat(owner.Kernels, user.Kernels)}, nil
}

// lenient answers a copy that it should refuse with answer, after copying some bytes if asked to.
type lenient struct {
	cuda.Runtime
	answer error
	copies int
}

func (l lenient) MemcpyToSymbol(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind) error {
	if l.Runtime.MemcpyToSymbol(dst, src, bytes, offset, kind) == nil {
		return nil
	}
	if l.copies > 0 {
		module, _ := l.Register(kernels.Symbols)
		table, _ := module.Symbol(verify.ConstantTable)
		_ = l.Runtime.MemcpyToSymbol(table, src, l.copies, offset, kind)
	}
	return l.answer
}

// slotForEachStream puts each copy on a stream but the first where no kernel looks.
type slotForEachStream struct {
	cuda.Runtime
	first cuda.Stream
}

func (p *slotForEachStream) MemcpyToSymbolAsync(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind, s cuda.Stream) error {
	p.first = cmp.Or(p.first, s)
	if s != p.first {
		offset += 8 * sampleBytes
	}
	return p.Runtime.MemcpyToSymbolAsync(dst, src, bytes, offset, kind, s)
}

// readsEarly takes a copy of an asynchronous copy's source when the call is made.
type readsEarly struct{ cuda.Runtime }

func (r readsEarly) MemcpyToSymbolAsync(dst cuda.Symbol, src cuda.Ptr, bytes, offset int, kind cuda.Kind, s cuda.Stream) error {
	staged, err := r.MallocHost(bytes, cuda.Pinned)
	return errors.Join(err, r.Memcpy(staged.Ptr, src, bytes, cuda.HostToHost), r.Runtime.MemcpyToSymbolAsync(dst, staged.Ptr, bytes, offset, kind, s))
}

// oneContext has a reset that does nothing, and further contexts that are all the first.
type oneContext struct{ cuda.Runtime }

func (oneContext) ContextCreate(device int) (int, error) { return device, nil }
func (oneContext) DeviceReset() error                    { return nil }

// loadsAnything puts an image that loads in the place of one that does not.
type loadsAnything struct{ cuda.Runtime }

func (a loadsAnything) Register(image *cuda.Image) (*cuda.Module, error) {
	switch {
	case len(image.PTX) == 0:
		image = kernels.ExternOwner
	case image.Name == "two tables" && image.Symbols[0].Bytes > 32<<10:
		image, _ = twoTablesImage(image.Symbols[0].Bytes, false)
	}
	return a.Runtime.Register(image)
}

func TestAMisbehavingRuntimeFailsEachCheck(t *testing.T) {
	type wrap = func(cuda.Runtime) cuda.Runtime
	lax := func(code cudaerr.Code, copies int) wrap {
		return func(rt cuda.Runtime) cuda.Runtime {
			if code == cudaerr.Success {
				return lenient{rt, nil, copies}
			}
			return lenient{rt, &cuda.Error{Func: "cudaMemcpyToSymbol", Code: code}, copies}
		}
	}
	covered := map[string]bool{}
	for _, tc := range []struct {
		id, planted string
		wrap        wrap
		reason      string
	}{
		{"per-device", "", func(rt cuda.Runtime) cuda.Runtime { return &sharedSymbols{Runtime: rt, on: true} }, "device 1 still reads zeros: wrong byte"},
		{"per-device", "corrupt.MemcpyToSymbol=1", nil, "as they were set there: wrong byte"},
		{"per-device-peer", "", func(rt cuda.Runtime) cuda.Runtime { return &sharedSymbols{Runtime: rt} }, "device 1 still reads zeros: wrong byte"},
		{"from-symbol", "corrupt.MemcpyFromSymbol=1", nil, "cudaMemcpyFromSymbol returns them: wrong byte"},
		{"from-symbol", "", func(rt cuda.Runtime) cuda.Runtime { return shiftedAddress{rt} }, "return the same: wrong byte"},
		{"pointer-symbol", "corrupt.MemcpyToSymbol=1", nil, "reach the symbol: wrong byte"},
		{"pointer-symbol", "corrupt.Memcpy=1", nil, "through it: wrong byte"},
		{"extern-separate", "", func(rt cuda.Runtime) cuda.Runtime { return alwaysLinks{rt} }, "reads 0: wrong byte"},
		{"extern-linked", "", func(rt cuda.Runtime) cuda.Runtime { return neverLinks{rt} }, "reads the same value: wrong byte"},
		{"overrun", "", lax(cudaerr.Success, 0), "the call succeeded"},
		{"overrun", "", lax(cudaerr.InvalidValue, 8), "changed nothing: wrong byte"},
		{"overrun", "fail.MemcpyToSymbol=1", nil, "cudaErrorInvalidValue"},
		{"string-name", "", lax(cudaerr.Success, sampleBytes), "the call succeeded"},
		{"string-name", "", lax(cudaerr.NotSupported, 0), "it gave cudaMemcpyToSymbol: cudaErrorNotSupported"},
		{"string-name", "fail.MemcpyToSymbol=13", nil, "cudaErrorInvalidSymbol"},
		{"per-device", "devices=1", func(rt cuda.Runtime) cuda.Runtime { return oneContext{rt} }, "context 2 of device 0 still reads zeros: wrong byte"},
		{"shared-by-streams", "", func(rt cuda.Runtime) cuda.Runtime { return &slotForEachStream{Runtime: rt} }, "reads B's value, and no call fails: wrong byte"},
		{"late-source", "", func(rt cuda.Runtime) cuda.Runtime { return readsEarly{rt} }, "what it held at capture: wrong byte"},
		{"reset", "", func(rt cuda.Runtime) cuda.Runtime { return oneContext{rt} }, "their initial values, here zeros, and no call fails: wrong byte"},
		{"no-image", "", func(rt cuda.Runtime) cuda.Runtime { return loadsAnything{rt} }, "the call succeeded"},
		{"constant-limit", "", func(rt cuda.Runtime) cuda.Runtime { return loadsAnything{rt} }, "the call succeeded"},
	} {
		m := newMachine(t, strings.Fields(tc.planted)...)
		if tc.wrap != nil {
			m.rt = tc.wrap(m.rt)
		}
		o := m.try(tc.id)
		assert.Equal(t, result.Failed, o.Status, "%s", o)
		assert.Contains(t, o.Reason, tc.reason, tc.id)
		covered[tc.id] = true
	}
	assert.Len(t, covered, len(rules))
}

// neverWaits takes the fix away from a rule that waits for an event.
type neverWaits struct{ cuda.Runtime }

func (neverWaits) StreamWaitEvent(cuda.Stream, cuda.Event) error { return nil }
func (neverWaits) EventSynchronize(cuda.Event) error             { return nil }

// The emulator finishes its work when an event is recorded, so this takes the stand-in.
func TestAFixHoldsOnlyWithItsWait(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	rt, err := cuda.OpenRuntime(standin.Runtime(t), nil)
	require.NoError(t, err)
	devices := []cuda.Device{{Ordinal: 0}}
	for _, id := range []string{"shared-by-streams", "late-source"} {
		assert.Equal(t, result.OK, machine{rt, devices}.try(id).Status, id)
		assert.Regexp(t, "^expected that with the fix .*an event.*: wrong byte", machine{neverWaits{rt}, devices}.try(id).Reason, id)
	}
}

func TestChecksSkipWhatTheDevicesLack(t *testing.T) {
	assert.Equal(t, "needs two devices: there is one", newMachine(t, "devices=1").try("per-device-peer").Reason)
	assert.Equal(t, result.Skipped, newMachine(t, "fail.MemcpyToSymbol=221").try("constant-limit").Status)

	m := newMachine(t, "devices=2")
	m.devices[1].Peers, m.devices[0].Capability = nil, 130
	assert.Equal(t, "skip  Peer access does not share a symbol\n      why: needs peer access: no two of these devices have it\n",
		m.try("per-device-peer").String())
	assert.Equal(t, result.Skipped, m.try("extern-linked").Status)
}

func TestOnlyTheLinkedImageMayFailToLoad(t *testing.T) {
	for _, planted := range []string{"fail.MemcpyToSymbol=209", "fail.LaunchKernel=209"} {
		assert.Equal(t, result.Skipped, newMachine(t, planted).try("extern-linked").Status, planted)
		assert.Equal(t, result.Failed, newMachine(t, planted).try("extern-separate").Status, planted)
	}
}
