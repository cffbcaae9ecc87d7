package cuda

// MaxContexts is the most contexts that may be asked for on one GPU, where each
// takes some hundreds of megabytes.
const MaxContexts = 32

// Contexts is what a Runtime also implements if it offers SeveralContexts.
type Contexts interface {
	// ContextCreate makes a further context on a device, and makes it current on
	// this thread. Like a device, it has its own instance of every symbol. It
	// lasts as long as the process.
	//
	// The result stands for the context in SetDevice and MemcpyPeerAsync. It is
	// no device's ordinal, and DeviceCount does not count it.
	ContextCreate(device int) (ordinal int, err error)
	// DeviceReset destroys the context that the current device started with,
	// and with it the memory, pinned host memory, streams and events made there.
	// Modules stay registered, and are loaded afresh. No other thread may be
	// using the device, and no context from ContextCreate may be current.
	DeviceReset() error
}

// ContextsOf returns rt's Contexts, or else an *UnsupportedError.
func ContextsOf(rt Runtime) (Contexts, error) {
	if contexts, ok := rt.(Contexts); ok {
		return contexts, nil
	}
	return nil, &UnsupportedError{What: string(SeveralContexts), Reason: "this back end has one for each device"}
}

// TakesContexts returns an *UnsupportedError if d allows no second context.
func (d Device) TakesContexts() error {
	if d.Exclusive {
		return &UnsupportedError{
			What:   string(SeveralContexts),
			Reason: "the GPU is in an exclusive compute mode, which allows one; `sudo nvidia-smi -c DEFAULT` lifts that",
		}
	}
	return nil
}

// AddContexts returns the ordinals of n contexts on d: its own, and n-1 new ones.
// It leaves the first current. A GPU that will not hold them all gives an
// *UnsupportedError.
func AddContexts(rt Runtime, d Device, n int) ([]int, error) {
	contexts, err := ContextsOf(rt)
	if err != nil {
		return nil, err
	}
	ordinals := []int{d.Ordinal}
	err = rt.SetDevice(d.Ordinal)
	for err == nil && len(ordinals) < n {
		if err := d.TakesContexts(); err != nil {
			return nil, err
		}
		var ordinal int
		ordinal, err = contexts.ContextCreate(d.Ordinal)
		ordinals = append(ordinals, ordinal)
	}
	home := rt.SetDevice(d.Ordinal)
	switch code := CodeOf(err); {
	case code == MemoryAllocation || code == DevicesUnavailable || code == DeviceAlreadyInUse:
		return nil, &UnsupportedError{What: string(SeveralContexts), Reason: "the GPU takes no more: " + err.Error()}
	case err != nil:
		return nil, err
	}
	return ordinals, home
}
