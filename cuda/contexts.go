package cuda

import "gpubench/internal/ffi/cudaerr"

// MaxContexts is the most contexts that may be asked for on one GPU, where each
// takes some hundreds of megabytes.
const MaxContexts = 32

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
	if err := rt.API().Offers(SeveralContexts); err != nil {
		return nil, err
	}
	ordinals := []int{d.Ordinal}
	err := rt.SetDevice(d.Ordinal)
	for err == nil && len(ordinals) < n {
		if err := d.TakesContexts(); err != nil {
			return nil, err
		}
		var ordinal int
		ordinal, err = rt.ContextCreate(d.Ordinal)
		ordinals = append(ordinals, ordinal)
	}
	home := rt.SetDevice(d.Ordinal)
	switch code := CodeOf(err); {
	case code == cudaerr.MemoryAllocation || code == cudaerr.DevicesUnavailable || code == cudaerr.DeviceAlreadyInUse:
		return nil, &UnsupportedError{What: string(SeveralContexts), Reason: "the GPU takes no more: " + err.Error()}
	case err != nil:
		return nil, err
	}
	return ordinals, home
}
