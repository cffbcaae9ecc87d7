package check

import (
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

// The rules here say how many instances a symbol has, and how long they last.

// holder is a device or a context: something with its own instance of each symbol.
type holder struct {
	ordinal int
	// name is "device 1", and where is "on device 1".
	name, where string
}

func deviceHolder(d cuda.Device) holder {
	name := fmt.Sprintf("device %d", d.Ordinal)
	return holder{d.Ordinal, name, "on " + name}
}

// perDevice takes two devices. It takes contexts on the first as well if they
// were asked for, and in their place if there is one device.
func perDevice(l *lab) {
	contexts := l.contexts
	switch {
	case len(l.devices) > 1:
		separateInstances(l, deviceHolder(l.devices[0]), deviceHolder(l.devices[1]))
	case contexts == 0:
		contexts = 2
	default:
		l.need(contexts > 1, "two devices or contexts", "there is one of each")
	}
	if contexts < 2 {
		return
	}
	var holders []holder
	for i, ordinal := range get(l, func() ([]int, error) { return cuda.AddContexts(l.rt, l.devices[0], contexts) }) {
		name := fmt.Sprintf("context %d", i+1)
		holders = append(holders, holder{ordinal, name, fmt.Sprintf("in %s of device %d", name, l.devices[0].Ordinal)})
	}
	if l.err == nil {
		separateInstances(l, holders[0], holders[1:]...)
	}
}

func perDeviceWithPeers(l *lab) {
	l.need(len(l.devices) > 1, "two devices", "there is one")
	for i, a := range l.devices {
		for _, b := range l.devices[i+1:] {
			if slices.Contains(a.Peers, b.Ordinal) && slices.Contains(b.Peers, a.Ordinal) {
				l.use(a.Ordinal)
				l.do(func() error { return l.rt.EnablePeerAccess(b.Ordinal) })
				l.use(b.Ordinal)
				l.see(func() error { return l.rt.EnablePeerAccess(a.Ordinal) },
					"peer access is on between devices %d and %d, both ways", a.Ordinal, b.Ordinal)
				separateInstances(l, deviceHolder(a), deviceHolder(b))
				return
			}
		}
	}
	l.need(false, "peer access", "no two of these devices have it")
}

// separateInstances sets both kinds of symbol in first, and later in each of others.
func separateInstances(l *lab, first holder, others ...holder) {
	l.use(first.ordinal)
	own := l.setBoth()
	l.see(l.bothHold(own), "a kernel %s reads a __constant__ and a __device__ symbol as they were set there", first.where)
	for _, other := range others {
		l.use(other.ordinal)
		l.see(l.bothHold(make([]byte, sampleBytes)), "a kernel %s still reads zeros", other.where)
		l.see(l.bothHold(l.setBoth()), "a kernel %s reads the new data once the symbols are set there too", other.where)
	}
	l.use(first.ordinal)
	l.see(l.bothHold(own), "%s still has its own data", first.name)
}

// setBoth puts the same new data in a __constant__ and a __device__ symbol, and returns it.
func (l *lab) setBoth() []byte {
	data := l.pattern(sampleBytes)
	l.set(l.symbol(kernels.Symbols, verify.ConstantTable), 0, data)
	l.set(l.symbol(kernels.Symbols, verify.DeviceTable), 0, data)
	return data.Bytes
}

// bothHold returns a test, by kernels, of the symbols that setBoth sets.
func (l *lab) bothHold(want []byte) func() error {
	return func() error {
		if err := l.reader.Constant(0, want); err != nil {
			return err
		}
		return l.reader.Device(0, want)
	}
}

func lostInReset(l *lab) {
	l.see(l.bothHold(l.setBoth()), "a kernel reads a __constant__ and a __device__ symbol as they were set")
	l.do(func() error { return l.rt.DeviceReset() })
	l.start() // the reader's pinned memory went too
	l.see(l.bothHold(make([]byte, sampleBytes)),
		"after %s, the kernel reads their initial values, here zeros, and no call fails", l.api.Name(cuda.CallDeviceReset))
	l.see(l.bothHold(l.setBoth()), "with the fix, the kernel reads the new data once both symbols are set again")
}
