package emu

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gpubench/cuda"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi/cudaerr"
)

// capability is new enough for every kernel and for large parameters.
const capability = 90

type device struct {
	ordinal int
	index   int // among all devices, visible or not
	memory  *addressSpace
	context sync.Once
	// peers has a bit for each device whose memory this one's kernels may reach.
	peers atomic.Uint64
	// captures counts the streams that are recording a graph.
	captures atomic.Int32
	// symbols holds those that have been used on this device.
	symbols atomic.Pointer[[]located]

	machine *ptx.Machine

	mu            sync.Mutex // guards the times below and those of streams and events
	defaultStream stream
	copiesDone    time.Duration
	allDone       time.Duration
}

func newDevice(ordinal, index int, memory *addressSpace) *device {
	d := &device{ordinal: ordinal, index: index, memory: memory}
	d.defaultStream.device = d
	d.symbols.Store(new([]located))
	return d
}

func uuid(index int) string { return fmt.Sprintf("GPU-e%07x-0000-0000-0000-000000000000", index) }

// visibleDevices returns the indices that CUDA_VISIBLE_DEVICES selects among n
// devices. As in CUDA, the list ends at the first entry that names no device,
// and one that names a device twice selects none.
func visibleDevices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	list, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if !set {
		return all
	}
	var visible []int
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		matches := slices.DeleteFunc(slices.Clone(all), func(i int) bool {
			return entry != strconv.Itoa(i) && (len(entry) <= len("GPU-") || !strings.HasPrefix(uuid(i), entry))
		})
		if len(matches) != 1 {
			break
		}
		if slices.Contains(visible, matches[0]) {
			return nil
		}
		visible = append(visible, matches[0])
	}
	return visible
}

func (e *emulator) device(c cuda.Call, ordinal int) (*device, error) {
	switch {
	case len(e.devices) == 0:
		return nil, refuse(c, cudaerr.NoDevice, "CUDA_VISIBLE_DEVICES hides every emulated device")
	case ordinal < 0 || ordinal >= len(e.devices):
		if d := e.added(ordinal); d != nil {
			return d, nil
		}
		return nil, refuse(c, cudaerr.InvalidDevice, "no device %d among %d", ordinal, len(e.devices))
	}
	return e.devices[ordinal], nil
}

// enterAt enters a call about one device, and creates no context.
func (e *emulator) enterAt(c cuda.Call, ordinal int) (*device, error) {
	if err := e.enter(c); err != nil {
		return nil, err
	}
	return e.device(c, ordinal)
}

// activate creates d's context, if it has none.
func (e *emulator) activate(d *device) {
	d.context.Do(func() {
		if e.context > 0 {
			e.timer.spend(e.context)
		}
		d.machine = ptx.NewMachine(d, e.constL1, e.timer.now)
		if e.eager {
			e.loadAll(d)
		}
	})
}

// Find returns the memory at address, if the device's kernels may reach it.
func (d *device) Find(address uint64) ptx.Region {
	b := d.memory.find(cuda.Ptr(address))
	switch {
	case b == nil, b.pageable():
		return ptx.Region{}
	case b.device != nil && b.device != d && d.peers.Load()>>b.device.ordinal&1 == 0:
		return ptx.Region{}
	}
	return b.Region
}

func (e *emulator) DeviceCount() (int, error) {
	if _, err := e.enterAt(cuda.CallGetDeviceCount, 0); err != nil {
		return 0, err
	}
	return len(e.devices), nil
}

func (e *emulator) Device(ordinal int) (cuda.Device, error) {
	d, err := e.enterAt(cuda.CallGetDeviceProperties, ordinal)
	if err != nil {
		return cuda.Device{}, err
	}
	about := cuda.Device{
		Ordinal: ordinal, Name: "emulated GPU", Software: true, UUID: uuid(d.index), Capability: capability,
		Multiprocessors: ptx.Multiprocessors, ClockKHz: ptx.ClockKHz, CacheBytes: ptx.L2Bytes, ParamBytes: ptx.MaxParamBytes,
	}
	for peer := range e.devices {
		if peer != ordinal {
			about.Peers = append(about.Peers, peer)
		}
	}
	return about, nil
}

func (e *emulator) SetDevice(ordinal int) error {
	d, err := e.enterAt(cuda.CallSetDevice, ordinal)
	if err != nil {
		return err
	}
	e.current.Set(ordinal)
	e.activate(d)
	return nil
}

func (e *emulator) EnablePeerAccess(peer int) error {
	const c = cuda.CallDeviceEnablePeerAccess
	d, err := e.begin(c)
	if err != nil {
		return err
	}
	other, err := e.device(c, peer)
	if err != nil {
		return err
	}
	if other.index == d.index {
		return refuse(c, cudaerr.InvalidDevice, "device %d cannot be its own peer", peer)
	}
	e.activate(other)
	d.peers.Or(1 << peer)
	return nil
}

func (e *emulator) DisablePeerAccess(peer int) error {
	const c = cuda.CallDeviceDisablePeerAccess
	d, err := e.begin(c)
	if err != nil {
		return err
	}
	if _, err := e.device(c, peer); err != nil {
		return err
	}
	d.peers.And(^(uint64(1) << peer))
	return nil
}

func (e *emulator) DeviceSynchronize() error {
	const c = cuda.CallDeviceSynchronize
	d, err := e.begin(c)
	if err != nil {
		return err
	}
	if d.captures.Load() > 0 {
		return refuse(c, cudaerr.StreamCaptureUnsupported, "a stream of device %d is being captured", d.ordinal)
	}
	return e.finish(c, d, &d.allDone)
}

// finish carries out the queued work, and waits until one of d's times.
func (e *emulator) finish(c cuda.Call, d *device, done *time.Duration) error {
	err := e.drain(c)
	if e.transfer > 0 { // only then is work ever under way
		e.timer.await(d.when(done))
	}
	return err
}

// when reads one of the times that d.mu guards.
func (d *device) when(t *time.Duration) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return *t
}
